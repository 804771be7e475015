// A wave's rays against primitives, a lane's worth at a time.
#pragma once
#include "../scene/world.cuh"
#include "ray_batch.cuh"

#ifndef __CUDACC__

template <class Kind> DEVICE auto intersect_lanes(const RowOf<Floats>* rows, const ShapeRays& rays, int)
    -> decltype(Kind::intersect(rows, rays)) {
    return Kind::intersect(rows, rays);
}

// For a shape that is written in plain floats.
template <class Kind> DEVICE Floats intersect_lanes(const RowOf<Floats>* rows, const ShapeRays& rays, long) {
    float distances[LANES];
    for (int lane = 0; lane < LANES; ++lane) {
        const auto one = [&](Vec3s a)
                             INLINED { return vec(lane_of(a.x, lane), lane_of(a.y, lane), lane_of(a.z, lane)); };
        Row own[Kind::ROWS];
        for (int row = 0; row < Kind::ROWS; ++row) {
            const Vec3 first = one(xyz(rows[row]));
            own[row] = {first.x, first.y, first.z, lane_of(rows[row].w, lane)};
        }
        distances[lane] = Kind::intersect(own, ShapeRay{one(rays.origin), one(rays.direction), one(rays.across),
                                                        one(rays.up), lane_of(rays.tmin, lane)});
    }
    return load<Floats>(distances);
}

template <class Kind> DEVICE float distance_to(Kind, const Row* rows, const ShapeRay& ray) {
    RowOf<Floats> wide[Kind::ROWS];
    for (int row = 0; row < Kind::ROWS; ++row) wide[row] = spread(rows[row]);
    const ShapeRays rays = {spread(ray.origin), spread(ray.direction), spread(ray.across), spread(ray.up),
                            spread(ray.tmin)};
    return lane_of(intersect_lanes<Kind>(wide, rays, 0), 0);
}

// Several rays at once against one primitive after another.
template <class Kind> DEVICE void test_run(const Shapes& shapes, int slot, int end, RayBatch& rays, Set searching) {
    for (; slot < end; ++slot) {
        RowOf<Floats> rows[Kind::ROWS];
        UNROLLED for (int row = 0; row < Kind::ROWS; ++row)
            rows[row] = spread(shapes.rows[Kind::ROWS * slot + row]);
        const Ints primitive = spread_int(shapes.first + original_of(shapes, slot));
        for (int first : searching.groups()) {
            const Vec3s origin =
                origin_at_rest(shapes, slot, rays.origins.lanes(first), load<Floats>(rays.times + first));
            const Floats tmin = HAS_TMIN ? load<Floats>(rays.tmins + first) : Floats{};
            const Floats t = intersect_lanes<Kind>(rows, shape_ray(origin, rays.directions.lanes(first), tmin), 0);
            const Ints skip =
                skipped_outside(load<Ints>(rays.skipped + first), load<Ints>(rays.skipped_instances + first));
            auto nearer = (t < load<Floats>(rays.distances + first)) & (skip != primitive);
            if (HAS_TMIN) nearer &= searching.lanes(first);  // the others in a group may be done
            if (has(COPLANAR) && IS_FLAT<Kind>) {
                Ints rival = skip != primitive;
                if (has(SPLIT))
                    rival &= skipped_outside(load<Ints>(rays.primitives + first), load<Ints>(rays.instances + first)) !=
                             primitive;
                const Floats second = max(rival ? t : spread(FAR), load<Floats>(rays.distances + first));
                store(rays.runners_up + first, min(second, load<Floats>(rays.runners_up + first)));
            }
            store_where(nearer, rays.distances + first, t);
            store_where(nearer, rays.primitives + first, primitive);
            if (HAS_INSTANCES) store_where(nearer, rays.instances + first, spread_int(NOTHING));
        }
    }
}

// The `across` and `up` of each ray's `ShapeRay`. A build whose shapes do not use them drops them.
struct RayFrames {
    Vec3Column across, up;

