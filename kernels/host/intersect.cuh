// accel/intersect.cuh for a wave of rays.
#pragma once
#include "../accel/intersect.cuh"
#include "packet.cuh"
#include "primitives.cuh"
#include "traverse.cuh"

#ifndef __CUDACC__

// Gives the cost, in tests of a node.
template <class Kind> DEVICE int test_packet(Kind, const Shapes& shapes, int leaf, RayBatch& rays, Packet packet) {
    const int slot = first_in(leaf) - shapes.first;
    test_run<Kind, true>(shapes, slot, slot + count_in(leaf), rays, packet);
    return count_in(leaf);
}

// A packet is given up at an instance, as many of its rays would enter in vain.
DEVICE int test_packet(Instance, const Shapes&, int, RayBatch&, Packet) { return PACKET_BUDGET; }

// Ray i searches `prototypes[i]`, if that is of this kind.
template <class Kind> STEP void search_prototypes(const Prototype* const* prototypes, RayBatch& __restrict__ rays) {
    const auto shapes_of = [&](int i) INLINED { return shapes_in(*prototypes[i]); };
    constexpr int KIND = IndexOf<Kind, Kinds>::VALUE;
    Traversal traversal;
    for (int first = 0; first < rays.size; first += LANES) {
        u32 mask = first_lanes(rays.size - first);
        for (int i = first; PROTOTYPES != BIT<Kind> && i < min(first + LANES, rays.size); ++i)
            mask ^= (prototypes[i]->kind != KIND) << (i - first);
        traversal.start(rays, first, mask);
    }
    traversal.run([&](int i) INLINED { return prototypes[i]->nodes; }, rays,
                  [&](Stop stop) INLINED {
                      prefetch_bytes<8 * Kind::ROWS * sizeof(Row)>(prototypes[stop.ray]->rows +
                                                                   Kind::ROWS * first_in(stop.place));
                  },
                  [&]() INLINED { test_leaves<Kind>(shapes_of, traversal, rays, traversal.at_leaf); });
}

// A ray that comes to an instance goes on as another, through the prototype's own tree.
STEP void enter_instances(const World& world, RayBatch& rays, const Stops& stops) {
    const Shapes& instances = shapes_of<Instance>(world);
    RayBatch inner;
    const Prototype* prototypes[WAVE];
    float stretches[WAVE];
    int slots[WAVE];
    inner.reset(stops.size, rays.stacks + rays.size * STACK_ROOM), inner.tie_band = rays.tie_band;
    for (int at = 0; at < stops.size; ++at) {
        const auto [i, leaf] = stops[at];
        const int slot = slots[at] = original_of(instances, first_in(leaf) - instances.first);
        float& stretch = stretches[at];
        inner.put(at, enter_instance(instances, slot, rays.ray(i), stretch));
        const auto [tmin, blocked, tmax] = rays.interval(i);
        inner.put(at, Interval{tmin * stretch, min(blocked * stretch, FAR), min(rays.reach(tmax) * stretch, FAR)});
        prototypes[at] = &prototype_of(world, slot);
    }
    for_each<PROTOTYPES>(Kinds{},
                         [&](auto kind, int) INLINED { search_prototypes<decltype(kind)>(prototypes, inner); });
    for (int at : inner.with_hit()) {
        const int i = stops[at].ray;
        const auto outside = [&](float t) INLINED { return leave_instance(instances, slots[at], t, stretches[at]); };
        rays.offer(Instance{}, i, outside(inner.distances[at]), inner.primitives[at], slots[at]);
        if (has(COPLANAR)) rays.runners_up[i] = min(rays.runners_up[i], outside(inner.runners_up[at]));
    }
}

DEVICE Ints are_in(const Shapes& shapes, Ints leaves) { return (Words)((~leaves >> 3) - shapes.first) < shapes.count; }

