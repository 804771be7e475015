// glTF's metallic-roughness model: a blend of rough metal, rough glass, and a matte base under a rough clear coat.
// With a white albedo, each of the three returns all the light that it receives.
#pragma once
#include "dielectric.cuh"
#include "microfacet.cuh"

struct Principled : Bsdf {
    const EnergyTable* energy_table;

    DEVICE bool transmits(const Shading& shading) const { return has(TRANSMISSION) && shading.transmission > 0; }

    DEVICE void prepare(Shading& shading) const {
        const float cosine = max(dot(shading.to_viewer, shading.normal), 1e-4f);
        shading.prepared = single_bounce_energy(*energy_table, shading.roughness, cosine);
    }

    // The blend, as four lobes seen from one direction.
    struct Lobes {
        Frame frame;
        Vec3 to_viewer;
        Vec3 matte;             // albedo
        Vec3 head_on, grazing;  // the reflectance of metal and coat together
        float glass;
        Vec3 haze;                                                     // the albedo of a matte lobe on the far side
        float matte_probability, glass_probability, haze_probability;  // of being sampled; the gloss has the rest
    };

    DEVICE Lobes lobes_of(const Shading& shading) const {
        Lobes lobes;
        lobes.frame = frame_around(shading.normal);
        lobes.to_viewer = to_local(lobes.frame, shading.to_viewer);
        lobes.to_viewer.z = max(lobes.to_viewer.z, 1e-4f);
        const Energy energy = {shading.prepared.x, shading.prepared.y, shading.prepared.z, shading.prepared.w};
        const float lost = 1 / (energy.head_on + energy.grazing) - 1;
        const float glass = has(TRANSMISSION) ? (1 - shading.metallic) * shading.transmission : 0;
        const float coated = 1 - shading.metallic - glass;

        const float coat = square((shading.ior - 1) / (shading.ior + 1)), coat_gain = 1 + coat * lost;
        const Vec3 metal_gain = (shading.albedo * lost + 1.f) * shading.metallic;
        lobes.head_on = shading.albedo * metal_gain + coated * coat * coat_gain;
        lobes.grazing = metal_gain + coated * coat_gain;
        lobes.matte = shading.albedo * (coated * (1 - (coat * energy.head_on + energy.grazing) * coat_gain));

        // What rough glass does not return after one bounce leaves evenly, about as often through it as diffuse light
        // would. To scale the first bounce up instead would compound into fireflies inside the glass.
        const float solid = shading.front ? energy.glass_front : energy.glass_back;
        const float single = glass * (is_thin(shading) ? energy.head_on + energy.grazing : solid);
        const float through = (glass - single) * 0.92f * min(square(shading.ior), 1.f);
        lobes.glass = glass;
        lobes.matte += glass - single - through;
        lobes.haze = shading.albedo * through;

        const float gloss = largest(lobes.head_on * energy.head_on + lobes.grazing * energy.grazing);
        const float total = largest(lobes.matte) + single + through + gloss + 1e-9f;
        lobes.matte_probability = largest(lobes.matte) / total;
        lobes.glass_probability = single / total;
        lobes.haze_probability = through / total;
        return lobes;
    }

    static DEVICE BsdfEval eval_lobes(const Shading& shading, const Lobes& lobes, Vec3 direction) {
        const Ggx ggx(shading.roughness);
        const Vec3 to_viewer = lobes.to_viewer;
        const bool reflected = direction.z > 0, has_glass = has(TRANSMISSION) && lobes.glass > 0;
        if (!reflected && !has_glass) return {};
        // What a thin sheet transmits is the mirror image of a reflection.
        const bool mirrored = !reflected && is_thin(shading);
        if (mirrored) direction.z = -direction.z;
        Vec3 facet = normalize_or(to_viewer + direction * (reflected || mirrored ? 1 : shading.ior), {0, 0, 1});
        if (facet.z < 0) facet = -facet;
        const float cosine = dot(to_viewer, facet), cosine_out = dot(direction, facet);
        const float facets = ggx.visible_pdf(to_viewer, facet), unshadowed = ggx.unshadowed(to_viewer, direction);
        const float reflectance = has_glass ? refraction(shading, cosine).reflectance : 0;
        const float matte = fabsf(direction.z) / PI;
        const float glossy = facets / max(4 * cosine, 1e-9f);

        if (reflected) {
            const Vec3 color = mix(lobes.head_on, lobes.grazing, schlick_weight(cosine)) + lobes.glass * reflectance;
            const float glossy_probability =
                1 - lobes.matte_probability - lobes.haze_probability - lobes.glass_probability * (1 - reflectance);
            return {color * (glossy * unshadowed) + lobes.matte * matte,
                    glossy_probability * glossy + lobes.matte_probability * matte};
        }
        float refracted = mirrored ? (1 - reflectance) * glossy : 0;
        if (!mirrored && cosine > 0 && cosine_out < 0)
            refracted = (1 - reflectance) * facets * -cosine_out / square(cosine / shading.ior + cosine_out);
        return {shading.albedo * (lobes.glass * refracted * unshadowed) + lobes.haze * matte,
                lobes.glass_probability * refracted + lobes.haze_probability * matte};
    }

    DEVICE BsdfEval eval_bsdf(const Shading& shading, Vec3 direction) const {
        const Lobes lobes = lobes_of(shading);
        return eval_lobes(shading, lobes, to_local(lobes.frame, direction));
    }

    DEVICE BsdfSample sample_bsdf(const Shading& shading, Row random) const {
        const Lobes lobes = lobes_of(shading);
        Vec3 direction;
        int refracted = false;
        if (random.z >= 1 - lobes.matte_probability - lobes.haze_probability) {
            refracted = random.z < 1 - lobes.matte_probability;
            direction = cosine_weighted(random.x, random.y) * (refracted ? -1.f : 1.f);
        } else {
            const Vec3 facet = Ggx(shading.roughness).visible_facet(lobes.to_viewer, random.x, random.y);
            const Refraction through = refraction(shading, dot(lobes.to_viewer, facet));
            refracted = has(TRANSMISSION) && random.z < lobes.glass_probability * (1 - through.reflectance);
            const bool bends = refracted && !is_thin(shading);
            direction =
                bends ? refract(lobes.to_viewer, facet, shading.ior, through) : reflect(-lobes.to_viewer, facet);
            if (refracted && !bends) direction.z = -direction.z;
        }
        const BsdfEval bsdf = eval_lobes(shading, lobes, direction);
        if (refracted != (direction.z < 0) || !(bsdf.pdf > 0)) return {shading.normal};
        return {normalize(from_local(lobes.frame, direction)), bsdf.value / bsdf.pdf, bsdf.pdf};
    }

    DEVICE Finish finish(const Shading& shading) const {
        const float base = (1 - shading.metallic) * (1 - shading.transmission);
        const bool is_glass = (1 - shading.metallic) * shading.transmission > 0.9f;  // which frosting blurs less
        if (shading.roughness >= (is_glass ? 0.5f : 0.2f)) return base > 0.5f ? MATTE : ROUGH;
        return base * largest(shading.albedo) > 0.02f ? POLISHED : SPECULAR;
    }

    DEVICE SpecularLobes specular_lobes(const Shading& shading) const {
        const Lobes lobes = lobes_of(shading);
        const SpecularLobes glass = Dielectric{}.specular_lobes(shading);
        const Vec3 gloss = mix(lobes.head_on, lobes.grazing, schlick_weight(lobes.to_viewer.z));
        return {gloss + glass.reflectance * lobes.glass, lobes.matte, glass.transmittance * lobes.glass,
                glass.refracted, glass.eta};
    }
};
