// Axis-aligned bounding boxes, and the slab test of a ray against one. `T` is `float`, or on the host also `Floats`.
#pragma once
#include "../math/vec3.cuh"

struct Aabb {
    Vec3 low, high;
};

// Inside out, so that no ray meets it.
DEVICE Aabb empty_aabb() { return {grey(1e19f), grey(-1e19f)}; }

DEVICE Aabb join(Aabb a, Aabb b) { return {lower(a.low, b.low), upper(a.high, b.high)}; }
DEVICE Aabb aabb_around(Vec3 point, Vec3 reach = {}) { return {point - reach, point + reach}; }

// In proportion to the probability that a ray meets the box.
template <class T> DEVICE T area_of(Vector<T> size) { return size.x * size.y + size.z * (size.x + size.y); }
DEVICE float area_of(const Aabb& box) { return area_of(box.high - box.low); }

// Boxes and ray origins are each widened by this fraction of their coordinates. That is more than any rounding in a box
// or primitive test, so no hit is lost (compare Ize 2013, "Robust BVH Ray Traversal").
constexpr float BOX_SLACK = 0x1p-21f;

// A ray, prepared so that the distance to the side of a box is one multiply-add.
template <class T> struct Slabs {
    Vector<T> inv_dir, to_enter, to_exit;
};

template <class T> DEVICE Slabs<T> slabs_of(Vector<T> origin, Vector<T> direction) {
    const Vector<T> inv_dir = {reciprocal(direction.x), reciprocal(direction.y), reciprocal(direction.z)};
    const Vector<T> to_zero = origin * inv_dir * -1.f, slack = absolute(inv_dir) * (BOX_SLACK * magnitude(origin));
    return {inv_dir, to_zero - slack, to_zero + slack};
}

// Where the ray enters and leaves the box's three slabs. It comes to the `near` corner's sides first.
template <class T>
DEVICE void cross_slabs(const Slabs<T>& ray, Vector<T> near, Vector<T> far, T& enter, Vector<T>& exits) {
    const Vector<T> enters = near * ray.inv_dir + ray.to_enter;
    enter = max(max(enters.x, enters.y), max(enters.z, T{})), exits = far * ray.inv_dir + ray.to_exit;
}

// Whether the ray meets the box before `tmax`, and where it enters.
template <class T> DEVICE auto intersect_aabb(const Slabs<T>& ray, Vector<T> near, Vector<T> far, T tmax, T& enter) {
    Vector<T> exits;
    cross_slabs(ray, near, far, enter, exits);
    return enter <= min(min(exits.x, exits.y), min(exits.z, tmax));
}
