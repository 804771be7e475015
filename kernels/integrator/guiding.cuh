// Finds light that comes through a window. At each bounce there are two candidates for the scattered ray: the BSDF's,
// and one aimed at a portal. Each has its MIS weight, and one is traced, chosen by the light that it is likely to
// bring. It is a scattered ray like any other, so it passes panes and finds whatever lies outside. A poor portal adds
// no bias.
#pragma once
#include "state.cuh"

constexpr float OWN_SPREAD = 1.25f;  // the light along the BSDF's ray is less sure, so it is worth more samples
constexpr float MOST_AIMED = 0.8f;   // or the weights of several rays that were not would multiply up into fireflies

DEVICE bool has_portals(const View& view) { return has(PORTALS) && view.portals; }

// What stands for the pdf of a scattered ray, where it is weighed against a light sample.
DEVICE float scatter_pdf(const View& view, const Surface& surface, Vec3 direction, float bsdf_pdf) {
    return has_portals(view) ? bsdf_pdf + eval_portals(*view.portals, surface.point, direction).pdf : bsdf_pdf;
}

// Chooses by `random.w`, and stretches what is left of that back to [0, 1). Updates the path's `promise`.
DEVICE BsdfSample guide(const Portals& portals, const Interaction& at, BsdfSample own, float& promise, Row& random) {
    promise = max(0.5f * promise, 1.f);  // a bright place has bright surroundings
    const Vec3 point = at.surface.point, normal = transmits(at.shading) ? Vec3{} : at.shading.normal;
    const PortalSample aim = sample_portals(portals, point, normal, random.x, random.y, random.z);
    if (aim.pmf == 0) return own;

    const float aimed_promise = max(promise, aim.own.radiance);
    if (own.pdf > 0) {
        const PortalEval ahead = eval_portals(portals, point, own.direction);
        own.weight *= own.pdf / (own.pdf + ahead.pdf), own.pdf += ahead.pdf;
        promise = max(promise, ahead.radiance);
    }

    Surface unlifted = at.surface;  // as only shadow rays are lifted
    unlifted.lift = 0;
    const BsdfEval bsdf = eval_bsdf(at.shading, unlifted, aim.direction);
    const float all = portals.count > 1 ? eval_portals(portals, point, aim.direction).pdf : 0;
    const float pdf = bsdf.pdf + max(all, aim.own.pdf);  // rounding may put a point on a portal's edge outside it
    const Vec3 weight = bsdf.value / (pdf * aim.pmf);
    const float aimed_light = luminance(weight) * aim.own.radiance;
    if (!(aimed_light > 0)) return own;

    const float of_aimed = aimed_light / (aimed_light / MOST_AIMED + luminance(own.weight) * promise * OWN_SPREAD);
    const bool is_aimed = random.w < of_aimed;
    const float scale = 1 / (is_aimed ? of_aimed : 1 - of_aimed);
    random.w = min((is_aimed ? random.w : random.w - of_aimed) * scale, BELOW_ONE);
    if (!is_aimed) return {own.direction, own.weight * scale, own.pdf};
    promise = aimed_promise;
    return {aim.direction, weight * scale, pdf};
}
