// Step 2: a binary tree, from the bottom up. In each round, clusters that are each other's best partner merge
// (Meister and Bittner 2018, "Parallel Locally-Ordered Clustering for Bounding Volume Hierarchy Construction").
#pragma once
#include "../node.cuh"

constexpr int WIDEST_SEARCH = 64;

struct Census {
    int count;
    int stalled;  // the round before merged too few
};

// The clusters of one round, in Morton order.
struct Clusters {
    float* sides;  // six arrays, `stride` apart: low x, y, z, then high. Each may be read WIDEST_SEARCH past its ends
    int* trees;    // a branch's index, or ~i for the i-th sorted primitive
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

// What tests cost, relative to that of a node.
struct SahCosts {
    int leaf_size;  // the most primitives in a leaf
    int compact;    // whatever fits in a leaf gets no node of its own, even where that would be quicker
    float per_leaf, per_primitive;
};

// A node of the binary tree. costs[i] is the least cost of tracing it as at most i + 1 children of a wide node
// (Ylitie et al. 2017, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs").
struct Branch {
    Aabb box;
    int left, right, count;
    float costs[WIDTH - 1];
};

DEVICE float leaf_cost(const SahCosts& sah, const Aabb& box, int count) {
    return area_of(box) * (sah.per_leaf + count * sah.per_primitive);
}

// A primitive reads as a branch with no children.
DEVICE Branch branch_of(const Branch* branches, const SahCosts& sah, int tree, const Aabb& box) {
    if (tree >= 0) return branches[tree];
    Branch single = {box, 0, 0, 1};
    UNROLLED for (int i = 0; i < WIDTH - 1; ++i)
        single.costs[i] = leaf_cost(sah, box, 1);
    return single;
}

// The cheapest way to share `slots` between two branches, and how many the left one gets.
DEVICE float share_slots(const Branch& left, const Branch& right, int slots, int& for_left) {
    float best = left.costs[0] + right.costs[slots - 2];
    for_left = 1;
    UNROLLED for (int taken = 2; taken < WIDTH; ++taken) {
        if (taken >= slots) break;
        const float cost = left.costs[taken - 1] + right.costs[slots - taken - 1];
        for_left = cost < best ? taken : for_left;
        best = min(best, cost);
    }
    return best;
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
    int balanced;        // pair plainly in every round
    float least_merged;  // a round has stalled if it does away with less than this fraction of the clusters
    int *partners, *survives;
    Branch* branches;
};

// The partner within some places that makes the smallest box. Both sides break a tie alike, by the low bits of their
// places, so that on a regular grid too they choose each other.
STEP int partner_of(const Clusters& clusters, const Census& census, const Merging& merging, int item) {
    if (merging.balanced || census.stalled) return min(item ^ 1, census.count - 1);  // the first with the second...
    // The top of the tree is cheap to search widely, and every ray passes through it.
    const int radius = census.count > max(merging.total / 16, 4096) ? 8 : WIDEST_SEARCH;
    const Aabb own = box_of(clusters, item);
    Ints best = 0x7fffffff + 0 * lane_numbers();
    ROLLED for (int step = -radius; step < radius; step += LANES) {
        const int first = item + step + (step >= 0);
        const Ints other = first + lane_numbers();
        const Vec3s low = lower(spread(own.low), corner_of<Floats>(clusters, 0, first));
        const Vec3s high = upper(spread(own.high), corner_of<Floats>(clusters, 1, first));
        const Ints key = (ordinal_of(area_of(high - low)) & 0x7fffff00) | ((other ^ item) & 255);
        best = (other >= 0) & (other < census.count) ? min(best, key) : best;
    }
    return census.count == 1 ? item : item + static_cast<signed char>((least(best) ^ item) - item);
}

// Of two that merge, the first goes on to the next round.
DEVICE bool survives(const int* partners, int item) {
    return partners[item] >= item || partners[partners[item]] != item;
}

// `survivors` is the running sum of `survives`.
STEP void merge(const Clusters& clusters, int count, const Merging& merging, const int* survivors, int item,
                const Clusters& next) {
    const int partner = merging.partners[item];
    const SahCosts& sah = merging.sah;
    if (item == count - 1)
        *next.census = {survivors[item], count - survivors[item] < max(1, int(count * double(merging.least_merged)))};
    if (partner == item || merging.partners[partner] != item) {
        put(next, survivors[item] - 1, box_of(clusters, item), clusters.trees[item]);
    } else if (item < partner) {
        const Branch left = branch_of(merging.branches, sah, clusters.trees[item], box_of(clusters, item));
        const Branch right = branch_of(merging.branches, sah, clusters.trees[partner], box_of(clusters, partner));
        Branch both = {join(left.box, right.box), clusters.trees[item], clusters.trees[partner],
                       left.count + right.count};
        int unused;
        both.costs[0] = area_of(both.box) + share_slots(left, right, WIDTH, unused);
        const float as_leaf = leaf_cost(sah, both.box, both.count);
        if (both.count <= sah.leaf_size && (sah.compact || as_leaf < both.costs[0])) both.costs[0] = as_leaf;
        UNROLLED for (int slots = 2; slots < WIDTH; ++slots)
            both.costs[slots - 1] = min(both.costs[slots - 2], share_slots(left, right, slots, unused));
        const int index = merging.total - count + partner - survivors[partner];
        merging.branches[index] = both;
        put(next, survivors[item] - 1, both.box, index);
    }
}

// The three steps of a round, with a running sum before the last. There may be more items than clusters.
KERNEL find_partners(Items items, Clusters clusters, Merging merging) {
    const Census census = *clusters.census;
    for (int item : items.first(census.count)) merging.partners[item] = partner_of(clusters, census, merging, item);
}

KERNEL mark_survivors(Items items, Clusters clusters, Merging merging) {
    for (int item : items.first(clusters.census->count)) merging.survives[item] = survives(merging.partners, item);
}

KERNEL merge_clusters(Items items, Clusters clusters, Merging merging, const int* survivors, Clusters next) {
    const int count = clusters.census->count;
    for (int item : items.first(count)) {
        prefetch(merging.branches + max(clusters.trees[min(item + 24, count - 1)], 0));
        merge(clusters, count, merging, survivors, item, next);
    }
}

// Most rounds have so few clusters that a launch would cost more than their work. Here one block does all that are
// left, into `one` and `other` in turn.
KERNEL merge_to_root(Items items, Clusters clusters, Merging merging, Clusters one, Clusters other) {
    for (Census census; (census = *clusters.census).count > 1; clusters = one, one = other, other = clusters) {
        int* sums = merging.survives;
        Block::for_each(census.count, [&](int item) INLINED {
            merging.partners[item] = partner_of(clusters, census, merging, item);
        });
        Block::for_each(census.count, [&](int item) INLINED { sums[item] = survives(merging.partners, item); });
        Block::for_each(1, [&](int) INLINED {
            ROLLED for (int item = 0, sum = 0; item < census.count; ++item)
                sums[item] = sum += sums[item];
        });
        Block::for_each(census.count,
                        [&](int item) INLINED { merge(clusters, census.count, merging, sums, item, one); });
    }
}
