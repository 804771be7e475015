// accel/intersect.cuh for a wave of rays.
#pragma once
#include "../accel/intersect.cuh"
#include "packet.cuh"
#include "primitives.cuh"
#include "traverse.cuh"

#ifndef __CUDACC__

template <class Kind>
STEP void search_prototypes(const Prototype* const* prototypes, RayBatch& __restrict__ rays, Set searching) {
    const RayFrames frames(rays, searching);
    const auto shapes_of = [&](int i) INLINED { return shapes_in(*prototypes[i]); };
    traverse([&](int i) INLINED { return prototypes[i]->nodes; },
             [&](int i, int slot) INLINED { return prototypes[i]->rows + Kind::ROWS * slot; }, rays, searching,
             [&](Set arrived, const int* leaves, Set) INLINED {
                 test_leaves<Kind>(shapes_of, frames, rays, arrived, leaves);
                 return Set{};
             });
}

// A ray that comes to an instance goes on as another, through the prototype's own tree.
STEP void enter_instances(const World& world, RayBatch& rays, Set arrived, const int* leaves) {
    const Shapes& instances = shapes_of<Instance>(world);
    RayBatch inner;
    const Prototype* prototypes[WAVE];
    float stretches[WAVE];
    int slots[WAVE];
    Set by_kind[Kinds::COUNT];
    inner.reset(arrived), inner.tie_band = rays.tie_band;
    for (int i : arrived) {
        const int slot = slots[i] = original_of(instances, first_in(leaves[i]) - instances.first);
        inner.put(i, enter_instance(instances, slot, rays.ray(i), stretches[i]));
        inner.distances[i] = min(rays.reach(rays.distances[i]) * stretches[i], FAR);
        inner.blocked[i] = min(rays.blocked[i] * stretches[i], FAR);
        if (HAS_TMIN) inner.tmins[i] = rays.tmins[i] * stretches[i];
        prototypes[i] = &prototype_of(world, slot);
        by_kind[prototypes[i]->kind].add(i, true);
    }
    for_each<PROTOTYPES>(Kinds{}, [&](auto kind, int index) INLINED {
        if (by_kind[index]) search_prototypes<decltype(kind)>(prototypes, inner, by_kind[index]);
    });
    for (int i : inner.with_hit(arrived)) {
        const int slot = slots[i];
        if (has(COPLANAR) && has(SPLIT) && is_on(rays.hit(i), inner.primitives[i], slot)) continue;
        const float t = leave_instance(instances, slot, inner.distances[i], stretches[i]);
        if (has(COPLANAR))
            rays.runners_up[i] = min(min(rays.runners_up[i], max(t, rays.distances[i])),
                                     leave_instance(instances, slot, inner.runners_up[i], stretches[i]));
        if (!has(COPLANAR) || t < rays.distances[i]) rays.put(i, Hit{t, inner.primitives[i], slot, 0});
    }
}

// The rays of a packet against one leaf. Gives the cost, in tests of a node.
template <class Kind>
DEVICE int test_packet(Kind, const World&, const Shapes& shapes, int leaf, RayBatch& rays, Set packet) {
    const int slot = first_in(leaf) - shapes.first;
    test_run<Kind>(shapes, slot, slot + count_in(leaf), rays, packet);
    return count_in(leaf);
}

DEVICE int test_packet(Instance, const World& world, const Shapes&, int leaf, RayBatch& rays, Set packet) {
    int leaves[WAVE];
    for (int& each : leaves) each = leaf;
    enter_instances(world, rays, packet, leaves);
    return 12;
}

template <class Kind> DEVICE Set test_leaves(Kind, const World&, const Shapes& shapes, const RayFrames& frames,
                                             RayBatch& rays, Set arrived, const int* leaves, Set) {
    test_leaves<Kind>([&](int) -> const Shapes& { return shapes; }, frames, rays, arrived, leaves);
    return {};
}

// Rays enter instances together, or their wave within would be nearly empty.
DEVICE Set test_leaves(Instance, const World& world, const Shapes&, const RayFrames&, RayBatch& rays, Set arrived,
                       const int* leaves, Set walking) {
    if (arrived.size() <= 8 * walking.size()) return arrived;
    enter_instances(world, rays, arrived, leaves);
    return {};
}

// Those of some leaves that are of one kind.
DEVICE Set leaves_in(const Shapes& shapes, Set arrived, const int* leaves) {
    if (!JOINS_TREES) return arrived;
    Set found;
    for (int first : arrived.groups()) {
        const Ints leaf = load<Ints>(leaves + first);
        found.add_lanes(first, (leaf <= leaf_of(shapes.first, 1)) & (leaf > leaf_of(shapes.first + shapes.count, 1)));
    }
    return found & arrived;
}

// Without a branch, which would often be guessed wrong.
DEVICE const Row* rows_of(const World& world, int primitive) {
    u64 address = 0;
    for_each<SURFACE_TREES>(Kinds{}, [&](auto kind, int index) INLINED {
        const Shapes& shapes = world.shapes[index];
        const long slot = JOINS_TREES ? primitive - shapes.first : primitive;
        address |= u64(shapes.rows + kind.ROWS * slot) & -u64(!JOINS_TREES || u64(slot) < shapes.count);
    });
    return reinterpret_cast<const Row*>(address);
}

