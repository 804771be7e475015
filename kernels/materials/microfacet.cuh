// The GGX distribution of tiny mirrors (Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces").
// Directions here are local: z is the normal.
#pragma once
#include "bsdf.cuh"

struct Ggx {
    float alpha;

    DEVICE explicit Ggx(float roughness) : alpha(max(square(roughness), 1e-3f)) {}

    // Smith's Lambda, plus a half.
    DEVICE float smith_lambda(Vec3 direction) const {
        return 0.5f * sqrtf(1 + square(alpha) * (square(direction.x) + square(direction.y)) /
                                    max(square(direction.z), 1e-12f));
    }

    // Of the facets that the viewer sees, the fraction that `direction` sees too (Heitz 2014, height-correlated).
    DEVICE float unshadowed(Vec3 to_viewer, Vec3 direction) const {
        return (smith_lambda(to_viewer) + 0.5f) / (smith_lambda(to_viewer) + smith_lambda(direction));
    }

    DEVICE float visible_pdf(Vec3 to_viewer, Vec3 facet) const {
        const float spread = (square(facet.x) + square(facet.y)) / square(alpha) + square(facet.z);
        return max(dot(to_viewer, facet), 0.f) /
               (PI * square(alpha * spread) * to_viewer.z * (smith_lambda(to_viewer) + 0.5f));
    }

    // Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
    DEVICE Vec3 visible_facet(Vec3 to_viewer, float u, float v) const {
        const Vec3 stretch = {alpha, alpha, 1}, view = normalize(to_viewer * stretch);
        return normalize_or((in_cap(1 + view.z, u, v) + view) * stretch, {0, 0, 1});
    }
};

DEVICE float schlick_weight(float cosine) { return square(square(1 - cosine)) * (1 - cosine); }

// The fraction of light that one bounce among the facets returns. For gloss, the rest is put back by scaling (Turquin
// 2019, "Practical multiple scattering compensation for microfacet models").
struct Energy {
    float head_on, grazing;  // a mirror's, weighted by 1 - schlick_weight and by schlick_weight
    float glass_front, glass_back;
};

constexpr int ENERGY_STEPS = 32;

// How much a rough surface returns after one bounce, by roughness and view angle. energy.cu fills it.
struct EnergyTable {
    Row entries[ENERGY_STEPS][ENERGY_STEPS];
};

// An `Energy`, as a row.
DEVICE Row single_bounce_energy(const EnergyTable& table, float roughness, float cosine) {
    const float x = sqrtf(min(cosine, 1.f)) * (ENERGY_STEPS - 1), y = roughness * (ENERGY_STEPS - 1);
    const int column = min(int(x), ENERGY_STEPS - 2), row = min(int(y), ENERGY_STEPS - 2);
    Row sum = {};
    UNROLLED for (int corner = 0; corner < 4; ++corner) {
        const int i = column + (corner & 1), j = row + (corner >> 1);
        const float weight = (1 - fabsf(x - i)) * (1 - fabsf(y - j));
        const Row entry = table.entries[j][i];
        sum = {sum.x + weight * entry.x, sum.y + weight * entry.y, sum.z + weight * entry.z, sum.w + weight * entry.w};
    }
    return sum;
}
