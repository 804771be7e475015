// Three rows: a corner and the two edges that leave it.
#pragma once
#include "shape.cuh"

struct Quad : Shape {
    static constexpr int ROWS = 3;
    static constexpr bool BIASED = true;
    static constexpr bool SPLITS = true;

    template <class T> struct Crossing {
        T t, u, v;
    };

    // Solves origin + t direction = corner + u edge_u + v edge_v by Cramer's rule.
    template <class T>
    static DEVICE Crossing<T> cross_at(Vector<T> to_corner, Vector<T> edge_u, Vector<T> edge_v, Vector<T> direction) {
        const Vector<T> normal = cross(edge_u, edge_v), swept = cross(to_corner, direction);
        const T scale = 1 / dot(normal, direction);
        return {dot(normal, to_corner) * scale, dot(swept, edge_v) * scale, -dot(swept, edge_u) * scale};
    }

    // Each is a hair larger than it is, which closes the cracks between the sides of a box.
    static DEVICE Floats intersect(const RowOf<Floats>* rows, const ShapeRays& ray) {
        const auto at = cross_at(xyz(rows[0]) - ray.origin, xyz(rows[1]), xyz(rows[2]), ray.direction);
        const Floats off_center = max(square(at.u - 0.5f), square(at.v - 0.5f));
        const Floats t = biased(at.t, rows[2].w);
        return (off_center <= 0.25f + 4 * ROUNDING) & (t > ray.tmin) ? t : spread(FAR);
    }

    static DEVICE void describe(const Row* rows, const Ray& ray, float, Surface& surface) {
        const Vec3 corner = xyz(rows[0]), edge_u = xyz(rows[1]), edge_v = xyz(rows[2]);
        const auto at = cross_at(corner - ray.origin, edge_u, edge_v, ray.direction);
        surface.margin = ROUNDING * largest(absolute(corner) + absolute(edge_u) + absolute(edge_v));
        const float inset_u = min(INSET * surface.margin / magnitude(edge_u), 0.5f),
                    inset_v = min(INSET * surface.margin / magnitude(edge_v), 0.5f);
        surface.u = clamp(at.u, inset_u, 1 - inset_u);
        surface.v = clamp(at.v, inset_v, 1 - inset_v);
        surface.point = corner + edge_u * surface.u + edge_v * surface.v;
        const Vec3 normal = normalize_or(cross(edge_u, edge_v), -ray.direction);
        surface.normal = surface.shading_normal = normal * (surface.body->mirrored ? -1.f : 1.f);
        if (has(VAST_FACES)) refine_vast(corner, edge_u, edge_v, ray.origin + ray.direction * at.t, surface);
        surface.along_u = edge_u;
        surface.along_v = edge_v;
    }

    static DEVICE Aabb bounds(const Row* rows) {
        const Vec3 half_u = xyz(rows[1]) * 0.5f, half_v = xyz(rows[2]) * 0.5f;
        return aabb_around(xyz(rows[0]) + half_u + half_v, (absolute(half_u) + absolute(half_v)) * (1 + 16 * ROUNDING));
    }

    static DEVICE Outline outline(const Row* rows) {
        const Vec3 corner = xyz(rows[0]), u = xyz(rows[1]), v = xyz(rows[2]);
        return {{corner, corner + u, corner + u + v, corner + v}, (absolute(u) + absolute(v)) * (8 * ROUNDING)};
    }

    static DEVICE Light as_light(const Row* rows) { return {QUAD_LIGHT, xyz(rows[0]), xyz(rows[1]), xyz(rows[2])}; }
};