    DEVICE RayFrames(const RayBatch& rays, Set set) {
        for (int first : set.groups()) {
            const ShapeRays ray = shape_ray(Vec3s{}, rays.directions.lanes(first), Floats{});
            across.put(first, ray.across), up.put(first, ray.up);
        }
    }
};

// Ray i against several primitives at once: those from `primitive` on, but none from `end` on.
template <class Kind> DEVICE Floats distances_to(const Shapes& shapes, int primitive, int end, const RayFrames& frames,
                                                 const RayBatch& rays, int i) {
    const int slot = primitive - shapes.first;
    RowOf<Floats> rows[Kind::ROWS];
    UNROLLED for (int row = 0; row < Kind::ROWS; ++row)
        rows[row] = load_rows(shapes.rows + Kind::ROWS * slot + row, Kind::ROWS);
    ShapeRays ray = {spread(rays.origins[i]), spread(rays.directions[i]), spread(frames.across[i]),
                     spread(frames.up[i]), spread(HAS_TMIN ? rays.tmins[i] : 0)};
    if (has(MOTION) && shapes.motions) ray.origin -= xyz(load_rows(shapes.motions + slot, 1)) * rays.times[i];
    const Floats t = intersect_lanes<Kind>(rows, ray, 0);

    const Ints numbers = shapes.first + original_of(shapes, slot, lane_numbers());
    Ints wanted =
        (primitive + lane_numbers() < end) & (numbers != skipped_outside(rays.skipped[i], rays.skipped_instances[i]));
    if (has(COPLANAR) && has(SPLIT))  // a copy is no runner-up
        wanted &= numbers != skipped_outside(rays.primitives[i], rays.instances[i]);
    return wanted ? t : spread(FAR);
}

OUTLINED void note_runner_up(Floats distances, RayBatch& rays, int i) {
    float nearest = rays.distances[i];
    for (int lane = 0; lane < LANES; ++lane) {
        rays.runners_up[i] = min(rays.runners_up[i], max(nearest, lane_of(distances, lane)));
        nearest = min(nearest, lane_of(distances, lane));
    }
}

// Keeps the least of those distances, if it is nearer than the ray's hit.
template <class Kind>
DEVICE void keep_nearest(Floats distances, const Shapes& shapes, int slot, RayBatch& rays, int i) {
    const Ints ordinals = ordinal_of(distances);
    const int nearest = least(ordinals), lane = lowest_bit(mask_of(ordinals == nearest)),
              before = ordinal_of(rays.distances[i]);
    if (has(COPLANAR) && IS_FLAT<Kind>) {
        const float reach = min(rays.reach(float_of(min(nearest, before))), FAR);
        const u32 close = mask_of(distances < reach) << 1 | (rays.distances[i] < reach);
        if (close & (close - 1)) note_runner_up(distances, rays, i);
    }
    const int nearer = -(nearest < before);  // all bits or none, since a branch here would often be guessed wrong
    rays.distances[i] = float_of(min(nearest, before));
    rays.primitives[i] ^= (rays.primitives[i] ^ (shapes.first + original_of(shapes, slot + lane))) & nearer;
    if (HAS_INSTANCES) rays.instances[i] |= nearer;
}

// Each ray against its own leaf of `shapes_of(i)`.
template <class Kind, class ShapesOf>
DEVICE void test_leaves(ShapesOf shapes_of, const RayFrames& frames, RayBatch& rays, Set arrived, const int* leaves) {
    for (int done = 0; arrived; done += LANES) {
        Floats distances[WAVE];
        for (int i : arrived) {
            const int first = first_in(leaves[i]);
            distances[i] = distances_to<Kind>(shapes_of(i), first + done, first + count_in(leaves[i]), frames, rays, i);
        }
        for (int i : arrived.take()) {
            const Shapes& shapes = shapes_of(i);
            keep_nearest<Kind>(distances[i], shapes, first_in(leaves[i]) + done - shapes.first, rays, i);
            arrived.add(i, done + LANES < count_in(leaves[i]));
        }
    }
}

#endif
