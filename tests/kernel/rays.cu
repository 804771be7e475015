// Traces given rays.
#include "../../kernels/host/intersect.cuh"

// A shadow ray stops at any hit before `blocked`.
KERNEL cast_rays(Items items, UNIFORM World world, const Vec3* origins, const Vec3* directions, const float* times,
                 float blocked, float* distances) {
    for (int item : items) {
#ifdef __CUDACC__
        int steps = 0;
        const Ray ray = {origins[item], directions[item], times[item], NOTHING, NOTHING};
        distances[item] = intersect_any(world, ray, {0, blocked, FAR}, steps).distance;
#else  // item i is the i-th wave
        const int first = item * WAVE;
        if (first >= items.count) continue;
        const Set set = Set::first(min(WAVE, items.count - first));
        RayBatch rays;
        rays.reset(set);
        for (int i : set) {
            rays.put(i, Ray{origins[first + i], directions[first + i], times[first + i], NOTHING, NOTHING});
            rays.put(i, Interval{0, blocked, FAR});
        }
        intersect(world, rays, set);
        for (int i : set) distances[first + i] = rays.distances[i];
#endif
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
        Query query(ray, {0, 0, nearest});
        for (int slot = 0; slot < instances.count; ++slot) test(Instance{}, world, instances, slot, query, steps);
        distances[item] = query.hit.distance;
#else
        RayBatch rays;
        rays.reset(Set::first(1)), rays.put(0, ray), rays.put(0, Interval{0, 0, nearest});
        for (int slot = 0; slot < instances.count; ++slot) {
            const int leaf = leaf_of(instances.first + slot, 1);
            enter_instances(world, rays, Set::first(1), &leaf);
        }
        distances[item] = rays.distances[0];
#endif
    }
}

KERNEL stack_sizes(Items items, int* sizes) {
    for (int item : items) sizes[item] = item ? STACK_SIZE : STACK_PER_CHILD * (WIDTH - 1);
}
