// The binary tree that a wide one is made from, and what it would cost to trace by the surface area heuristic (SAH).
#pragma once
#include "../node.cuh"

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
    int left, right;  // each is a tree: a branch's index, or ~i for the i-th sorted primitive
    int count;
    float costs[WIDTH - 1];
};

// In proportion to the rays that meet a box. If they were spread evenly, that would be its area. But most start where
// most primitives are, within a few units of the kernel's origin. From there a far box looks small, and a vast one
// hardly larger for being vaster.
DEVICE float exposure_of(const Aabb& box) {
    const Vec3 gap = upper(upper(box.low, -box.high), Vec3{0, 0, 0});
    const float seen = area_of(box) / max(squared_length(gap), 4.f);
    return seen * inverse_sqrt(8 + seen);
}

DEVICE float leaf_cost(const SahCosts& sah, const Aabb& box, int count) {
    return exposure_of(box) * (sah.per_leaf + count * sah.per_primitive);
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

// The branch that has two trees as its children.
DEVICE Branch branch_over(const SahCosts& sah, int left_tree, const Branch& left, int right_tree, const Branch& right) {
    Branch both = {join(left.box, right.box), left_tree, right_tree, left.count + right.count};
    int unused;
    both.costs[0] = exposure_of(both.box) + share_slots(left, right, WIDTH, unused);
    const float as_leaf = leaf_cost(sah, both.box, both.count);
    if (both.count <= sah.leaf_size && (sah.compact || as_leaf < both.costs[0])) both.costs[0] = as_leaf;
    UNROLLED for (int slots = 2; slots < WIDTH; ++slots)
        both.costs[slots - 1] = min(both.costs[slots - 2], share_slots(left, right, slots, unused));
    return both;
}
