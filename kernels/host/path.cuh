// The `PathTracer` of integrator/path.cuh for the host: the same steps, each for a whole wave in turn.
#pragma once
#include "../integrator/path.cuh"
#include "wavefront.cuh"

#ifndef __CUDACC__

struct SkyColumns {
    Vec3Column radiances;
    Column<float> pdfs;

    DEVICE SkyColumns(const Sky& sky, const Vec3Column& directions, int count) {
        for (int first = 0; first < count; first += LANES) {
            const SkyEval<Floats> light = eval_sky(sky, directions.lanes(first));
            radiances.put(first, light.radiance), store(pdfs + first, light.pdf);
        }
    }

    DEVICE SkyEval<float> operator[](int i) const { return {radiances[i], pdfs[i]}; }
};

STEP void collide_wave(const World& world, Wave& wave) {
    RayBatch& rays = wave.rays;
    for_each_volume(world, rays, true, [&](int i, int slot, Span<float> span) INLINED {
        Hit hit = rays.hit(i);
        collide_in(world, slot, span, wave.streams[i], hit);
        rays.put(i, hit);
    });
}

STEP void add_sky(const World& world, const Wave& wave, LightSums* sums) {
    const Set escaping = where(wave.rays.size, [&](int first) INLINED { return ~wave.rays.has_hit(first); });
    if (!escaping) return;
    const SkyColumns sky(world.sky, wave.rays.directions, wave.rays.size);
    for (int i : escaping) add_sky(world, wave.paths[i], wave.rays.origins[i], sky[i], sums[wave.tasks[i]]);
}

struct Interactions {
    Surface surfaces[WAVE];
    Shading shadings[WAVE];

    DEVICE Interaction operator[](int i) const { return {surfaces[i], shadings[i]}; }
};

// Gives the paths whose surface scatters.
STEP Set shade_wave(const World& __restrict__ world, Wave& wave, Interactions& __restrict__ interactions,
                    LightSums* sums) {
    Set scattering;
    for (int i : wave.rays.with_hit()) {
        const Ray ray = wave.rays.ray(i);
        const Hit hit = wave.rays.hit(i);
        describe_surface(world, ray, hit, interactions.surfaces[i]);
        scattering.add(i, add_emission(world, wave.paths[i], ray, hit, interactions[i].surface, sums[wave.tasks[i]]));
    }
    for (int i : scattering)
        prepare_bsdf(world, wave.paths[i], wave.rays.directions[i], interactions.surfaces[i], interactions.shadings[i]);
    return scattering;
}

// The `ShadowRay`s that are worth tracing, compacted.
struct ShadowWave {
    RayBatch rays;
    ShadowState states[WAVE];
    int tasks[WAVE];
    float tmaxes[WAVE];
    Column<u32> streams;
};

STEP void sample_lights(const World& __restrict__ world, const View& view, const Wave& wave, const Set& scattering,
                        const Interactions& interactions, ShadowWave& __restrict__ shadows) {
    Set lit, of_sky;
    for (int i : scattering) lit.add(i, samples_light(wave.paths[i], interactions[i].shading));
    Draws random;
    wave.draw(light_draw(wave.depth), random);
    LightSample samples[WAVE];
    for (int i : lit)
        samples[i] =
            begin_light_sample(world, receiver_at(interactions[i].surface, wave.paths[i]), wave.rays.ray(i).time,
                               random[i], wave.sampler(i).stream(light_tree_draw(wave.depth)));
    if (has_far_lights()) {
        Vec3Column directions;
        for (int i : lit) directions.put(i, samples[i].towards.direction), of_sky.add(i, samples[i].is_of_sky());
        const SkyColumns sky(world.sky, directions, wave.rays.size);
        for (int i : of_sky) samples[i].complete(sky[i]);
    }

    shadows.rays.reset(lit.size);
    shadows.rays.coherent = wave.rays.coherent;
    int slot = 0;
    for (int i : lit) {
        const ShadowRay shadow = shadow_ray(world, view, wave.paths[i], wave.samples[i], wave.rays.ray(i),
                                            wave.rays.hit(i), interactions[i], samples[i], shadows.states[slot]);
        shadows.tasks[slot] = wave.tasks[i];
        if (HAS_TMIN) shadows.tmaxes[slot] = shadow.interval.tmax;
        shadows.rays.put(slot, shadow.ray), shadows.rays.put(slot, shadow.interval);
        if (has(CUTOUTS)) shadows.streams[slot] = wave.sampler(i).stream(light_draw(wave.depth));
        slot += shadow.is_worth_tracing;
    }
    shadows.rays.size = slot;
}

