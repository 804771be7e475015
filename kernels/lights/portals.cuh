// Portals: rectangles from whose direction far more light comes than from elsewhere, such as a window or a patch of
// sunlight. They are no surfaces, and only say where to look. gpurt/guiding/ finds them.
// `T` is `float`, or on the host also `Floats`.
#pragma once
#include "../math/vec3.cuh"
#include "../scene/features.cuh"

constexpr int PORTAL_BINS = 6;
constexpr int PORTAL_RADIANCES = 37;  // the bins squared, and one

// A window in a thick wall has two mouths, and reveals between them.
struct alignas(16) Portal {
    Row axes[3];  // a point's coordinates: along its two sides, and from its inner mouth towards the room
    Row size;     // half of each side, the depth between its mouths, and the least height from which it is sampled
    // What is expected along a ray, over the mean of those that meet no portal: by the first two coordinates of its
    // direction if it passes both mouths, and last if it meets a reveal.
    float radiances[PORTAL_RADIANCES];
    float padding[3];
};

struct Portals {
    const Portal* each;
    int count;
};

// A portal as a point sees it.
template <class T> struct PortalView {
    Frame axes;
    Row size;
    const float* radiances;
    Vector<T> point;  // on those axes, from the centre of the nearer mouth that it faces
    T beyond;         // from there to the outer mouth

    DEVICE PortalView(const Portal& portal, Vector<T> from) : size(portal.size), radiances(portal.radiances) {
        const Row x = portal.axes[0], y = portal.axes[1], z = portal.axes[2];
        axes = {xyz(x), xyz(y), xyz(z)};
        point = to_local(axes, from) + Vec3{x.w, y.w, z.w};
        beyond = point.z > size.w ? splat<T>(size.z) : T{};
        point.z += size.z - beyond;
    }

    DEVICE auto is_in_front() const { return point.z > size.w; }

    // Per solid angle, if that mouth is sampled evenly by area.
    DEVICE T pdf(T distance) const { return distance * square(distance) / (4 * size.x * size.y * point.z); }

    // Whether a direction on its axes passes through the mouth that lies so far below the point.
    DEVICE auto passes(Vector<T> along, T height) const {
        return (absolute(along.x * height - point.x * along.z) < -along.z * size.x) &
               (absolute(along.y * height - point.y * along.z) < -along.z * size.y);
    }

    DEVICE T radiance(Vector<T> along) const {
        const auto bin = [](T cosine) INLINED { return to_int((cosine + 1) * (0.499f * PORTAL_BINS)); };
        const auto clear = bin(along.x) * PORTAL_BINS + bin(along.y), last = 0 * clear + PORTAL_RADIANCES - 1;
        // Clamped, since a host's unused lanes may hold anything.
        return numbers_at(radiances, passes(along, point.z + beyond) ? max(min(clear, last), 0 * clear) : last);
    }
};

// The sum of the pdfs of the portals in a direction, and their greatest radiance; 0 if there are none.
template <class T> struct PortalEval {
    T pdf, radiance;

    DEVICE void add(const PortalView<T>& portal, Vector<T> direction) {
        const Vector<T> along = to_local(portal.axes, direction);
        const auto is_met = portal.is_in_front() & portal.passes(along, portal.point.z);
        if (!mask_of(is_met)) return;
        pdf += is_met ? portal.pdf(portal.point.z / -along.z) : T{};
        radiance = max(radiance, is_met ? portal.radiance(along) : T{});
    }
};

template <class T> DEVICE T portals_pdf(const Portals& portals, Vector<T> from, Vector<T> direction) {
    PortalEval<T> found = {};
    ROLLED for (int i = 0; has(PORTALS) && i < portals.count; ++i)
        found.add({portals.each[i], from}, direction);
    return found.pdf;
}

// What the portals hold for one bounce.
template <class T> struct Sighting {
    Vector<T> direction;  // of a ray aimed at one of them
    T pmf;                // of choosing that one; 0 if none is in sight
    PortalEval<T> aimed;  // the radiance is that one's
    PortalEval<T> ahead;  // along another ray
};

// Takes the point (random.x, random.y) of every portal, and by random.z chooses one of those points in proportion to
// the light that a matte surface would get from it. A `normal` of zero takes light from all sides.
template <class T> DEVICE Sighting<T> sight(const Portals& portals, Vector<T> from, Vector<T> normal, Vector<T> other,
                                            const RowOf<T>& random) {
    const T least_cosine = squared_length(normal) > 0 ? splat<T>(1e-3f) : splat<T>(0.25f);
    Sighting<T> found = {};
    T total = {}, choice = random.z;
    ROLLED for (int i = 0; i < portals.count; ++i) {
        const PortalView<T> portal(portals.each[i], from);
        if (!mask_of(portal.is_in_front())) continue;
        found.ahead.add(portal, other);

        const Vector<T> offset =
            vec(portal.size.x * (2 * random.x - 1), portal.size.y * (2 * random.y - 1), T{}) - portal.point;
        const T nearness = inverse_sqrt(squared_length(offset)), pdf = portal.pdf(squared_length(offset) * nearness);
        const Vector<T> along = offset * nearness;
        const Vector<T> direction = portal.axes.x * along.x + portal.axes.y * along.y + portal.axes.z * along.z;
        const T cosine = max(dot(direction, normal), least_cosine), radiance = portal.radiance(along);
        const T weight = portal.is_in_front() ? radiance * cosine / (PI * pdf + cosine) : T{};

        // A reservoir of one.
        const T before = total, target = choice * (total += weight);
        const auto is_taken = (weight > 0) & (target >= before);
        const T stretched = (is_taken ? target - before : target) / (is_taken ? weight : before);
        choice = weight > 0 ? min(stretched, splat<T>(BELOW_ONE)) : choice;
        const auto take = [&](T& kept, T value) INLINED { kept = is_taken ? value : kept; };
        take(found.direction.x, direction.x), take(found.direction.y, direction.y),
            take(found.direction.z, direction.z);
        take(found.pmf, weight), take(found.aimed.pdf, pdf), take(found.aimed.radiance, radiance);
    }
    found.pmf = total > 0 ? found.pmf / total : T{};
    // Rounding may put a point on a portal's edge outside it.
    if (portals.count > 1) found.aimed.pdf = max(found.aimed.pdf, portals_pdf(portals, from, found.direction));
    return found;
}
