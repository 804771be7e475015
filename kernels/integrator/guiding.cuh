// Finds light that comes through a window. At each bounce there are two candidates for the scattered ray: the BSDF's,
// and one aimed at a portal. Each has its MIS weight, and one is traced, chosen by the light that it is likely to
// bring. It is a scattered ray like any other, so it passes panes and finds whatever lies outside. A poor portal adds
// no bias.
#pragma once
#include "state.cuh"

constexpr float OWN_SPREAD = 1.25f;  // the light along the BSDF's ray is less sure, so it is worth more samples
constexpr float MOST_AIMED = 0.8f;   // or the weights of several rays that were not would multiply up into fireflies

// As `sight` takes it.
DEVICE Vec3 sighting_normal(const Interaction& at) { return at.shading.normal * (transmits(at.shading) ? 0.f : 1.f); }

// Chooses by `random`, and stretches what is left of that back to [0, 1). Updates the path's `promise`.
// The sample's pdf is the sum of the BSDF's and the portals', by which light samples are weighed too.
DEVICE BsdfSample guide(const Interaction& at, const BsdfSample& own, const Sighting<float>& seen, float& promise,
                        float& random) {
    const bool is_free = !is_delta(at.shading);
    const float ambient = max((is_free ? 0.5f : 1) * promise, 1.f);  // a bright place has bright surroundings
    const float own_pdf = own.pdf > 0 ? own.pdf + seen.ahead.pdf : 0, own_share = own.pdf > 0 ? own.pdf / own_pdf : 1;
    const float own_radiance = max(ambient, seen.ahead.radiance);

    Surface unlifted = at.surface;  // as only shadow rays are lifted
    unlifted.lift = 0;
    const BsdfEval bsdf = eval_bsdf(at.shading, unlifted, seen.direction);
    const float aimed_pdf = bsdf.pdf + seen.aimed.pdf, aimed_share = 1 / (aimed_pdf * seen.pmf);

    const float aimed_light = luminance(bsdf.value) * aimed_share * seen.aimed.radiance;
    const float own_light = luminance(own.weight) * own_share * own_radiance;
    const bool may_aim = is_free & (seen.pmf > 0) & (aimed_light > 0);
    const float of_aimed = may_aim ? aimed_light / (aimed_light * (1 / MOST_AIMED) + own_light * OWN_SPREAD) : 0;
    const bool is_aimed = random < of_aimed;
    const float scale = 1 / (is_aimed ? of_aimed : 1 - of_aimed);
    random = min((is_aimed ? random : random - of_aimed) * scale, BELOW_ONE);

    BsdfSample chosen = {own.direction, own.weight * (own_share * scale), own_pdf};
    promise = own_radiance;
    if (is_aimed) {
        chosen.direction = seen.direction, chosen.weight = bsdf.value * (aimed_share * scale), chosen.pdf = aimed_pdf;
        promise = max(ambient, seen.aimed.radiance);
    }
    return chosen;
}

// The same for one path at a time. The host sights the portals for a lane's worth: see host/guiding.cuh.
DEVICE BsdfSample guide(const View& view, PathState& path, const Interaction& at, const BsdfSample& own, Row& random) {
    if (!has(PORTALS) || !view.portals.count) return own;
    const Sighting<float> seen = sight(view.portals, at.surface.point, sighting_normal(at), own.direction, random);
    return guide(at, own, seen, path.promise, random.w);
}
