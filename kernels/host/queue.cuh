// The paths that a host thread has under way.
#pragma once
#include "columns.cuh"
#include "ray_batch.cuh"

#ifndef __CUDACC__

constexpr int QUEUE_SIZE = 4096;

// Paths that take each step together. They are all equally long.
struct Wave {
    RayBatch rays;
    Columns<PathState> paths;
    Column<u32> seeds, samples;
    Column<int> tasks;    // whose sums each adds to
    Column<u32> streams;  // random numbers for cut-outs and volumes
    int depth;

    DEVICE Sampler sampler(long i) const { return {seeds[i], samples[i]}; }
    DEVICE SamplerOf<Words> samplers(int first) const {
        return {load<Words>(seeds + first), load<Words>(samples + first)};
    }

    template <class Visit> DEVICE void for_each_column(const Wave& other, Visit visit) {
        rays.for_each_column(other.rays, visit), paths.for_each_column(other.paths, visit);
        visit(seeds, other.seeds), visit(samples, other.samples), visit(tasks, other.tasks);
    }
};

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

// Four random numbers for each path of a wave.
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

// After each bounce, the surviving paths are compacted, so that the waves stay full.
struct PathQueue {
    Wave waves[QUEUE_SIZE / WAVE];
    u32 size;

    DEVICE void push(const Wave& wave, const int* survives) {
        for (int first = 0; first < wave.rays.size; first += LANES)
            for (u32 left = mask_of(lanes_of(survives, first)) & first_lanes(wave.rays.size - first); left;) {
                u32 fitting = left;
                while (size % WAVE + __builtin_popcount(fitting) > WAVE) fitting ^= 1u << 31 >> __builtin_clz(fitting);
                waves[size / WAVE].for_each_column(wave, Append{first, int(size % WAVE), fitting});
                size += __builtin_popcount(fitting), left ^= fitting;
            }
    }
};

#endif