STEP void scatter_wave(const World& __restrict__ world, const View& view, Wave& wave, const Set& scattering,
                       const Interactions& interactions, PathQueue& queue) {
    Draws random;
    wave.draw(scatter_draw(wave.depth), random);
    BsdfSample samples[WAVE];
    for (int i : scattering) {
        Row own = random[i];
        samples[i] = sample_scatter(world, view, wave.paths[i], interactions[i], own);
        if (has(PORTALS)) random.w[i] = own.w;
    }
    for (int i : scattering) {
        const Surface& surface = interactions[i].surface;
        scatter(world, view, wave.paths[i], interactions[i], samples[i]);
        const bool survives = survives_roulette(wave.paths[i], wave.depth, random.w[i]);
        queue.push(wave, i, spawn_ray(wave.rays.ray(i), wave.rays.hit(i), surface, samples[i].direction), survives);
    }
}

STEP void add_direct_light(const World& __restrict__ world, ShadowWave& __restrict__ shadows, LightSums* sums) {
    RayBatch& rays = shadows.rays;
    intersect(world, rays);
    for (Set going = where(HAS_TMIN ? rays.size : 0, all_lanes); going;) {
        if (HAS_LAYERS)
            pass_layers(
                world, rays, going, shadows.streams, [&](int i) -> PathState& { return shadows.states[i].path; },
                [&](int i) { return shadows.tmaxes[i]; });
        going.filter([&](int i) INLINED {
            if (!shadows.states[i].may_pass_glass()) return false;
            Ray ray = rays.ray(i);
            Interval interval = {0, rays.blocked[i], shadows.tmaxes[i]};
            if (!pass_glass(world, shadows.states[i], ray, rays.hit(i), interval)) return false;
            return rays.put(i, ray), rays.put(i, interval), shadows.tmaxes[i] = interval.tmax, true;
        });
        if (going) intersect_again(world, rays, going);
    }
    for (int i = 0; HAS_TMIN && i < rays.size; ++i) rays.blocked[i] = shadows.states[i].nearest;
    const Set open = where(rays.size, [&](int first) INLINED { return rays.goes_on(first); });

    Vec3 lights[WAVE];
    float depths[WAVE];
    for (int i : open) {
        Ray ray = rays.ray(i);
        Hit hit = rays.hit(i);
        lights[i] = light_at_end(world, shadows.states[i], ray, hit), depths[i] = 0;
        if (!HAS_VOLUMES) sums[shadows.tasks[i]].add(shadows.states[i].path, lights[i]);
        else if (has(CAUSTICS))
            straighten(shadows.states[i], ray, hit), rays.put(i, ray), rays.put(i, hit), rays.blocked[i] = 0;
    }
    if (!HAS_VOLUMES) return;
    for_each_volume(world, rays, false,
                    [&](int i, int slot, Span<float> span) INLINED { depths[i] += optical_depth(world, slot, span); });
    for (int i : open) sums[shadows.tasks[i]].add(shadows.states[i].path, lights[i] * expf(-depths[i]));
}

DEVICE void extend(const PathTracer& tracer, Wave& wave, PathQueue& queue, LightSums* sums) {
    const World& world = tracer.world;
    intersect_wave(world, wave);
    if (HAS_VOLUMES) collide_wave(world, wave);
    add_sky(world, wave, sums);

    Interactions interactions;
    const Set scattering = shade_wave(world, wave, interactions, sums);
    if (!scattering || wave.depth == tracer.view.max_depth) return;

    ShadowWave shadows;
    if (has_lights() && tracer.view.light_sampling)
        sample_lights(world, tracer.view, wave, scattering, interactions, shadows);
    scatter_wave(world, tracer.view, wave, scattering, interactions, queue);
    if (shadows.rays.size) add_direct_light(world, shadows, sums);
}

#endif
