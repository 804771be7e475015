// Traces given rays.
#include "closest.cuh"

// A shadow ray stops at any hit before `blocked`.
KERNEL cast_rays(Items items, UNIFORM World world, const Vec3* origins, const Vec3* directions, const float* times,
                 float blocked, float* distances) {
#ifdef __CUDACC__  // as in the render kernel, lanes without a ray help the others
    const WarpMask lanes(*items.begin() < items.count);
    const int item = min(*items.begin(), items.count - 1);
    const Ray ray = {origins[item], directions[item], times[item], NOTHING, NOTHING};
    int steps = 0;
    const Hit hit = intersect_any(lanes, world, ray, {0, blocked, FAR}, steps);
    if (lanes.is_set) distances[item] = hit.distance;
#else
    for (int item : items) {  // item i is the i-th wave
        const int first = item * WAVE;
        if (first >= items.count) continue;
        RayBatch rays;
        static thread_local Entry stacks[WAVE * STACKS_PER_RAY];
        rays.reset(min(WAVE, items.count - first), stacks);
        for (int i = 0; i < rays.size; ++i) {
            rays.put(i, Ray{origins[first + i], directions[first + i], times[first + i], NOTHING, NOTHING});
            rays.put(i, Interval{0, blocked, FAR});
        }
        intersect(world, rays);
        for (int i = 0; i < rays.size; ++i) distances[first + i] = rays.distances[i];
    }
#endif
}

KERNEL cast_by_one_lane(Items items, UNIFORM World world, const Vec3* origins, const Vec3* directions, float* distances) {
    for (int item : items) {
        int steps = 0;
        distances[item] = intersect_closest(world, {origins[item], directions[item], 0, NOTHING, NOTHING}, steps).distance;
    }
}

// Casts each ray, and then again as if it left what the first ray hit.
KERNEL cast_past_hits(Items items, UNIFORM World world, const Vec3* origins, const Vec3* directions, float* first,
                      float* second) {
    for (int item : items) {
        int steps = 0;
        const Hit hit = intersect_closest(world, {origins[0], directions[0], 0, NOTHING, NOTHING}, steps);
        first[item] = intersect_closest(world, {origins[item], directions[item], 0, NOTHING, NOTHING}, steps).distance;
        const Ray leaving = {origins[item], directions[item], 0, hit.primitive, hit.instance};
        second[item] = intersect_closest(world, leaving, steps).distance;
    }
}

// Tests the lists, and then every instance in turn. Other kinds need no such kernel, since they may be packed as lists.
KERNEL cast_by_brute_force(Items items, UNIFORM World world, const Vec3* origins, const Vec3* directions,
                           const float* times, float* distances) {
    const Shapes& instances = shapes_of<Instance>(world);
    World listed = world;
    listed.nodes = nullptr;
    for (int item : items) {
        int steps = 0;
        const Ray ray = {origins[item], directions[item], times[item], NOTHING, NOTHING};
        const float nearest = intersect_closest(listed, ray, steps).distance;
#ifdef __CUDACC__
        distances[item] = nearest;
        for (int slot = 0; slot < instances.count; ++slot) {
            float stretch;
            const Ray inner = enter_instance(instances, slot, ray, stretch);
            const Prototype& prototype = prototype_of(world, slot);
            Query query(inner, {0, 0, FAR});
            traverse(prototype.nodes, inner, query.hit.distance, steps, [&](int leaf) {
                dispatch<PROTOTYPES>(Kinds{}, prototype.kind, [&](auto kind, int) {
                    for (int i = 0; i < count_in(leaf); ++i) test(kind, world, shapes_in(prototype), first_in(leaf) + i, query);
                });
            });
            if (query.hit) distances[item] = min(distances[item], leave_instance(instances, slot, query.hit.distance, stretch));
        }
#else
        RayBatch rays;
        Entry stacks[STACKS_PER_RAY];
        rays.reset(1, stacks), rays.put(0, ray), rays.put(0, Interval{0, 0, nearest});
        for (int slot = 0; slot < instances.count; ++slot) {
            const int leaf = leaf_of(instances.first + slot, 1);
            enter_instances(world, rays, {1, {0}, {leaf}});
        }
        distances[item] = rays.distances[0];
#endif
    }
}

KERNEL stack_sizes(Items items, int* sizes) {
    for (int item : items) sizes[item] = item ? STACK_SIZE : STACK_PER_CHILD * (WIDTH - 1);
}
