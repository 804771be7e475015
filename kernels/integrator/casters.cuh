// Smooths caustics: a matte surface sends more of its scattered rays towards the specular objects that cast them. Their
// bounding spheres are mixed with the BSDF as one pdf, which adds no bias.
#pragma once
#include "state.cuh"

// The cone in which a surface sees one of them, and the probability that it has before they share out their half.
struct CasterCone {
    Vec3 axis;
    float height, weight;
};

DEVICE CasterCone cone_of(Row caster, const Interaction& at) {
    const Vec3 offset = xyz(caster) - at.surface.point, axis = normalize_or(offset, at.shading.normal);
    const float height = cap_height(caster.w, offset);
    const float cosine = transmits(at.shading) ? 0.25f : max(dot(axis, at.shading.normal), 0.f);
    return {axis, height, 1.5f * sqrtf(2 * height * cosine)};  // the root of the BSDF's own probability
}

// Only a path's first such bounce is guided, as the weights of more would multiply up into fireflies.
DEVICE bool is_guided(const World& world, const View& view, const PathState& path, const Shading& shading) {
    if (!has(CAUSTICS) || !world.caster_count || !view.light_sampling || !view.blur_caustics) return false;
    return path.caustic.chain == NO_CHAIN && (finish_of(shading) == MATTE || finish_of(shading) == POLISHED);
}

STEP BsdfSample sample_guided(const World& world, const Interaction& at, Row random) {
    float total = 0;
    ROLLED for (int i = 0; i < world.caster_count; ++i)
        total += cone_of(world.casters[i], at).weight;
    const float guided = min(total, 0.5f), scale = total > 0 ? guided / total : 0;

    Vec3 direction = at.shading.normal;
    if (random.z >= guided) {
        random.z = min((random.z - guided) / (1 - guided), BELOW_ONE);
        const BsdfSample own = sample_bsdf(at.shading, at.surface, random);
        if (!(own.pdf > 0) || guided == 0) return own;
        direction = own.direction;
    } else {
        CasterCone cone = {};
        ROLLED for (int i = 0; i < world.caster_count && random.z >= 0; ++i)
            if (const CasterCone next = cone_of(world.casters[i], at); next.weight > 0)
                cone = next, random.z -= next.weight * scale;
        direction = from_local(frame_around(cone.axis), in_cap(cone.height, random.x, random.y));
    }

    const BsdfEval bsdf = eval_bsdf(at.shading, at.surface, direction);
    float pdf = (1 - guided) * bsdf.pdf;
    ROLLED for (int i = 0; i < world.caster_count; ++i)
        if (const CasterCone cone = cone_of(world.casters[i], at);
            cone.weight > 0 && squared_length(direction - cone.axis) <= 2 * cone.height)
            pdf += cone.weight * scale / (2 * PI * cone.height);
    return {direction, pdf > 0 ? bsdf.value / pdf : Vec3{},
            bsdf.pdf};  // MIS goes by the BSDF's pdf, as light samples do
}

DEVICE BsdfSample sample_scatter(const World& world, const View& view, const PathState& path, const Interaction& at,
                                 Row random) {
    return is_guided(world, view, path, at.shading) ? sample_guided(world, at, random)
                                                    : sample_bsdf(at.shading, at.surface, random);
}
