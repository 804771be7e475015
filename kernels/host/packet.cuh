// Packet traversal. The camera rays of one pixel, and their shadow rays to a small sun, all but coincide, so
// one walk through the tree can serve them all (Reshetov et al. 2005, "Multi-Level Ray Tracing Algorithm").
#pragma once
#include "traverse.cuh"

#ifndef __CUDACC__

struct Range {
    float low, high;
};

DEVICE Range range_of(const float* column, Packet packet) {
    Floats low = spread(FAR), high = spread(-FAR);
    UNROLLED for (int offset = 0; offset < PACKET; offset += LANES) {
        const Floats value = load<Floats>(column + packet.first + offset);
        const Ints member = lanes_in(packet.members >> offset);
        low = member ? min(low, value) : low, high = member ? max(high, value) : high;
    }
    return {least(low), -least(-high)};
}

// Along one axis, all that some rays sweep.
struct Sweep {
    Range origins;
    float low_inv_dir, high_inv_dir;

    DEVICE Sweep(Range from, Range directions, float slack)
        : origins{from.low - slack, from.high + slack},
          low_inv_dir(reciprocal(directions.low)),
          high_inv_dir(reciprocal(directions.high)) {}

    // The front of the sweep must have passed a box's low side, and its back must not have passed the high side.
    DEVICE void clip(const float (&sides)[2][WIDTH], int child, Floats& enter, Floats& exit) const {
        const Floats front = (lanes_at(sides[0], child) - origins.high) * high_inv_dir;
        const Floats back = (lanes_at(sides[1], child) - origins.low) * low_inv_dir;
        if (high_inv_dir > 0) enter = max(enter, front);
        else exit = min(exit, front);
        if (low_inv_dir > 0) exit = min(exit, back);
        else enter = max(enter, back);
    }
};

constexpr int PACKET_BUDGET = 160;  // node and primitive tests; about what its rays would cost one by one

// `test_leaf(leaf, packet)` tests primitives against the rays, and gives its cost. Leaves those `searching` whose
// search is not complete: the rays that point elsewhere, or all of them if the packet proves too wide. Gives whether it
// paid.
template <class Test>
DEVICE bool traverse_as_packet(const Node* nodes, const RayBatch& rays, Packet& searching, Test test_leaf) {
    const Vec3 lead = rays.directions[searching.first + __builtin_ctzll(searching.members)];
    const Packet packet =
        searching.where([&](int at) INLINED { return magnitude(rays.directions.lanes(at) - lead) < 0.03f; });
    if (__builtin_popcountll(packet.members) < PACKET / 4) return true;

    const Range x = range_of(rays.origins.x, packet), y = range_of(rays.origins.y, packet),
                z = range_of(rays.origins.z, packet);
    const float slack = BOX_SLACK * max(magnitude(Vec3{x.low, y.low, z.low}), magnitude(Vec3{x.high, y.high, z.high}));
    const Sweep sweeps[] = {{x, range_of(rays.directions.x, packet), slack},
                            {y, range_of(rays.directions.y, packet), slack},
                            {z, range_of(rays.directions.z, packet), slack}};
    float limit = rays.reach(range_of(rays.distances, packet).high);

    Entry stack[STACK_ROOM];
    int top = 0;
    stack[top++] = BOTTOM;
    Packet open = packet;
    for (int work = 0, place = 0;;) {
        for (int child = 0; place >= 0 && child < WIDTH; child += SPAN) {
            Floats enter = spread(0), exit = spread(limit);
            UNROLLED for (int axis = 0; axis < 3; ++axis)
                sweeps[axis].clip(nodes[place].sides[axis], child, enter, exit);
            const Ints children = load_spans<Ints>([&](int) INLINED { return nodes[place].children + child; });
            push(keys_of((enter <= exit) & (children != 0), enter, child), children, stack,
                 [&](int) INLINED -> int& { return top; });
        }
        if ((work += place >= 0 ? 1 : test_leaf(place, open)) > PACKET_BUDGET) break;
        if (place < 0) open = open.going_on(rays), limit = rays.reach(max(range_of(rays.distances, open).high, 0.f));
        while (stack[--top].enter > ordinal_of(limit));
        place = stack[top].child;
        if (place == 0 || !open.members) return searching.members &= ~packet.members, true;
    }
    return searching = searching.going_on(rays), false;
}

// Sends the rays that are `coherent` as packets, for as long as those pay, and starts the others on their own way.
template <class Test>
DEVICE void start_all(Traversal& traversal, const Node* nodes, const RayBatch& rays, bool coherent, Test test_leaf) {
    for (int first = 0; first < rays.size; first += PACKET) {
        Packet packet = Packet::at(rays, first).going_on(rays);
        if (coherent && packet.members) coherent = traverse_as_packet(nodes, rays, packet, test_leaf);
        packet.for_lanes([&](int at, u32 mask) INLINED { traversal.start(rays, at, mask, nodes); });
    }
}

#endif