// Rays enter instances together, or their wave within would be nearly empty. So they wait while many others walk.
DEVICE void wait_for_instances(const World& world, RayBatch& rays, Traversal& traversal, Stops& waiting) {
    const Shapes& instances = shapes_of<Instance>(world);
    Stops &at_leaf = traversal.at_leaf, others;
    waiting.add_from(at_leaf, [&](Ints leaves) INLINED { return are_in(instances, leaves); });
    if (JOINS_TREES) others.add_from(at_leaf, [&](Ints leaves) INLINED { return ~are_in(instances, leaves); });
    at_leaf.size = 0, at_leaf.add_from(others, all_lanes);
    if (waiting.size <= 8 * (traversal.at_node.size + at_leaf.size)) return;
    enter_instances(world, rays, waiting);
    at_leaf.add_from(waiting, all_lanes), waiting.size = 0;
}

// Without a branch, which would often be guessed wrong.
DEVICE void prefetch_leaf(const World& world, int leaf) {
    u64 address = 0;
    int rows = 0;
    for_each<SURFACE_TREES>(Kinds{}, [&](auto kind, int index) INLINED {
        const Shapes& shapes = world.shapes[index];
        const long slot = JOINS_TREES ? first_in(leaf) - shapes.first : first_in(leaf);
        address |= u64(shapes.rows + kind.ROWS * slot) & -u64(!JOINS_TREES || u64(slot) < shapes.count);
        rows = max(rows, BIT<decltype(kind)> == BIT<Instance> ? kind.ROWS : 8 * kind.ROWS);
    });
    UNROLLED for (int row = 0; row < rows; row += 4)
        prefetch(reinterpret_cast<const Row*>(address) + row);
}

STEP void search_tree(const World& __restrict__ world, RayBatch& __restrict__ rays) {
    Traversal traversal;
    start_all(traversal, world.nodes, rays, rays.coherent, [&](int leaf, Packet packet) INLINED {
        int cost = 0;
        with_kind_of<SURFACE_TREES>(world, first_in(leaf), [&](auto kind, const Shapes& shapes) INLINED {
            cost = test_packet(kind, shapes, leaf, rays, packet);
        });
        return cost;
    });

    Stops waiting;
    const auto test_each_kind = [&]() INLINED {
        for_each<SURFACE_TREES & ~BIT<Instance>>(Kinds{}, [&](auto kind, int index) INLINED {
            const Shapes& shapes = world.shapes[index];
            Stops own;
            if (JOINS_TREES)
                own.add_from(traversal.at_leaf, [&](Ints leaves) INLINED { return are_in(shapes, leaves); });
            test_leaves<decltype(kind)>([&](int) INLINED -> const Shapes& { return shapes; }, traversal, rays,
                                        JOINS_TREES ? own : traversal.at_leaf);
        });
        if (SURFACE_TREES & BIT<Instance>) wait_for_instances(world, rays, traversal, waiting);
    };
    traversal.run([nodes = world.nodes](int) INLINED { return nodes; }, rays,
                  [&](Stop stop) INLINED { prefetch_leaf(world, stop.place); }, test_each_kind);
}

template <class Kind> STEP void search_list(const Shapes& shapes, RayBatch& __restrict__ rays) {
    for (int first = 0; shapes.listed && first < rays.size; first += PACKET)
        test_run<Kind, false>(shapes, 0, shapes.listed, rays, Packet::at(rays, first));
}

// Serves both for closest hits and for shadow rays, as each ray has its own interval.
STEP void intersect(const World& world, RayBatch& rays) {
    rays.tie_band = world.tie_band;
    for_each<SURFACE_LISTS>(
        Kinds{}, [&](auto kind, int index) INLINED { search_list<decltype(kind)>(world.shapes[index], rays); });
    if (SURFACE_TREES && world.nodes) search_tree(world, rays);
    if (!has(COPLANAR)) return;
    const Set close = where(rays.size, [&](int first) INLINED {
        const Floats reach = min(rays.reach(load<Floats>(rays.distances + first)), spread(FAR));
        return (load<Floats>(rays.runners_up + first) < reach) & rays.has_hit(first) & rays.goes_on(first);
    });
    for (int i : close)
        if (is_contested(world, rays.distances[i], rays.runners_up[i]))
            rays.put(i, settle_tie(world, rays.ray(i), rays.interval(i).tmin, rays.hit(i)));
}

