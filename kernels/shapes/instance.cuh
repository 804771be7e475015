// A placed copy of a prototype: primitives of one kind, with a tree of their own. Its rows are read as a `Placement`.
#pragma once
#include "shape.cuh"

struct alignas(16) Placement {
    Affine to_prototype, to_world;
    Vec3 center, reach;  // of the prototype's box
    float prototype, priority;
};

struct Instance : Shape {
    static constexpr int ROWS = 8;
    static constexpr bool BIASED = true;
    static constexpr bool SPLITS = true;
    static_assert(sizeof(Placement) == ROWS * sizeof(Row));

    static DEVICE const Placement& at(const Row* rows, int slot = 0) {
        return reinterpret_cast<const Placement*>(rows)[slot];
    }

    // The ray as the prototype sees it. Distances there are `stretch` times those in the world.
    static DEVICE Ray enter(const Placement& placement, Ray ray, float& stretch) {
        const Vec3 direction = map_vector(placement.to_prototype, ray.direction);
        stretch = length(direction) / depth_bias(placement.priority);
        ray.origin = map_point(placement.to_prototype, ray.origin);
        ray.direction = normalize(direction);
        return ray;
    }

    // Brings a surface of the prototype out into the world.
    static DEVICE void leave(const Placement& placement, Surface& surface) {
        const Affine& to_world = placement.to_world;
        surface.point = map_point(to_world, surface.point);
        const Vec3 lift = map_vector(to_world, surface.normal * surface.lift);
        surface.normal = unmap_normal(placement.to_prototype, surface.normal);
        if (has(SMOOTH)) surface.lift = dot(lift, surface.normal);
        surface.shading_normal =
            has(SMOOTH) ? unmap_normal(placement.to_prototype, surface.shading_normal) : surface.normal;
        surface.along_u = map_vector(to_world, surface.along_u);
        surface.along_v = map_vector(to_world, surface.along_v);
        surface.margin =
            2 * (largest(map_reach(to_world, grey(surface.margin))) + ROUNDING * magnitude(to_world.offset));
    }

    static DEVICE Aabb bounds(const Row* rows) {
        const Placement& placement = at(rows);
        return aabb_around(map_point(placement.to_world, placement.center),
                           map_reach(placement.to_world, placement.reach));
    }

    // The longest axis of the prototype's box.
    static DEVICE Outline outline(const Row* rows) {
        const Placement& placement = at(rows);
        const Frame& linear = placement.to_world.linear;
        const Vec3 reach = placement.reach, squares = linear.x * linear.x + linear.y * linear.y + linear.z * linear.z;
        const Vec3 sizes = squares * reach * reach;
        const Vec3 longest = sizes.x == largest(sizes) ? Vec3{reach.x, 0, 0}
                             : sizes.y >= sizes.z      ? Vec3{0, reach.y, 0}
                                                       : Vec3{0, 0, reach.z};
        const Vec3 start = map_point(placement.to_world, placement.center - longest),
                   end = map_point(placement.to_world, placement.center + longest);
        return {{start, start, end, end}, map_reach(placement.to_world, reach - longest)};
    }
};
