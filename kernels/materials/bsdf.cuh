// What every BSDF has. Directions point away from the surface.
//
//     BsdfSample sample_bsdf(const Shading& shading, Row random) const;   picks a direction, by random.x, y and z
//     BsdfEval eval_bsdf(const Shading& shading, Vec3 direction) const;
//
// Parameters that `Shading` lacks are the BSDF's own fields, which come first in it. Python fills them by name. One
// that may be a texture has a `const Texture* NAME_map` beside it, and is read by `look_up(NAME_map, *shading.surface,
// NAME)`.
#pragma once
#include "../math/sampling.cuh"
#include "texture.cuh"

// A material at one point, with its textures looked up.
struct Shading {
    int bsdf;                // its place in bsdfs.cuh
    Vec3 normal, to_viewer;  // on the same side
    Vec3 albedo;
    float roughness, metallic, transmission;
    float ior;  // of the far side, over that of the viewer's
    int front, thin;
    Row prepared;           // what its `prepare` keeps
    const u64* parameters;  // its own fields
    const Surface* surface;
};

DEVICE bool is_thin(const Shading& shading) { return has(THIN) && shading.thin; }

struct BsdfSample {
    Vec3 direction;
    Vec3 weight;  // BSDF x cosine / pdf; zero if the ray is absorbed
    float pdf;    // per solid angle; 0 for a delta lobe, which no light sample can find
};

struct BsdfEval {
    Vec3 value;  // BSDF x cosine
    float pdf;   // with which `sample_bsdf` picks that direction
};

// How a surface scatters, as far as integrator/caustics.cuh needs to know.
enum Finish {
    ROUGH,
    MATTE,     // it scatters to all sides
    POLISHED,  // specular lobes over a matte one
    SPECULAR,  // all of its lobes are delta lobes, or nearly
};

// A POLISHED or SPECULAR BSDF, as if its specular lobes were delta lobes.
struct SpecularLobes {
    Vec3 reflectance, matte, transmittance;
    Vec3 refracted;  // the direction
    float eta;       // the index of refraction there, over the viewer's
};

// A BSDF may state any of these otherwise.
struct Bsdf {
    static constexpr bool PLAIN =
        false;  // it has no fields of its own, and needs none of `Shading` after the roughness

    DEVICE void prepare(Shading&) const {}                         // looks up what both sampling and evaluating need
    DEVICE bool is_delta(const Shading&) const { return false; }   // a perfect mirror or glass
    DEVICE bool transmits(const Shading&) const { return false; }  // light from behind the surface counts
    DEVICE Finish finish(const Shading&) const { return ROUGH; }
    DEVICE SpecularLobes specular_lobes(const Shading&) const { return {}; }
};
