// Wide nodes. They are planned from the top down and a level at a time, each taking the branches that cost
// least, and then all made at once.
#pragma once
#include "cluster.cuh"

struct BinaryTree {
    const Branch* branches;
    Clusters primitives;  // the first round's clusters
    const int* sorted;    // the primitives' own numbers
    SahCosts sah;
    int most_stack;  // the entries that a ray's stack has room for
};

// A branch that is to become a wide node.
struct Plan {
    int first;         // the slot of its first primitive
    int stack;         // how many entries a ray can have on its stack on reaching it
    int inner_slots;   // a bit for each child that is no leaf
    int first_inner;   // the node of the first of those; the others follow
    int trees[WIDTH];  // the branch itself; once that is opened, its children, and then NO_TREE
};

constexpr int NO_TREE = 0x7fffffff;

// The nodes at one depth. Each adds to a ray's stack, so `most_stack` + 3 levels hold any tree that is not too deep.
struct Level {
    int start, size, too_deep;
};

DEVICE Branch branch_of(const BinaryTree& binary, int tree) {
    return branch_of(binary.branches, binary.sah, tree, tree < 0 ? box_of(binary.primitives, ~tree) : Aabb{});
}

DEVICE bool is_leaf(const Branch& branch, const SahCosts& sah) {
    return branch.count == 1 ||
           (branch.count <= sah.leaf_size && leaf_cost(sah, branch.box, branch.count) <= 1.0001f * branch.costs[0]);
}

DEVICE void list_primitives(const BinaryTree& binary, int tree, int* order) {
    int pending[16], size = 0;
    for (pending[size++] = tree; size > 0;) {
        tree = pending[--size];
        if (tree < 0) *order++ = binary.sorted[~tree];
        else pending[size++] = binary.branches[tree].right, pending[size++] = binary.branches[tree].left;
    }
}

// Chooses the children of each node at a `depth`, and fills `order` for its leaves. Its other children make the next
// level. Their numbers depend on the order in which threads come, but the tree's shape does not.
KERNEL open_branches(Items items, BinaryTree binary, int root, int depth, Level* levels, Plan* plans, int* order) {
    const Level level = depth == 0 ? Level{0, 1, 0} : levels[depth];
    Level& next = levels[depth + 1];
    for (int item : items.first(level.size)) {
        Plan& plan = plans[level.start + item];
        if (depth == 0) plan = {0, 0, 0, 0, {root}}, levels[0] = level;
        if (item == 0) next.start = level.start + level.size;

        int trees[WIDTH] = {plan.trees[0]}, budgets[WIDTH] = {WIDTH}, inner_trees[WIDTH], inner_firsts[WIDTH];
        int pending = 1, used = 0, inner = 0, first = plan.first;
        while (pending > 0) {
            const int tree = trees[--pending];
            int slots = budgets[pending];
            const Branch branch = branch_of(binary, tree);
            while (slots > 1 && slots < WIDTH && !(branch.costs[slots - 1] < branch.costs[slots - 2])) --slots;
            if (tree >= 0 && slots > 1) {
                int for_left;
                share_slots(branch_of(binary, branch.left), branch_of(binary, branch.right), slots, for_left);
                trees[pending] = branch.right, budgets[pending++] = slots - for_left;
                trees[pending] = branch.left, budgets[pending++] = for_left;
                continue;
            }
            if (is_leaf(branch, binary.sah)) list_primitives(binary, tree, order + first);
            else plan.inner_slots |= 1 << used, inner_trees[inner] = tree, inner_firsts[inner++] = first;
            plan.trees[used++] = tree;
            first += branch.count;
        }
        const int stack = plan.stack + used - 1;
        if (used < WIDTH) plan.trees[used] = NO_TREE;
        if (stack > binary.most_stack) next.too_deep = 1;
        if (stack > binary.most_stack || inner == 0) continue;
        plan.first_inner = level.start + level.size + atomic_add(&next.size, inner);
        ROLLED for (int i = 0; i < inner; ++i)
            plans[plan.first_inner + i] = {inner_firsts[i], stack, 0, 0, {inner_trees[i]}};
    }
}

// Moves one of each primitive to the front of a leaf's slots, and gives their number.
DEVICE int keep_distinct(int* slots, int count) {
    int kept = 1;
    ROLLED for (int i = 1; i < count; ++i) {
        bool is_new = true;
        ROLLED for (int j = 0; j < kept; ++j)
            is_new &= slots[j] != slots[i];
        slots[kept] = slots[i], kept += is_new;
    }
    return kept;
}

// `copies` is the `order` if a leaf may hold several pieces of one primitive, and else null.
KERNEL make_nodes(Items items, BinaryTree binary, const Plan* plans, int* copies, Node* nodes) {
    for (int item : items) {
        const Plan& plan = plans[item];
        for (int tree : plans[min(item + 2, items.count - 1)].trees) prefetch(binary.branches + tree);
        int slot = 0, first = plan.first, inner = plan.first_inner;
        ROLLED for (; slot < WIDTH && plan.trees[slot] != NO_TREE; ++slot) {
            const Branch branch = branch_of(binary, plan.trees[slot]);
            const bool is_inner = plan.inner_slots >> slot & 1;
            const int count = copies && !is_inner ? keep_distinct(copies + first, branch.count) : branch.count;
            set_child(nodes[item], slot, branch.box, is_inner ? inner++ : leaf_of(first, count));
            first += branch.count;
        }
        ROLLED for (; slot < WIDTH; ++slot)
            set_child(nodes[item], slot, empty_aabb(), 0);
    }
}
