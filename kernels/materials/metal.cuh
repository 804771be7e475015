// The book's metal: the mirror direction plus fuzz times a point in the unit ball. What points below the surface is
// lost.
#pragma once
#include "bsdf.cuh"

struct Metal : Bsdf {
    static constexpr bool PLAIN = true;

    DEVICE bool is_delta(const Shading& shading) const { return !has(FUZZ) || shading.roughness < 1e-3f; }

    DEVICE Finish finish(const Shading& shading) const { return shading.roughness < 0.1f ? SPECULAR : ROUGH; }
    DEVICE SpecularLobes specular_lobes(const Shading& shading) const { return {shading.albedo}; }

    // The pdf is the fraction of the ball that lies along the direction: (exit^3 - enter^3) / (4 pi fuzz^3), where a
    // ray from the surface enters and exits the ball at cosine -/+ half_chord.
    DEVICE BsdfEval eval_bsdf(const Shading& shading, Vec3 direction) const {
        const Vec3 mirror = reflect(-shading.to_viewer, shading.normal);
        const float fuzz = shading.roughness, cosine = dot(direction, mirror);
        if (is_delta(shading) || cosine <= 0 || dot(direction, shading.normal) <= 0) return {};
        const float half_chord = safe_sqrt(square(fuzz) - squared_length(cross(direction, mirror)));
        const float pdf = half_chord * (3 * square(cosine) + square(half_chord)) / (2 * PI * fuzz * fuzz * fuzz);
        return {shading.albedo * pdf, pdf};
    }

    DEVICE BsdfSample sample_bsdf(const Shading& shading, Row random) const {
        Vec3 direction = reflect(-shading.to_viewer, shading.normal);
        if (!has(FUZZ) || shading.roughness == 0) return {renormalize(direction), shading.albedo};
        direction += in_ball(random.x, random.y, random.z) * shading.roughness;
        direction = normalize_or(direction, shading.normal);
        if (dot(direction, shading.normal) <= 0) return {direction};
        return {direction, shading.albedo, needs_pdfs() ? eval_bsdf(shading, direction).pdf : 0};
    }
};
