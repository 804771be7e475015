// Walks a wave of rays through a BVH, nearer boxes first. In each round, every ray opens one node or tests one leaf.
#pragma once
#include "stops.cuh"

#ifndef __CUDACC__

// Which of a node's boxes, given by their corners, some rays meet before `tmax`; and where they enter them.
DEVICE Ints meet(const Slabs<Floats>& slabs, Vec3s low, Vec3s high, Floats tmax, Floats& enter) {
    const Vec3s& way = slabs.inv_dir;
    const auto first_of = [&](Vec3s a, Vec3s b) INLINED {
        return vec(way.x < 0 ? b.x : a.x, way.y < 0 ? b.y : a.y, way.z < 0 ? b.z : a.z);
    };
    return intersect_aabb(slabs, first_of(low, high), first_of(high, low), tmax, enter);
}

template <int BYTES> DEVICE void prefetch_bytes(const void* start) {
    UNROLLED for (int byte = 0; byte < BYTES; byte += 64)
        prefetch(static_cast<const char*>(start) + byte);
}

struct Traversal {
    RayRecord<float> records[WAVE];
    Column<int> tops;  // of each ray's stack
    Stops at_node, at_leaf;

    // Sends off the rays in a mask, unless they miss all children of a `root` that they share. Many do.
    DEVICE void start(const RayBatch& rays, int first, u32 mask, const Node* root = nullptr) {
        const Vec3s origin = rays.origins.lanes(first), direction = rays.directions.lanes(first);
        const RayRecord<Floats> wide = {slabs_of(origin, direction), origin, direction,
                                        HAS_TMIN ? load<Floats>(rays.tmins + first) : Floats{}};
        store_transposed<16>(reinterpret_cast<const Floats*>(&wide), records + first);
        if (root) {
            Ints met = {};
            UNROLLED for (int slot = 0; slot < WIDTH; ++slot) {
                const Aabb box = child_box(*root, slot);
                Floats enter;
                met |= meet(wide.slabs, spread(box.low), spread(box.high),
                            rays.reach(load<Floats>(rays.distances + first)), enter);
            }
            mask &= mask_of(met);
        }
        store(tops + first, (first + lane_numbers()) * STACK_ROOM + 1);
        at_node.add_lanes(first + lane_numbers(), Ints{}, mask);
    }

    template <class NodesOf> DEVICE void open_nodes(NodesOf nodes_of, const RayBatch& rays) {
        const auto node_of = [&](Stop stop) INLINED { return nodes_of(stop.ray) + stop.place; };
        at_node.pad();
        UNROLLED for (int child = 0; child < WIDTH; child += SPAN) {
            Ints keys[WAVE / SPANS];
            for (int at = 0, each = 0; at < at_node.size; at += SPANS) {
                const Team team(at_node, at);
                const auto corner = [&](int high) INLINED {
                    const auto side = [&](int axis) INLINED {
                        return team.load<Floats>([&](Stop stop)
                                                     INLINED { return node_of(stop)->sides[axis][high] + child; });
                    };
                    return vec(side(0), side(1), side(2));
                };
                Floats enter;
                const Ints met =
                    meet(team(records).slabs, corner(0), corner(1), rays.reach(team(rays.distances)), enter);
                keys[each++] = keys_of(met, enter, child);
            }
            for (int at = 0, each = 0; at < at_node.size; at += SPANS) {
                const Team team(at_node, at);
                push(keys[each++], team.load<Ints>([&](Stop stop) INLINED { return node_of(stop)->children + child; }),
                     rays.stacks, [&](int span) INLINED -> int& { return tops[team.members[span].ray]; });
            }
        }
    }

    // Adds the next box of each ray in a list to `next`: 0 if it is done, or BEYOND if that box lies beyond its hit.
    static constexpr int BEYOND = 0x7fffffff;
    template <bool MAY_BE_BLOCKED> DEVICE void pop(const RayBatch& rays, const Stops& from, Stops& next) {
        const long count = from.size, start = next.size;
        for (long at = 0; at < count; ++at) {
            const long i = next.rays[start + at] = from.rays[at];
            const Entry& entry = rays.stacks[--tops[i]];
            const int child = entry.child,
                      place = entry.enter > ordinal_of(rays.reach(rays.distances[i])) ? BEYOND : child;
            next.places[start + at] = MAY_BE_BLOCKED ? place & -(rays.distances[i] >= rays.blocked[i]) : place;
        }
        next.size = start + count;
    }

    DEVICE void move_on(const RayBatch& rays) {
        Stops next;
        pop<false>(rays, at_node, next), pop<true>(rays, at_leaf, next);
        at_node.size = at_leaf.size = 0;
        while (next.size) {
            Stops beyond;
            at_node.add_from(next, [](Ints place) INLINED { return (Words)place - 1 < BEYOND - 1; });
            at_leaf.add_from(next, [](Ints place) INLINED { return place < 0; });
            beyond.add_from(next, [](Ints place) INLINED { return place == BEYOND; });
            next.size = 0;
            pop<false>(rays, beyond, next);
        }
    }

    // Ray i walks the tree `nodes_of(i)`. `fetch_leaf(stop)` may prefetch, and `test_leaves()` may shorten the hits of
    // those `at_leaf`. It may also take some out of that list, to put them back in a later round.
    template <class NodesOf, class Fetch, class Test>
    DEVICE void run(NodesOf nodes_of, const RayBatch& rays, Fetch fetch_leaf, Test test_leaves) {
        for (int at = 0; at < at_node.size; ++at) rays.stacks[at_node.rays[at] * STACK_ROOM] = BOTTOM;
        for (;; move_on(rays)) {
            for (int at = 0; at < at_node.size; ++at)
                prefetch_bytes<sizeof(Node)>(nodes_of(at_node.rays[at]) + at_node.places[at]);
            for (int at = 0; at < at_leaf.size; ++at) fetch_leaf(at_leaf[at]);
            open_nodes(nodes_of, rays);
            test_leaves();
            if (at_node.size + at_leaf.size == 0) return;
        }
    }
};

#endif