STEP void search_tree(const World& __restrict__ world, RayBatch& __restrict__ rays, Set searching) {
    if (rays.coherent && searching)
        searching = traverse_as_packet(world.nodes, rays, searching, [&](int leaf, Set packet) INLINED {
            int cost = 0;
            with_kind_of<SURFACE_TREES>(world, first_in(leaf), [&](auto kind, const Shapes& shapes) INLINED {
                cost = test_packet(kind, world, shapes, leaf, rays, packet);
            });
            return cost;
        });
    const RayFrames frames(rays, searching);
    traverse([&](int) INLINED { return world.nodes; },
             [&](int, int primitive) INLINED { return rows_of(world, primitive); }, rays, searching,
             [&](Set arrived, const int* leaves, Set walking) INLINED {
                 Set waiting;
                 for_each<SURFACE_TREES>(Kinds{}, [&](auto kind, int index) INLINED {
                     const Shapes& shapes = world.shapes[index];
                     waiting = waiting | test_leaves(kind, world, shapes, frames, rays,
                                                     leaves_in(shapes, arrived, leaves), leaves, walking);
                 });
                 return waiting;
             });
    for (int i : rays.with_hit(searching))
        for_each<SURFACE_TREES>(Kinds{}, [&](auto, int index) INLINED {
            prefetch(world.shapes[index].tags + (rays.primitives[i] - world.shapes[index].first));
        });
}

template <class Kind> STEP void search_list(const Shapes& shapes, RayBatch& __restrict__ rays, Set searching) {
    test_run<Kind>(shapes, 0, shapes.listed, rays, searching);
}

// Serves both for closest hits and for shadow rays, as each ray has its own interval.
STEP void intersect(const World& world, RayBatch& rays, Set searching) {
    rays.tie_band = world.tie_band;
    for_each<SURFACE_LISTS>(Kinds{}, [&](auto kind, int index) INLINED {
        search_list<decltype(kind)>(world.shapes[index], rays, searching);
    });
    if (SURFACE_TREES && world.nodes) search_tree(world, rays, rays.unsettled(searching));
    if (!has(COPLANAR)) return;
    Set close;
    for (int first : searching.groups())
        close.add_lanes(first, load<Floats>(rays.runners_up + first) <
                                   min(rays.reach(load<Floats>(rays.distances + first)), spread(FAR)));
    for (int i : rays.with_hit(rays.unsettled(close & searching)))
        if (is_contested(world, rays.distances[i], rays.runners_up[i]))
            rays.put(i, settle_tie(world, rays.ray(i), HAS_TMIN ? rays.tmins[i] : 0, rays.hit(i)));
    if (HAS_TMIN)
        for (int first : searching.groups()) store(rays.runners_up + first, spread(FAR));
}

// Calls `visit(i, slot, span)` for each volume that ray i crosses before its hit. If `repeats` do no harm, coherent
// rays may go as a packet, which can be given up halfway.
template <class Visit>
DEVICE void for_each_volume(const World& world, RayBatch& rays, Set set, bool repeats, Visit visit) {
    const Shapes& volumes = shapes_of<Volume>(world);
    const auto test_together = [&](int slot, Set some) INLINED {
        float enters[WAVE], exits[WAVE];
        Set crossing;
        for (int first : some.groups()) {
            const Span<Floats> span = span_in(volumes, slot, rays.origins.lanes(first), rays.directions.lanes(first),
                                              load<Floats>(rays.times + first), load<Floats>(rays.distances + first));
            store(enters + first, span.enter), store(exits + first, span.exit);
            crossing.add_lanes(first, span.enter < span.exit);
        }
        for (int i : crossing& some) visit(i, slot, Span<float>{enters[i], exits[i]});
        return 1;
    };
    for (int slot = 0; (LISTS & BIT<Volume>) && slot < volumes.listed; ++slot) test_together(slot, set);
    if (!(TREES & BIT<Volume>) || !volumes.nodes) return;

    if (repeats && rays.coherent && set)
        set = traverse_as_packet(volumes.nodes, rays, set,
                                 [&](int leaf, Set packet) INLINED { return test_together(first_in(leaf), packet); });
    traverse([&](int) INLINED { return volumes.nodes; },
             [&](int, int slot) INLINED { return volumes.rows + Volume::ROWS * slot; }, rays, set,
             [&](Set arrived, const int* leaves, Set) INLINED {
                 Span<float> spans[WAVE];
                 Set crossing;
                 for (int i : arrived) {
                     const Ray ray = rays.ray(i);
                     spans[i] =
                         span_in(volumes, first_in(leaves[i]), ray.origin, ray.direction, ray.time, rays.distances[i]);
                     crossing.add(i, spans[i].enter < spans[i].exit);
                 }
                 for (int i : crossing) visit(i, first_in(leaves[i]), spans[i]);
                 return Set{};
             });
}

// A single ray is a wave of one. That is slow, but lets any integrator run here as it is written for a GPU.
template <bool, class Mask>
DEVICE Hit intersect_any(Mask lane, const World& world, const Ray& ray, Interval interval, int&) {
    if (!lane.is_set) return {interval.tmax, NOTHING, NOTHING, 0};
    RayBatch rays;
    rays.reset(Set::first(1)), rays.put(0, ray), rays.put(0, interval);
    intersect(world, rays, Set::first(1));
    return rays.hit(0);
}

template <class Visit>
DEVICE void for_each_volume(const World& world, const Ray& ray, const float& tmax, int&, Visit visit) {
    RayBatch rays;
    rays.reset(Set::first(1)), rays.put(0, ray), rays.distances[0] = tmax;
    for_each_volume(world, rays, Set::first(1), false, [&](int, int slot, Span<float> span) INLINED {
        span.exit = min(span.exit, tmax);
        if (span.enter < span.exit) visit(slot, span);
    });
}

#endif
