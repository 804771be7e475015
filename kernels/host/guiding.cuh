// A loop over portals would keep the compiler from vectorising a step. So they are looked at beforehand, by a lane's
// worth of paths at once.
#pragma once
#include "../integrator/guiding.cuh"
#include "columns.cuh"

#ifndef __CUDACC__

// For each path, the BSDF's ray and the one that is aimed at a portal.
struct alignas(4 * LANES) Candidates {
    Columns<BsdfSample> own;
    Columns<Sighting<float>> seen;
    Vec3Column points, normals, directions;

    DEVICE void put(long i, const Interaction& at, const BsdfSample& sample) {
        own.put(i, sample), directions.put(i, sample.direction);
        points.put(i, at.surface.point), normals.put(i, sighting_normal(at));
    }

    template <class Draws> STEP void sight(const Portals& portals, const Draws& draws, int count) {
        for (int first = 0; first < count; first += LANES) {
            const Sighting<Floats> found = ::sight(portals, points.lanes(first), normals.lanes(first),
                                                   directions.lanes(first), draws.lanes(first));
            UNROLLED for (int k = 0; k < sizeof found / sizeof(Floats); ++k)
                store(seen.words[k] + first, reinterpret_cast<const Floats*>(&found)[k]);
        }
    }
};

// In the direction of each path's light sample.
struct alignas(4 * LANES) PortalPdfs {
    Column<float> pdfs;

    DEVICE PortalPdfs(const Portals& portals, const Columns<Surface>& surfaces, const Columns<LightSample>& samples,
                      int count) {
        if (!has(PORTALS)) return;
        Vec3Column points, directions;
        vectorized(count, [&](long i) INLINED {
            points.put(i, surfaces[i].point), directions.put(i, samples[i].towards.direction);
        });
        for (int first = 0; first < count; first += LANES)
            store(pdfs + first, portals_pdf(portals, points.lanes(first), directions.lanes(first)));
    }

    DEVICE float operator[](long i) const { return has(PORTALS) ? pdfs[i] : 0; }
};

#endif
