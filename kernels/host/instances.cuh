// A wave's rays in instances.
#pragma once
#include "primitives.cuh"

#ifndef __CUDACC__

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

#endif
