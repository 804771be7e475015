// The `PathTracer` of integrator/path.cuh for the host: the same steps, each for a whole wave in turn.
#pragma once
#include "../integrator/path.cuh"
#include "guiding.cuh"
#include "wavefront.cuh"

#ifndef __CUDACC__

struct alignas(4 * LANES) SkyColumns {
    Vec3Column radiances;
    Column<float> pdfs;

    DEVICE SkyColumns(const Sky& sky, const Vec3Column& directions, int count) {
        for (int first = 0; first < count; first += LANES) {
            const SkyEval<Floats> light = eval_sky(sky, directions.lanes(first));
            radiances.put(first, light.radiance), store(pdfs + first, light.pdf);
        }
    }

    DEVICE SkyEval<float> operator[](long i) const { return {radiances[i], pdfs[i]}; }
};

struct alignas(4 * LANES) Draws {
    Column<float> x, y, z, w;

    DEVICE Draws(const Wave& wave, int number) {
        for (int first = 0; first < wave.rays.size; first += LANES) {
            const RowOf<Floats> random = wave.samplers(first).draw(number);
            store(x + first, random.x), store(y + first, random.y), store(z + first, random.z),
                store(w + first, random.w);
        }
    }

    DEVICE Row operator[](long i) const { return {x[i], y[i], z[i], w[i]}; }
    DEVICE RowOf<Floats> lanes(int first) const {
        return {load<Floats>(x + first), load<Floats>(y + first), load<Floats>(z + first), load<Floats>(w + first)};
    }
};

DEVICE Ints lanes_of(const int* flags, int first) { return load<Ints>(flags + first) != 0; }

STEP void collide_wave(const World& world, Wave& wave) {
    RayBatch& rays = wave.rays;
    for_each_volume(world, rays, true, [&](int i, int slot, Span<float> span) INLINED {
        Hit hit = rays.hit(i);
        collide_in(world, slot, span, wave.streams[i], hit);
        rays.put(i, hit);
    });
}

// Keeps the paths in the lanes `wanted(first)`, with their hits.
template <class Wanted> DEVICE void compact(Wave& wave, Wanted wanted) {
    RayBatch& rays = wave.rays;
    int kept = 0;
    for (int first = 0; first < rays.size; first += LANES) {
        const Append keep = {first, kept, mask_of(wanted(first)) & first_lanes(rays.size - first)};
        wave.for_each_column(wave, keep), keep(rays.distances, rays.distances), keep(rays.primitives, rays.primitives);
        if (HAS_INSTANCES) keep(rays.instances, rays.instances);
        if (has(COPLANAR)) keep(rays.margins, rays.margins);
        kept = keep.new_end();
    }
    rays.size = kept;
}

// Adds the sky for the paths that have no hit, and takes them out of the wave.
STEP void escape_wave(const World& given, Wave& __restrict__ wave, LightSums* __restrict__ sums) {
    const World world = given;
    const RayBatch& rays = wave.rays;
    Wave escaped;
    int count = 0;
    for (int first = 0; first < rays.size; first += LANES) {
        const Append escape = {first, count, ~mask_of(rays.has_hit(first)) & first_lanes(rays.size - first)};
        escaped.for_each_column(wave, escape), count = escape.new_end();
    }
    if (count == 0) return;
    compact(wave, [&](int first) INLINED { return rays.has_hit(first); });

    const SkyColumns sky(world.sky, escaped.rays.directions, count);
    Columns<LightSums> lights;
    vectorized(count, [&](long i) INLINED {
        LightSums own = {};
        add_sky(world, escaped.paths[i], escaped.rays.origins[i], sky[i], own);
        lights.put(i, own);
    });
    for (int i = 0; i < count; ++i) sums[escaped.tasks[i]] += lights[i];
}

struct Interactions {
    Columns<Surface> surfaces;
    Columns<Shading> shadings;

    template <class Step> DEVICE void with(long i, Step step) const {
        Surface surface = surfaces[i];
        Shading shading = shadings[i];
        if (!has(SMOOTH)) surface.shading_normal = surface.normal;
        shading.surface = &surface;
        step(Interaction{surface, shading});
    }

    // Calls `step(i, interaction)`, `vectorized`.
    template <class Step> DEVICE void for_each(int count, Step step) const {
        vectorized(count, [&](long i) INLINED { with(i, [&](const Interaction& at) INLINED { step(i, at); }); });
    }
};

