// Portals: rectangles from whose direction far more light comes than from elsewhere, such as a window or a patch of
// sunlight. They are no surfaces, and only say where to look. gpurt/guiding/ finds them.
#pragma once
#include "../math/vec3.cuh"

constexpr int MOST_PORTALS = 16;
constexpr int PORTAL_BINS = 6;

// By coordinate, so that the host tests a lane's worth at once. The places beyond `count` are zeros.
// A radiance is what is expected along a ray, over the mean of those that meet no portal.
struct Portals {
    float centers[3][MOST_PORTALS];
    float axes[3][3][MOST_PORTALS];  // along its two sides, and towards where its light goes
    float reaches[2][MOST_PORTALS];  // half of each side
    float depths[MOST_PORTALS];      // of a window in a thick wall, from its inner mouth to its outer
    float reveals[MOST_PORTALS];     // the radiance of the sides between those
    float radiances[MOST_PORTALS][PORTAL_BINS][PORTAL_BINS];  // through both, by a direction's first two coordinates
    int count;
};

struct PortalEval {
    float pdf;  // per solid angle, if a portal is sampled evenly by area
    float radiance;
};

// A lane's worth of portals, as a point sees them.
struct PortalView {
    const Portals& portals;
    int first;
    FrameOf<Floats> axes;
    Vec3s point;    // on those axes, from the centre of the nearer mouth that it faces
    Floats beyond;  // from there to the outer mouth
    Floats reach_x, reach_y;
    Floats volume;  // the area times the point's height; 0 from behind

    DEVICE PortalView(const Portals& portals, int first, Vec3 from) : portals(portals), first(first) {
        const auto lanes = [&](const float* numbers) INLINED { return load<Floats>(numbers + first); };
        const auto vectors = [&](const float (*by_axis)[MOST_PORTALS])
                                 INLINED { return vec(lanes(by_axis[0]), lanes(by_axis[1]), lanes(by_axis[2])); };
        axes = {vectors(portals.axes[0]), vectors(portals.axes[1]), vectors(portals.axes[2])};
        point = local(from - vectors(portals.centers));
        reach_x = lanes(portals.reaches[0]), reach_y = lanes(portals.reaches[1]);
        const Floats lowest = 1e-3f * (reach_x + reach_y), depth = lanes(portals.depths);
        beyond = point.z > lowest ? depth : Floats{};
        point.z += depth - beyond;
        volume = point.z > lowest ? 4 * reach_x * reach_y * point.z : Floats{};
    }

    template <class T> DEVICE Vec3s local(Vector<T> a) const {
        return {dot(a, axes.x), dot(a, axes.y), dot(a, axes.z)};
    }

    // The lanes in which a direction passes through the rectangle that lies so far below the point.
    DEVICE u32 passes(const Vec3s& along, Floats height) const {
        return mask_of((absolute(along.x * height - point.x * along.z) < -along.z * reach_x) &
                       (absolute(along.y * height - point.y * along.z) < -along.z * reach_y));
    }

    DEVICE float radiance(int lane, const Vec3s& along, u32 clear) const {
        const auto bin = [&](Floats cosine)
                             INLINED { return int((lane_of(cosine, lane) + 1) * (0.499f * PORTAL_BINS)); };
        return *(clear >> lane & 1 ? &portals.radiances[first + lane][bin(along.x)][bin(along.y)]
                                   : &portals.reveals[first + lane]);
    }
};

DEVICE int first_lane(u32 mask) { return LANES > 1 ? lowest_bit(mask) : 0; }

// The sum of the pdfs of the portals in a direction, and the greatest radiance; 0 if there are none.
DEVICE PortalEval eval_portals(const Portals& portals, Vec3 from, Vec3 direction) {
    PortalEval found = {};
    ROLLED for (int first = 0; first < portals.count; first += LANES) {
        const PortalView seen(portals, first, from);
        const Vec3s along = seen.local(direction);
        for (u32 met = seen.passes(along, seen.point.z) & mask_of(seen.volume > 0); met; met &= met - 1) {
            const int lane = first_lane(met);
            const float distance = lane_of(seen.point.z, lane) / -lane_of(along.z, lane);
            found.pdf += distance * square(distance) / lane_of(seen.volume, lane);
            found.radiance =
                max(found.radiance, seen.radiance(lane, along, seen.passes(along, seen.point.z + seen.beyond)));
        }
    }
    return found;
}

struct PortalSample {
    Vec3 direction;
    PortalEval own;  // as if its portal were the only one
    float pmf;       // of choosing that portal; 0 if none is in sight
};

// Takes the point (u, v) of every portal, and chooses one of those by the light that a matte surface would get from it.
// A `normal` of zero takes light from all sides.
DEVICE PortalSample sample_portals(const Portals& portals, Vec3 from, Vec3 normal, float u, float v, float choice) {
    const float least_cosine = squared_length(normal) > 0 ? 1e-3f : 0.25f;
    PortalSample sample = {normal, {1, 1}, 0};
    float total = 0, chosen = 0;
    ROLLED for (int first = 0; first < portals.count; first += LANES) {
        const PortalView seen(portals, first, from);
        const Vec3s offset = vec(seen.reach_x * (2 * u - 1), seen.reach_y * (2 * v - 1), Floats{}) - seen.point;
        const Floats squared = squared_length(offset), per_length = inverse_sqrt(squared);
        const Vec3s along = offset * per_length;
        const Vec3s direction = seen.axes.x * along.x + seen.axes.y * along.y + seen.axes.z * along.z;
        const Floats pdf = square(squared) * per_length / seen.volume,
                     cosine = max(dot(direction, normal), spread(least_cosine));
        const Floats share = cosine / (PI * pdf + cosine);
        const u32 clear = seen.passes(along, seen.point.z + seen.beyond);
        for (u32 left = mask_of(seen.volume > 0); left; left &= left - 1) {  // a reservoir of one
            const int lane = first_lane(left);
            const float radiance = seen.radiance(lane, along, clear), weight = radiance * lane_of(share, lane);
            const float before = total, target = choice * (total += weight);
            if (target < before) {
                choice = target / before;
                continue;
            }
            choice = min((target - before) / weight, BELOW_ONE), chosen = weight;
            sample.direction = vec(lane_of(direction.x, lane), lane_of(direction.y, lane), lane_of(direction.z, lane));
            sample.own = {lane_of(pdf, lane), radiance};
        }
    }
    if (total > 0) sample.pmf = chosen / total;
    return sample;
}
