// Where a wave's rays are in a tree. Those at nodes are listed together, as are those at leaves.
#pragma once
#include "ray_batch.cuh"

#ifndef __CUDACC__

// What stays the same along a ray's way, in one cache line. `T` is `float`, or `Floats` for several rays.
template <class T> struct alignas(64) RayRecord {
    Slabs<T> slabs;
    Vector<T> origin, direction;
    T tmin;
};

// A ray at a node or a leaf.
struct Stop {
    int ray, place;
};

// A list of those, by field.
struct Stops {
    int size = 0;
    Column<int> rays, places;

    DEVICE Stop operator[](int at) const { return {rays[at], places[at]}; }
    DEVICE void add(Stop stop, bool wanted = true) { rays[size] = stop.ray, places[size] = stop.place, size += wanted; }
    DEVICE void add_lanes(Ints ray, Ints place, u32 mask) {
        store(rays + size, compressed(ray, mask)), store(places + size, compressed(place, mask));
        size += __builtin_popcount(mask);
    }

    // Adds those of another list whose places are `wanted`.
    template <class Wanted> DEVICE void add_from(const Stops& other, Wanted wanted) {
        for (int at = 0; at < other.size; at += LANES) {
            const Ints place = load<Ints>(other.places + at);
            add_lanes(load<Ints>(other.rays + at), place, mask_of(wanted(place)) & first_lanes(other.size - at));
        }
    }

    // Fills up the last team.
    DEVICE void pad() { rays[size] = rays[max(size - 1, 0)], places[size] = places[max(size - 1, 0)]; }
};

// The stops that share a vector, each in a SPAN of its own.
struct Team {
    Stop members[SPANS];

    DEVICE Team(const Stops& stops, long at) {
        UNROLLED for (int span = 0; span < SPANS; ++span)
            members[span] = stops[at + span];
    }

    template <class T, class ValueOf> DEVICE T spread(ValueOf value_of) const {
        return spread_spans<T>([&](int span) INLINED { return value_of(members[span]); });
    }
    template <class T, class At> DEVICE T load(At address_of) const {
        return load_spans<T>([&](int span) INLINED { return address_of(members[span]); });
    }
    DEVICE Floats operator()(const float* column) const {
        return spread<Floats>([&](Stop stop) INLINED { return column[stop.ray]; });
    }
    DEVICE RayRecord<Floats> operator()(const RayRecord<float>* records) const {
        RayRecord<Floats> wide;
        UNROLLED for (int word = 0; word < 16; ++word)
            reinterpret_cast<Floats*>(&wide)[word] = spread_word(
                [&](int span) INLINED { return reinterpret_cast<const float*>(records + members[span].ray); }, word);
        return wide;
    }
};

#endif