// Adds emission, and keeps the paths whose surfaces scatter.
STEP void shade_wave(const World& __restrict__ world, Wave& __restrict__ wave, Interactions& __restrict__ interactions,
                     LightSums* __restrict__ sums) {
    const RayBatch& rays = wave.rays;
    Column<int> scattering;
    long count = 0;
    for (long i = 0; i < rays.size; ++i) {
        Surface surface = {};
        describe_surface(world, rays.ray(i), rays.hit(i), surface);
        const Material& material = material_of(world, surface);
        PathState path = wave.paths[i];
        arrive(world, path, rays.hit(i), surface, sums[wave.tasks[i]]);
        if (has(ALPHA) || has(ABSORPTION) || has(CAUSTICS)) wave.paths.put(i, path);
        if (emits(material)) add_emission(world, path, rays.ray(i), rays.hit(i), surface, sums[wave.tasks[i]]);
        if (!(scattering[i] = scatters(material))) continue;
        Shading shading = {};
        shade(material, surface, -rays.directions[i], shading);
        interactions.surfaces.put(count, surface), interactions.shadings.put(count++, shading);
    }
    if (count < rays.size) compact(wave, [&](int first) INLINED { return lanes_of(scattering, first); });
    interactions.surfaces.pad(count), interactions.shadings.pad(count);
}

// The pdf of a path that samples no light is 0.
STEP void sample_lights(const World& given, const Wave& __restrict__ wave,
                        const Interactions& __restrict__ interactions, Columns<LightSample>& __restrict__ samples) {
    World world = given;
    const int count = wave.rays.size, depth = wave.depth;
    const Draws random(wave, light_draw(depth));
    Column<float> pdfs;
    const auto begin = [&](long i, const Interaction& at) INLINED {
        LightSample sample = {};
        if (samples_light(wave.paths[i], at.shading))
            sample = begin_light_sample(world, receiver_at(at), wave.rays.ray(i).time, random[i],
                                        wave.sampler(i).stream(light_tree_draw(depth)));
        samples.put(i, sample), pdfs[i] = sample.towards.pdf;
    };
    if (has(NEAR_LIGHTS) && !has_far_lights() && world.near.count == 1) {  // with no tree to walk, it is vectorised
        const Light only = world.near.lights[0];
        world.near = {&only, nullptr, nullptr, 1};
        interactions.for_each(count, begin);
    } else {
        interactions.for_each(count, begin);
    }
    if (!has_far_lights() || world.sky.irradiance == 0) return;
    Vec3Column directions;
    for (int first = 0; first < count; first += LANES)
        directions.put(first, towards_sky(world.sky, load<Floats>(pdfs + first), random.lanes(first)));
    const SkyColumns sky(world.sky, directions, count);
    vectorized(count, [&](long i) INLINED {
        LightSample sample = samples[i];
        if (sample.is_of_sky()) sample.complete(directions[i], sky[i]);
        samples.put(i, sample);
    });
}

// The `ShadowRay`s that are worth tracing, compacted.
struct ShadowWave {
    RayBatch rays;
    Columns<ShadowState> states;
    Column<int> tasks;
    Column<float> tmaxes;
    Column<u32> streams;
};

STEP void cast_shadow_rays(const World& given, const View& given_view, const Wave& __restrict__ wave,
                           const Interactions& __restrict__ interactions,
                           const Columns<LightSample>& __restrict__ samples, ShadowWave& __restrict__ shadows) {
    const World world = given;
    const View view = given_view;
    RayBatch& rays = shadows.rays;
    const int count = wave.rays.size;
    Column<int> is_cast;
    rays.reset(count, wave.rays.stacks);
    const PortalPdfs portal_pdfs(view.portals, interactions.surfaces, samples, count);
    interactions.for_each(count, [&](long i, const Interaction& at) INLINED {
        ShadowState state = {};
        const ShadowRay shadow = shadow_ray(world, view, wave.paths[i], wave.samples[i], wave.rays.ray(i),
                                            wave.rays.hit(i), at, samples[i], portal_pdfs[i], state);
        rays.put(i, shadow.ray), rays.put(i, shadow.interval), shadows.states.put(i, state);
        is_cast[i] = shadow.is_worth_tracing;
    });

    int size = 0;
    for (int first = 0; first < count; first += LANES) {
        const Append keep = {first, size, mask_of(lanes_of(is_cast, first)) & first_lanes(count - first)};
        rays.for_each_column(rays, keep), shadows.states.for_each_column(shadows.states, keep);
        if (HAS_TMIN) keep(shadows.tmaxes, rays.distances);
        keep(rays.distances, rays.distances), keep(rays.blocked, rays.blocked), keep(shadows.tasks, wave.tasks);
        if (has(CUTOUTS))
            store(shadows.streams + first, wave.samplers(first).stream(light_draw(wave.depth))),
                keep(shadows.streams, shadows.streams);
        size = keep.new_end();
    }
    rays.size = size, rays.coherent = wave.rays.coherent;
}

