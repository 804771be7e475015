// What a ray meets. These three functions are all that an integrator knows of lists, trees and instances.
// Each adds its work to `steps`, about one for a node: see integrator/watchdog.cuh.
#pragma once
#include "coplanar.cuh"
#include "traverse.cuh"

// For a shadow ray: any hit before `blocked`, or else the closest, or else a miss at `tmax`.
DEVICE Hit intersect_any(const World& world, const Ray& ray, Interval interval, int& steps);

DEVICE Hit intersect_closest(const World& world, const Ray& ray, int& steps, float tmin = 0, float tmax = FAR) {
    return intersect_any(world, ray, {tmin, 0, tmax}, steps);
}

// Calls `visit(slot, span)` for each volume that the ray crosses before `tmax`, which it may lower.
template <class Visit>
DEVICE void for_each_volume(const World& world, const Ray& ray, const float& tmax, int& steps, Visit visit);

#ifdef __CUDACC__  // the host's are in host/intersect.cuh

// A ray's search, in the world or in a prototype.
struct Query {
    ShapeRay ray;
    float time;
    int skipped, skipped_instance;
    float blocked;
    Hit hit;
    float runner_up, reach;  // the second nearest distance, and how far to look for that

    DEVICE Query(const Ray& given, Interval interval)
        : ray(shape_ray(given.origin, given.direction, interval.tmin)),
          time(given.time),
          skipped(given.skipped),
          skipped_instance(given.skipped_instance),
          blocked(interval.blocked),
          hit{interval.tmax, NOTHING, NOTHING, 0},
          runner_up(FAR),
          reach(interval.tmax) {}

    DEVICE const float& tmax() const { return has(COPLANAR) ? reach : hit.distance; }

    template <class Kind> DEVICE void offer(Kind, const World& world, float t, int primitive, int instance) {
        if (has(COPLANAR) && has(SPLIT) && is_on(hit, primitive, instance)) return;  // a copy is no runner-up
        if (has(COPLANAR) && IS_FLAT<Kind>) runner_up = min(runner_up, max(t, hit.distance));
        if (!has(COPLANAR) || t < hit.distance) hit = {t, primitive, instance, 0}, reach = t + t * world.tie_band;
    }

    DEVICE bool goes_on() const { return blocked == 0 || hit.distance >= blocked; }
};

template <class Kind> DEVICE float distance_to(Kind, const Row* rows, const ShapeRay& ray) {
    return Kind::intersect(rows, ray);
}

template <class Kind>
DEVICE void test(Kind kind, const World& world, const Shapes& shapes, int slot, Query& query, int&) {
    Row rows[Kind::ROWS];
    UNROLLED for (int row = 0; row < Kind::ROWS; ++row)
        rows[row] = shapes.rows[Kind::ROWS * slot + row];
    ShapeRay ray = query.ray;
    ray.origin = origin_at_rest(shapes, slot, ray.origin, query.time);
    const float t = Kind::intersect(rows, ray);
    if (!(t < query.tmax())) return;
    const int primitive = shapes.first + original_of(shapes, slot);
    if (primitive != skipped_outside(query.skipped, query.skipped_instance))
        query.offer(kind, world, t, primitive, NOTHING);
}

template <class Kind> DEVICE void test_leaf(Kind kind, const World& world, const Shapes& shapes, int first, int count,
                                            Query& query, int& steps) {
    ROLLED do
        test(kind, world, shapes, first++, query, steps);
    while (--count > 0);
}

// A ray that comes to an instance goes on as another, through the prototype's own tree.
DEVICE void test(Instance, const World& world, const Shapes& instances, int slot, Query& query, int& steps) {
    float stretch;
    slot = original_of(instances, slot);
    const Ray outer = {query.ray.origin, query.ray.direction, query.time, query.skipped, query.skipped_instance};
    const Ray ray = enter_instance(instances, slot, outer, stretch);
    const Prototype& prototype = prototype_of(world, slot);
    Query inner(ray, {query.ray.tmin * stretch, min(query.blocked * stretch, FAR), min(query.tmax() * stretch, FAR)});
    const Shapes shapes = shapes_in(prototype);
    traverse(shapes.nodes, ray.origin, ray.direction, inner.tmax(), steps, [&](int leaf) INLINED {
        dispatch<PROTOTYPES>(Kinds{}, prototype.kind, [&](auto kind, int) INLINED {
            test_leaf(kind, world, shapes, first_in(leaf), count_in(leaf), inner, steps);
        });
        return inner.goes_on();
    });
    if (!inner.hit) return;
    query.offer(Instance{}, world, leave_instance(instances, slot, inner.hit.distance, stretch), inner.hit.primitive,
                slot);
    query.runner_up = min(query.runner_up, leave_instance(instances, slot, inner.runner_up, stretch));
}

DEVICE Hit intersect_any(const World& world, const Ray& ray, Interval interval, int& steps) {
    Query query(ray, interval);
    for_each<SURFACE_LISTS>(Kinds{}, [&](auto kind, int index) INLINED {
        const Shapes& shapes = world.shapes[index];
        ROLLED for (int slot = 0; slot < shapes.listed; ++slot)
            test(kind, world, shapes, slot, query, steps);
        if (!kind.BOUNDED) steps += shapes.listed;  // other lists are short
    });
    if (SURFACE_TREES && world.nodes && query.goes_on())
        traverse(world.nodes, ray.origin, ray.direction, query.tmax(), steps, [&](int leaf) INLINED {
            with_kind_of<SURFACE_TREES>(world, first_in(leaf), [&](auto kind, const Shapes& shapes) INLINED {
                test_leaf(kind, world, shapes, first_in(leaf) - shapes.first, count_in(leaf), query, steps);
            });
            return query.goes_on();
        });
    if (has(COPLANAR) && query.hit && query.goes_on() && is_contested(world, query.hit.distance, query.runner_up))
        return settle_tie(world, ray, interval.tmin, query.hit);
    return query.hit;
}

template <class Visit>
DEVICE void for_each_volume(const World& world, const Ray& ray, const float& tmax, int& steps, Visit visit) {
    const Shapes& volumes = shapes_of<Volume>(world);
    const auto test = [&](int slot) INLINED {
        const Span<float> span = span_in(volumes, slot, ray.origin, ray.direction, ray.time, tmax);
        if (span.enter < span.exit) visit(slot, span);
        ++steps;
    };
    ROLLED for (int slot = 0; (LISTS & BIT<Volume>) && slot < volumes.listed; ++slot)
        test(slot);
    if ((TREES & BIT<Volume>) && volumes.nodes)  // whose leaves have one each
        traverse(volumes.nodes, ray.origin, ray.direction, tmax, steps,
                 [&](int leaf) INLINED { return test(first_in(leaf)), true; });
}

#endif
