// One row: the centre and the radius.
#pragma once
#include "shape.cuh"

struct Sphere : Shape {
    static constexpr int ROWS = 1;
    static constexpr int ARRAYS = 2;  // centres and radii
    static constexpr bool CHEAP = true;

    // The discriminant comes from the ray's closest approach, which stays precise for a small sphere far away
    // (Haines et al. 2019, "Precision Improvements for Ray/Sphere Intersection").
    static DEVICE Floats intersect(const RowOf<Floats>* rows, const ShapeRays& ray) {
        const Vec3s to_center = xyz(rows[0]) - ray.origin;
        const Floats radius = rows[0].w, middle = dot(to_center, ray.direction);
        const Floats discriminant = square(radius) - squared_length(to_center - ray.direction * middle);
        if (ray.exits_early && !mask_of(discriminant > 0)) return spread(FAR);
        const Floats half_chord = square_root(max(discriminant, spread(0)));
        const Floats t = middle - half_chord > ray.tmin ? middle - half_chord : middle + half_chord;
        return (discriminant > 0) & (t > ray.tmin) ? t : spread(FAR);
    }

    static DEVICE void describe(const Row* rows, const Ray& ray, float distance, Surface& surface) {
        const Vec3 center = xyz(rows[0]);
        const float radius = fabsf(rows[0].w), side = copysignf(1.f, rows[0].w);
        const Vec3 outward = normalize_or(ray.origin - center + ray.direction * distance, -ray.direction);
        surface.point = center + outward * radius;
        surface.normal = surface.shading_normal = outward * side;
        surface.bulge = side;
        surface.margin = ROUNDING * (radius + magnitude(center));
        map_texture(outward, surface);
    }

    static DEVICE void map_texture(Vec3 outward, Surface& surface) {
        if (has(TEXTURES)) {
            const Affine& to_object = surface.body->to_object;
            const Vec3 p = map_vector(to_object, outward);
            surface.u = 0.5f + turns_of(-p.z, p.x);
            surface.v = 2 * turns_of(square_root(p.x * p.x + p.z * p.z), -p.y);
            surface.along_u = from_local(to_object.linear, {p.z, 0, -p.x});
            surface.along_v = to_object.linear.y;
        }
    }

    static DEVICE Aabb bounds(const Row* rows) { return aabb_around(xyz(rows[0]), grey(fabsf(rows[0].w))); }

    static DEVICE void place(const Source& source, int index, Row* rows) {
        rows[0] = row_of(point_at(source, 0, index), length_at(source, 1, index));
    }

    static DEVICE Light as_light(const Row* rows) { return {SPHERE_LIGHT, xyz(rows[0]), grey(fabsf(rows[0].w))}; }
};
