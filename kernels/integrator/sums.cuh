// Where the paths of one task add their light.
#pragma once
#include "state.cuh"

// In a transparent picture, the colour is of objects alone. The other channels count the samples that met an object,
// sum the light on shadow catchers, and count the samples that met one.
struct LightSums {
    Vec3 color;
    float covered, caught_light, caught;

    DEVICE void add(const PathState& path, Vec3 light) {
        if (!has(ALPHA) || path.coverage == OBJECT) color += path.throughput * light;
        else if (path.coverage == CATCHER) caught_light += luminance(path.throughput * light);
    }

    DEVICE void operator+=(const LightSums& other) {
        color += other.color;
        if (has(ALPHA)) covered += other.covered, caught_light += other.caught_light, caught += other.caught;
    }

    DEVICE Coverage count_coverage(const Surface& surface) {
        (surface.body->shadow_catcher ? caught : covered) += 1;
        return surface.body->shadow_catcher ? CATCHER : OBJECT;
    }

    // Between launches, they are 3 channels, or 6 if transparent.
    DEVICE void store(const View& view, float* channels, int item) const {
        if (has(ALPHA) && view.transparent) reinterpret_cast<LightSums*>(channels)[item] = *this;
        else reinterpret_cast<Vec3*>(channels)[item] = color;
    }

    static DEVICE LightSums load(const View& view, const float* channels, int item) {
        return has(ALPHA) && view.transparent ? reinterpret_cast<const LightSums*>(channels)[item]
                                              : LightSums{reinterpret_cast<const Vec3*>(channels)[item], 0, 0, 0};
    }
};
