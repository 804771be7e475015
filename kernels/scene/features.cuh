// What a build of the kernel can do. Python sets these masks to what the scene uses, and the compiler drops the rest.
#pragma once
#include "../portable/type_list.cuh"

enum Feature {
    COLORS,
    VERTEX_COLORS,
    VERTEX_VALUES,
    SMOOTH,
    MOTION,
    FUZZ,
    TRANSMISSION,
    ABSORPTION,
    EMISSION,
    TEXTURES,
    NORMAL_MAPS,
    CUTOUTS,
    THIN,
    MERGED_GLASS,
    CAUSTICS,
    SKY_MAP,
    SUNS,
    NEAR_LIGHTS,
    LAMPS,
    BOX_LIGHTS,
    ALPHA,
    COPLANAR,
    VAST_FACES,
    SPLIT,
};

#ifndef FEATURES
#define FEATURES ~0ull  // a bit for each of the above
#define BSDFS ~0ull     // for each of materials/bsdfs.cuh
#define LISTS ~0ull     // for each kind of shapes/kinds.cuh that is tested one by one,
#define TREES ~0ull     // or is found through a tree,
#define SHARED ~0ull    // or is shared by instances
#endif

DEVICE constexpr bool has(Feature feature) { return FEATURES >> feature & 1; }
DEVICE constexpr bool has_far_lights() { return has(SKY_MAP) || has(SUNS); }
DEVICE constexpr bool has_lights() { return has_far_lights() || has(NEAR_LIGHTS); }

constexpr bool HAS_TMIN = has(CUTOUTS) || has(MERGED_GLASS) || has(CAUSTICS);  // a search may go on beyond a hit
constexpr bool HAS_INSTANCES = SHARED != 0;