// Searches again for some of the rays, over the intervals that they have now.
STEP void intersect_again(const World& world, RayBatch& rays, const Set& set) {
    RayBatch few;
    few.reset(set.size, rays.stacks), few.coherent = rays.coherent;
    for (int at = 0; at < set.size; ++at)
        few.put(at, rays.ray(set.members[at])), few.put(at, rays.interval(set.members[at]));
    intersect(world, few);
    for (int at = 0; at < set.size; ++at) rays.put(set.members[at], few.hit(at));
}

// Calls `visit(i, slot, span)` for each volume that ray i crosses before its hit, unless it is blocked. If `repeats` do
// no harm, coherent rays may go as a packet, which can be given up halfway.
template <class Visit> DEVICE void for_each_volume(const World& world, RayBatch& rays, bool repeats, Visit visit) {
    const Shapes& volumes = shapes_of<Volume>(world);
    const auto test_together = [&](int slot, int first, u32 mask) INLINED {
        const Span<Floats> span = span_in(volumes, slot, rays.origins.lanes(first), rays.directions.lanes(first),
                                          load<Floats>(rays.times + first), load<Floats>(rays.distances + first));
        for (mask &= mask_of(span.enter < span.exit); mask; mask &= mask - 1) {
            const int lane = lowest_bit(mask);
            visit(first + lane, slot, Span<float>{span.enter[lane], span.exit[lane]});
        }
    };
    for (int slot = 0; (LISTS & BIT<Volume>) && slot < volumes.listed; ++slot)
        for (int first = 0; first < rays.size; first += LANES)
            test_together(slot, first, mask_of(rays.goes_on(first)) & first_lanes(rays.size - first));
    if (!(TREES & BIT<Volume>) || !volumes.nodes) return;

    Traversal traversal;
    start_all(traversal, volumes.nodes, rays, repeats && rays.coherent, [&](int leaf, Packet packet) INLINED {
        return packet.for_lanes([&](int first, u32 mask) INLINED { test_together(first_in(leaf), first, mask); }), 1;
    });
    const auto test_each = [&]() INLINED {
        Span<float> spans[WAVE];
        Stops crossing;
        for (int at = 0; at < traversal.at_leaf.size; ++at) {
            const auto [i, leaf] = traversal.at_leaf[at];
            const Ray ray = rays.ray(i);
            spans[i] = span_in(volumes, first_in(leaf), ray.origin, ray.direction, ray.time, rays.distances[i]);
            crossing.add({i, leaf}, spans[i].enter < spans[i].exit);
        }
        for (int at = 0; at < crossing.size; ++at)
            visit(crossing.rays[at], first_in(crossing.places[at]), spans[crossing.rays[at]]);
    };
    traversal.run([&](int) INLINED { return volumes.nodes; }, rays,
                  [&](auto at)
                      INLINED { prefetch_bytes<sizeof(Medium)>(&Volume::at(volumes.rows, first_in(at.place))); },
                  test_each);
}

// A single ray is a wave of one. That is slow, but lets any integrator run here as it is written for a GPU.
template <bool, class Mask>
DEVICE Hit intersect_any(Mask lane, const World& world, const Ray& ray, Interval interval, int&) {
    if (!lane.is_set) return {interval.tmax, NOTHING, NOTHING, 0};
    RayBatch rays;
    Entry stacks[STACKS_PER_RAY];
    rays.reset(1, stacks), rays.put(0, ray), rays.put(0, interval);
    intersect(world, rays);
    return rays.hit(0);
}

template <class Visit>
DEVICE void for_each_volume(const World& world, const Ray& ray, const float& tmax, int&, Visit visit) {
    RayBatch rays;
    Entry stacks[STACKS_PER_RAY];
    rays.reset(1, stacks), rays.put(0, ray), rays.distances[0] = tmax;
    for_each_volume(world, rays, false, [&](int, int slot, Span<float> span) INLINED {
        span.exit = min(span.exit, tmax);
        if (span.enter < span.exit) visit(slot, span);
    });
}

#endif
