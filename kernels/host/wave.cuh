// Everything in host/ serves the `cpu` back end alone, and a GPU build skips it.
//
// A GPU thread follows one path, and the hardware hides its waits behind other threads. A host thread must hide its
// own, so it takes a wave of paths through each step together: a long loop of independent work, with few branches,
// runs several times faster than one path's long chain.
#pragma once
#include "../math/vec3.cuh"

#ifndef __CUDACC__

constexpr int WAVE = 512;

// One number for each of a wave's paths. The spare lanes take what a vector spills over the end.
template <class T> using Column = T[WAVE + LANES];

struct Vec3Column {
    Column<float> x, y, z;

    DEVICE Vec3 operator[](long i) const { return {x[i], y[i], z[i]}; }
    DEVICE Vec3s lanes(int first) const {
        return {load<Floats>(x + first), load<Floats>(y + first), load<Floats>(z + first)};
    }
    DEVICE void put(long i, Vec3 a) { x[i] = a.x, y[i] = a.y, z[i] = a.z; }
    DEVICE void put(int first, Vec3s a) { store(x + first, a.x), store(y + first, a.y), store(z + first, a.z); }
    template <class Visit> DEVICE void for_each_column(const Vec3Column& other, Visit visit) {
        visit(x, other.x), visit(y, other.y), visit(z, other.z);
    }
};

// A mask of the first lanes: none, some or all.
DEVICE u32 first_lanes(int count) { return (1u << min(max(count, 0), LANES)) - 1; }

// The lanes whose flags are set.
DEVICE Ints lanes_of(const int* flags, int first) { return load<Ints>(flags + first) != 0; }

// Copies the lanes in a mask from one column to the end of another, which may be the same.
struct Append {
    int first, end;
    u32 mask;

    DEVICE void operator()(void* to, const void* from) const {
        store(static_cast<int*>(to) + end, compressed(load<Ints>(static_cast<const int*>(from) + first), mask));
    }
    DEVICE int new_end() const { return end + __builtin_popcount(mask); }
};

// For where a choice of lanes is asked for.
constexpr auto all_lanes = [](auto) INLINED { return spread_int(-1); };

// A list that is filled without branches.
template <int ROOM> struct ListOf {
    int size = 0;
    int members[ROOM + LANES];

    DEVICE void add(int member, bool wanted = true) { members[size] = member, size += wanted; }
    DEVICE void add_lanes(int first, u32 mask) {
        store(members + size, compressed(first + lane_numbers(), mask));
        size += __builtin_popcount(mask);
    }

    DEVICE explicit operator bool() const { return size; }
    DEVICE const int* begin() const { return members; }
    DEVICE const int* end() const { return members + size; }

    // Keeps those for which `wanted(member)`.
    template <class Wanted> DEVICE void filter(Wanted wanted) {
        int kept = 0;
        for (int member : *this) members[kept] = member, kept += bool(wanted(member));
        size = kept;
    }
};

// Some of a wave's paths: `for (int i : set)`.
using Set = ListOf<WAVE>;

// Those of the first `count` that are in the lanes `wanted(first)`.
template <class Wanted> DEVICE Set where(int count, Wanted wanted) {
    Set found;
    for (int first = 0; first < count; first += LANES)
        found.add_lanes(first, mask_of(wanted(first)) & first_lanes(count - first));
    return found;
}

#endif
