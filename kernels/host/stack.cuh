// For one ray or packet, the boxes that it has met and not yet entered.
#pragma once
#include "../scene/world.cuh"
#include "wave.cuh"

#ifndef __CUDACC__

struct alignas(8) Entry {
    int enter;  // the `ordinal_of` the distance to the box
    int child;
};
constexpr Entry BOTTOM = {-0x7fffffff - 1, 0};  // before any hit

// In an odd number of cache lines, so that the bottoms of a wave's stacks do not evict each other.
constexpr int STACK_ROOM = (STACK_SIZE + 2 * WIDTH) / 8 * 8 | 8;
constexpr int STACKS_PER_RAY = STACK_ROOM * (1 + HAS_INSTANCES);  // one more within an instance

// A child's key orders it by the distance to its box, and ends in its place in the node. That of a miss is -1.
DEVICE Ints keys_of(Ints met, Floats enter, int first_child) {
    return met ? (ordinal_of(enter) & ~7) | (first_child + lane_numbers() % SPAN) : -1;
}

// One layer of a sorting network, in which each lane is paired with the one whose number differs by these bits.
template <int BITS> DEVICE Ints exchange(Ints keys) {
    const Ints others = permuted(keys, lane_numbers() ^ BITS);
    return lane_numbers() > (lane_numbers() ^ BITS) ? min(keys, others) : max(keys, others);
}

// Each SPAN from the farthest to the nearest, and then the misses.
DEVICE Ints sorted(Ints keys) {
    keys = exchange<1>(exchange<3>(exchange<1>(keys)));
    return SPAN == 4 ? keys : exchange<1>(exchange<2>(exchange<7>(keys)));
}

// Pushes the children that were met, without a branch: all are stored, and the misses are left above the top.
template <class TopOf> DEVICE void push(Ints keys, Ints children, Entry* stacks, TopOf top_of) {
    const Ints order = sorted(keys);
    children = permuted(children, (order & (SPAN - 1)) | (lane_numbers() & -SPAN));
    const u32 met = mask_of(keys >= 0);
    const int tops[] = {top_of(0), top_of(SPANS - 1)};
    UNROLLED for (int half = 0; half < 2; ++half)
        store(stacks + tops[half] + (SPANS == 1) * half * LANES / 2, interleaved(order & ~7, children, half));
    UNROLLED for (int span = 0; span < SPANS; ++span)
        top_of(span) = tops[span] + __builtin_popcount(met >> span * SPAN & first_lanes(SPAN));
}

#endif
