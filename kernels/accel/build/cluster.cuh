// The bottom of the binary tree. In each round, clusters that are each other's best partner merge (Meister and Bittner
// 2018, "Parallel Locally-Ordered Clustering for Bounding Volume Hierarchy Construction").
#pragma once
#include "branch.cuh"

constexpr int SEARCH_RADIUS = 4;
constexpr int OVERREAD = 32;

struct Census {
    int count;
    int stalled;  // the round before merged too few
};

// The clusters of one round, in Morton order.
struct Clusters {
    float* sides;  // six arrays, `stride` apart: low x, y, z, then high. Each may be read OVERREAD past its ends
    int* trees;    // as in a `Branch`
    long long stride;
    Census* census;
};

template <class T> DEVICE Vector<T> corner_of(const Clusters& clusters, int side, int at) {
    const float* x = clusters.sides + 3 * side * clusters.stride + at;
    return {load<T>(x), load<T>(x + clusters.stride), load<T>(x + 2 * clusters.stride)};
}

DEVICE Aabb box_of(const Clusters& clusters, int at) {
    return {corner_of<float>(clusters, 0, at), corner_of<float>(clusters, 1, at)};
}

DEVICE void put(const Clusters& clusters, int at, const Aabb& box, int tree) {
    const float sides[] = {box.low.x, box.low.y, box.low.z, box.high.x, box.high.y, box.high.z};
    UNROLLED for (int side = 0; side < 6; ++side)
        clusters.sides[side * clusters.stride + at] = sides[side];
    clusters.trees[at] = tree;
}

// If the boxes are pieces of primitives, those `owners` take their places in the order.
KERNEL seed_clusters(Items items, const Aabb* boxes, const int* owners, int* order, Clusters clusters) {
    for (int item : items) {
        prefetch(boxes + order[min(item + 16, items.count - 1)]);
        put(clusters, item, boxes[order[item]], ~item);
        if (owners) order[item] = owners[order[item]];
        if (item == 0) *clusters.census = {items.count, 0};
    }
}

// What all rounds share.
struct Merging {
    SahCosts sah;
    int total;           // of primitives
    int enough;          // so few clusters are left as they are
    int balanced;        // pair plainly in every round
    float least_merged;  // a round has stalled if it does away with less than this fraction of the clusters
    int* partners;       // with room for OVERREAD more
    Branch* branches;
};

// For a lane's worth of clusters, the partners nearby that make the smallest boxes. Both sides break a tie alike, by
// the low bits of their places, so that on a regular grid too they choose each other.
DEVICE Ints partners_of(const Clusters& clusters, const Census& census, const Merging& merging, int first) {
    const Ints own = first + lane_numbers();
    if (census.count <= merging.enough) return own;
    if (merging.balanced || census.stalled) return min(own ^ 1, spread_int(census.count - 1));
    const Vec3s low = corner_of<Floats>(clusters, 0, first), high = corner_of<Floats>(clusters, 1, first);
    Ints best = spread_int(0x7fffffff), partners = own;
    UNROLLED for (int step = -SEARCH_RADIUS; step <= SEARCH_RADIUS; ++step) {
        if (step == 0) continue;
        const Vec3s size = upper(high, corner_of<Floats>(clusters, 1, first + step)) -
                           lower(low, corner_of<Floats>(clusters, 0, first + step));
        const Ints other = own + step, key = (ordinal_of(area_of(size)) & 0x7fffff00) | ((other ^ own) & 255);
        const auto better = (other >= 0) & (other < census.count) & (key < best);
        best = better ? key : best, partners = better ? other : partners;
    }
    return partners;
}

// The cluster's partner if they chose each other, or else itself.
DEVICE int mate_of(const int* partners, int item) {
    return item + (partners[item] - item) * (partners[partners[item]] == item);
}

// The four steps of a round. There may be more items than clusters.
KERNEL find_partners(Items items, Clusters clusters, Merging merging) {
    const Census census = *clusters.census;
    for (int item : items.first((census.count + LANES - 1) / LANES))
        store(merging.partners + item * LANES, partners_of(clusters, census, merging, item * LANES));
}

// Of two that merge, the first goes on to the next round.
KERNEL mark_survivors(Items items, Clusters clusters, Merging merging, int* survives) {
    for (int item : items.first(clusters.census->count)) survives[item] = mate_of(merging.partners, item) >= item;
}

// Lists the survivors, and then the others. `survivors` is the running sum of `survives`.
KERNEL list_survivors(Items items, Clusters clusters, const int* survivors, int* listed) {
    const int count = clusters.census->count, left = survivors[count - 1];
    for (int item : items.first(count)) {
        const int before = item ? survivors[item - 1] : 0;
        listed[survivors[item] > before ? before : left + item - survivors[item]] = item;
    }
}

// A survivor makes a cluster of the next round, and each of the others makes a branch.
KERNEL merge_clusters(Items items, Clusters clusters, Merging merging, const int* survivors, const int* listed,
                      Clusters next) {
    const int count = clusters.census->count, left = survivors[count - 1], made = merging.total - count;
    for (int item : items.first(count)) {
        const int own = listed[item], mate = mate_of(merging.partners, own), tree = clusters.trees[own];
        if (item == 0) *next.census = {left, count - left < max(1, int(count * double(merging.least_merged)))};
        if (item < left) {
            const int branch = made + mate - survivors[mate];
            put(next, item, join(box_of(clusters, own), box_of(clusters, mate)),
                tree + (branch - tree) * (mate != own));
        } else {
            const int ahead = listed[min(item + 12, count - 1)];
            prefetch(merging.branches + max(clusters.trees[ahead], 0));
            prefetch(merging.branches + max(clusters.trees[merging.partners[ahead]], 0));
            const auto branch_at = [&](int at) INLINED {
                return branch_of(merging.branches, merging.sah, clusters.trees[at], box_of(clusters, at));
            };
            merging.branches[made + item - left] =
                branch_over(merging.sah, clusters.trees[mate], branch_at(mate), tree, branch_at(own));
        }
    }
}