STEP void scatter_wave(const World& given, const View& given_view, Wave& __restrict__ wave,
                       const Interactions& __restrict__ interactions, PathQueue& queue) {
    const World world = given;
    const View view = given_view;
    const int depth = wave.depth;
    const Draws draws(wave, scatter_draw(depth));
    Column<int> survives;
    Candidates candidates;
    if (has(PORTALS)) {
        interactions.for_each(wave.rays.size, [&](long i, const Interaction& at) INLINED {
            candidates.put(i, at, sample_scatter(world, view, wave.paths[i], at, draws[i]));
        });
        candidates.sight(view.portals, draws, wave.rays.size);
    }
    interactions.for_each(wave.rays.size, [&](long i, const Interaction& at) INLINED {
        PathState path = wave.paths[i];
        Row random = draws[i];
        const BsdfSample sample = has(PORTALS)
                                      ? guide(at, candidates.own[i], candidates.seen[i], path.promise, random.w)
                                      : sample_scatter(world, view, path, at, random);
        scatter(world, view, path, at, sample);
        survives[i] = survives_roulette(path, depth, random.w);
        wave.rays.put(i, spawn_ray(wave.rays.ray(i), wave.rays.hit(i), at.surface, sample.direction));
        wave.paths.put(i, path);
    });
    queue.push(wave, survives);
}

// Takes shadow rays on through cut-outs and glass.
DEVICE void pass_all(const World& world, ShadowWave& shadows) {
    RayBatch& rays = shadows.rays;
    for (Set going = where(rays.size, all_lanes); going;) {
        if (HAS_LAYERS)
            pass_layers(
                world, rays, going, shadows.streams, shadows.states,
                [](ShadowState& state) INLINED -> Inside& { return state.path.inside; },
                [&](int i) { return shadows.tmaxes[i]; });
        going.filter([&](int i) INLINED {
            if (!shadows.states[i].may_pass_glass()) return false;
            ShadowState state = shadows.states[i];
            Ray ray = rays.ray(i);
            Interval interval = {0, rays.blocked[i], shadows.tmaxes[i]};
            const bool goes_on = pass_glass(world, state, ray, rays.hit(i), interval);
            if (goes_on) rays.put(i, ray), rays.put(i, interval), shadows.tmaxes[i] = interval.tmax;
            return shadows.states.put(i, state), goes_on;
        });
        if (going) intersect_again(world, rays, going);
    }
    for (int i = 0; i < rays.size; ++i) rays.blocked[i] = shadows.states[i].nearest;
}

STEP void add_direct_light(const World& __restrict__ world, ShadowWave& __restrict__ shadows,
                           LightSums* __restrict__ sums) {
    RayBatch& rays = shadows.rays;
    intersect(world, rays);
    if (HAS_TMIN) pass_all(world, shadows);

    Vec3 lights[WAVE];
    float depths[WAVE];
    const Set open = where(rays.size, [&](int first) INLINED { return rays.goes_on(first); });
    for (int i : open) {
        const ShadowState state = shadows.states[i];
        Ray ray = rays.ray(i);
        Hit hit = rays.hit(i);
        lights[i] = light_at_end(world, state, ray, hit), depths[i] = 0;
        if (!HAS_VOLUMES) sums[shadows.tasks[i]].add(state.path, lights[i]);
        else if (has(CAUSTICS)) straighten(state, ray, hit), rays.put(i, ray), rays.put(i, hit), rays.blocked[i] = 0;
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
    escape_wave(world, wave, sums);

    Interactions interactions;
    shade_wave(world, wave, interactions, sums);
    if (wave.rays.size == 0 || wave.depth == tracer.view.max_depth) return;

    if (has_lights() && tracer.view.light_sampling) {
        Columns<LightSample> samples;
        ShadowWave shadows;
        sample_lights(world, wave, interactions, samples);
        cast_shadow_rays(world, tracer.view, wave, interactions, samples, shadows);
        add_direct_light(world, shadows, sums);
    }
    scatter_wave(world, tracer.view, wave, interactions, queue);
}

#endif
