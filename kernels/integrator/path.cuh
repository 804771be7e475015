// The path tracer. `extend` is the book's `ray_color` as the body of a loop: find the hit, add its emission, sample a
// light, scatter, and play Russian roulette.
#pragma once
#include "casters.cuh"
#include "direct.cuh"

struct PathTracer {
    const World& world;
    const View& view;
    float* channels;

    using Sums = LightSums;
    static constexpr bool CENTERED = false;

    DEVICE bool extend(Path& path, Sums& sums, int& steps) const {
        const Ray ray = path.ray;
        u32 stream = path.sampler.stream(scatter_draw(path.depth));
        steps += SHADING_STEPS;
        Hit hit = HAS_LAYERS ? intersect_opaque(world, ray, {0, 0, FAR}, stream, path.inside, steps)
                             : intersect_closest(world, ray, steps);
        if (HAS_VOLUMES) hit = collide(world, ray, hit, stream, steps);
        if (!hit) {
            add_sky(world, path, ray.origin, eval_sky(world.sky, ray.direction), sums);
            return false;
        }

        const Surface surface = surface_at(world, ray, hit);
        if (!add_emission(world, path, ray, hit, surface, sums) || path.depth == view.max_depth) return false;
        Shading shading UNSET;
        prepare_bsdf(world, path, ray.direction, surface, shading);
        const Interaction at = {surface, shading};

        ShadowRay shadow = {};
        ShadowState carried UNSET;
        if (has_lights() && view.light_sampling && samples_light(path, shading)) {
            const Row random = path.sampler.draw(light_draw(path.depth));
            const LightSample light = sample_light(world, receiver_at(surface, path), ray.time, random,
                                                   path.sampler.stream(light_tree_draw(path.depth)));
            shadow = shadow_ray(world, view, path, path.sampler.sample, ray, hit, at, light, carried);
        }

        Row random = path.sampler.draw(scatter_draw(path.depth));
        const BsdfSample scattered = sample_scatter(world, view, path, at, random);
        scatter(world, view, path, at, scattered);
        path.ray = spawn_ray(ray, hit, surface, scattered.direction);
        const bool survives = survives_roulette(path, path.depth, random.w);

        // Traced last, when the surface no longer takes up registers.
        if (shadow.is_worth_tracing)
            add_direct_light(shadow, carried, path.sampler.stream(light_draw(path.depth)), sums, steps);
        return survives;
    }

    DEVICE void add_direct_light(ShadowRay& shadow, ShadowState& state, u32 stream, Sums& sums, int& steps) const {
        auto& [_, ray, interval] = shadow;
        Hit hit;
        do {
            steps += SHADING_STEPS;
            hit = HAS_LAYERS ? intersect_opaque(world, ray, interval, stream, state.path.inside, steps)
                             : intersect_any(world, ray, interval, steps);
        } while (pass_glass(world, state, ray, hit, interval));
        if (hit.distance < state.nearest) return;
        const Vec3 light = light_at_end(world, state, ray, hit);
        straighten(state, ray, hit);
        sums.add(state.path, light * transmittance(world, ray, hit.distance, steps));
    }

    DEVICE void store(int item, const Task&, const Sums& sums) const { sums.store(view, channels, item); }
    DEVICE Sums load(int item, const Task&) const { return Sums::load(view, channels, item); }
};
