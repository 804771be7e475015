// A wave's rays in search of their nearest hits. They are stored by coordinate, to be read one ray at a time or a
// lane's worth at once.
#pragma once
#include "stack.cuh"

#ifndef __CUDACC__

struct alignas(4 * LANES) RayBatch {
    Vec3Column origins, directions;
    Column<float> times;
    Column<int> skipped, skipped_instances;
    Column<float> distances;  // to the nearest hit so far, or to where the search ends
    Column<int> primitives, instances;
    Column<float> tmins;                // hits up to here are passed over, as the ray has gone through them
    Column<float> blocked;              // any hit before this ends the search, as it does for a shadow ray
    Column<float> runners_up, margins;  // see accel/coplanar.cuh
    Entry* stacks;                      // room for STACKS_PER_RAY each
    int size = 0;
    float tie_band = 0;
    bool coherent = false;  // neighbours may well run side by side

    DEVICE Ray ray(long i) const {
        return {origins[i], directions[i], has(MOTION) ? times[i] : 0, skipped[i],
                HAS_INSTANCES ? skipped_instances[i] : NOTHING};
    }
    DEVICE Hit hit(long i) const {
        return {distances[i], primitives[i], HAS_INSTANCES ? instances[i] : NOTHING, has(COPLANAR) ? margins[i] : 0};
    }

    // How far to search, given the distance to a hit.
    template <class T> DEVICE T reach(T distance) const {
        return has(COPLANAR) ? distance + distance * tie_band : distance;
    }

    DEVICE void put(long i, const Hit& hit) {
        distances[i] = hit.distance, primitives[i] = hit.primitive;
        if (HAS_INSTANCES) instances[i] = hit.instance;
        if (has(COPLANAR)) margins[i] = hit.margin;
    }

    DEVICE void put(long i, const Ray& ray) {
        origins.put(i, ray.origin), directions.put(i, ray.direction), skipped[i] = ray.skipped;
        if (has(MOTION)) times[i] = ray.time;
        if (HAS_INSTANCES) skipped_instances[i] = ray.skipped_instance;
    }

    DEVICE void put(long i, Interval interval) {
        distances[i] = interval.tmax, blocked[i] = interval.blocked;
        if (HAS_TMIN) tmins[i] = interval.tmin;
    }

    DEVICE Interval interval(long i) const { return {HAS_TMIN ? tmins[i] : 0, blocked[i], distances[i]}; }

    // Makes it so many rays, with searches that have no bounds.
    DEVICE void reset(int count, Entry* room) {
        size = count, stacks = room;
        for (int first = 0; first < count; first += LANES) {
            store(distances + first, spread(FAR)), store(primitives + first, spread_int(NOTHING));
            store(blocked + first, Floats{});
            if (HAS_INSTANCES) store(instances + first, spread_int(NOTHING));
            if (HAS_TMIN) store(tmins + first, Floats{});
            if (has(COPLANAR)) store(runners_up + first, spread(FAR)), store(margins + first, Floats{});
        }
    }

    // Calls `visit(column, other's)` for those of the rays themselves.
    template <class Visit> DEVICE void for_each_column(const RayBatch& other, Visit visit) {
        origins.for_each_column(other.origins, visit), directions.for_each_column(other.directions, visit);
        visit(skipped, other.skipped);
        if (has(MOTION)) visit(times, other.times);
        if (HAS_INSTANCES) visit(skipped_instances, other.skipped_instances);
    }

    // Keeps a hit if it is the nearest so far.
    template <class Kind> DEVICE void offer(Kind, int i, float t, int primitive, int instance) {
        if (has(COPLANAR) && IS_FLAT<Kind> && !is_on(hit(i), primitive, instance))
            runners_up[i] = min(runners_up[i], max(t, distances[i]));
        const int nearer = -(t < distances[i]);  // all bits or none, since a branch here would often be guessed wrong
        distances[i] = min(t, distances[i]);
        primitives[i] ^= (primitives[i] ^ primitive) & nearer;
        if (HAS_INSTANCES) instances[i] ^= (instances[i] ^ instance) & nearer;
    }

    DEVICE Ints has_hit(int first) const { return load<Ints>(primitives + first) != NOTHING; }
    DEVICE Set with_hit() const {
        return where(size, [&](int first) INLINED { return has_hit(first); });
    }

    // Those that have no hit near enough to end their search.
    DEVICE Ints goes_on(int first) const { return load<Floats>(distances + first) >= load<Floats>(blocked + first); }
};

constexpr int PACKET = 64;

// Some of the PACKET rays from `first` on.
struct Packet {
    int first;
    u64 members;

    static DEVICE Packet at(const RayBatch& rays, int first) {
        return {first, ~0ull >> max(first + PACKET - rays.size, 0)};
    }

    // Calls `visit(first, mask)` for each lane's worth that has members.
    template <class Visit> DEVICE void for_lanes(Visit visit) const {
        for (int offset = 0; offset < PACKET; offset += LANES)
            if (const u32 mask = members >> offset & first_lanes(LANES)) visit(first + offset, mask);
    }

    template <class Wanted> DEVICE Packet where(Wanted wanted) const {
        u64 found = 0;
        UNROLLED for (int offset = 0; offset < PACKET; offset += LANES)
            found |= u64(mask_of(wanted(first + offset))) << offset;
        return {first, found & members};
    }

    DEVICE Packet going_on(const RayBatch& rays) const {
        return where([&](int at) INLINED { return rays.goes_on(at); });
    }
};

#endif
