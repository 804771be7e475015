// The top of the binary tree, which every ray passes through. The last few thousand clusters are divided again and
// again, each time at the best of all places along all three axes. They are sorted along each axis once, and stay so.
// This is the full-sweep SAH build.
#pragma once
#include "cluster.cuh"
#include "sort.cuh"

constexpr int MOST_SWEPT_LEVELS = 32;

struct alignas(16) Cluster {
    Aabb box;
    float weight;  // its primitives
    int tree;
};

// It sorts by the axis, then by the centre along that, and ends in the cluster's number.
DEVICE u64 sweep_key(const Cluster* clusters, int number, int axis) {
    return u64(axis) << 62 | u64(ranked(along(center_of(clusters[number].box), axis))) << 30 | number;
}

KERNEL sweep_keys(Items items, Clusters given, const Branch* branches, Cluster* clusters, u64* keys) {
    for (int item : items) {
        const int tree = given.trees[item];
        clusters[item] = {box_of(given, item), float(tree < 0 ? 1 : branches[tree].count), tree};
        UNROLLED for (int axis = 0; axis < 3; ++axis)
            keys[3 * item + axis] = sweep_key(clusters, item, axis);
    }
}

// At least two clusters that are to become a branch: those from `first` to `end` in each of the three lists.
struct Group {
    int first, end;
    int cuts[3];  // where it is best divided along each axis
    float costs[3];
    int children[2];  // a group's index, or ~i for cluster i
};

struct Sweeping {
    SahCosts sah;
    int count, levels;  // of clusters; and of groups, at the most
    const Cluster* clusters;
    int* lists;    // the clusters' numbers in order along each axis; and room for as many again
    float* costs;  // three for each cluster
    Group* groups;
    int* group_count;
};

// Neither side may have more than `most` clusters. Of equal cuts, the one nearest the middle is taken.
DEVICE void find_cut(const Cluster* clusters, const int* list, float* costs_after, int most, Group& group, int axis) {
    const int first = group.first, end = group.end;
    Aabb box = empty_aabb();
    float weight = 0;
    const auto cost_with = [&](int place) INLINED {
        const Cluster cluster = clusters[list[place]];
        return box = join(box, cluster.box), exposure_of(box) * (weight += cluster.weight);
    };
    for (int cut = end - 1; cut > first; --cut) costs_after[cut] = cost_with(cut);
    box = empty_aabb(), weight = 0;
    u64 best = ~0ull;
    for (int cut = first + 1; cut < end; ++cut) {
        const int larger = max(cut - first, end - cut);
        const float cost = cost_with(cut - 1) + costs_after[cut];
        best = min(best, u64(larger > most) << 63 | u64(bits_of(cost)) << 32 | larger << 1 | (2 * cut > first + end));
    }
    const int larger = u32(best) >> 1;
    group.cuts[axis] = best & 1 ? first + larger : end - larger, group.costs[axis] = float_of(best >> 32);
}

// Copies a group's part of one axis's list, with those before the cut first. The axis of the cut makes the children.
DEVICE void divide(const Sweeping& all, const int* lists, int* next_lists, Group& group, int axis) {
    const float* costs = group.costs;
    const int across = costs[0] <= min(costs[1], costs[2]) ? 0 : costs[1] <= costs[2] ? 1 : 2, cut = group.cuts[across];
    const int *list = lists + axis * all.count, ends[] = {group.first, cut, group.end};
    const u64 pivot = sweep_key(all.clusters, lists[across * all.count + cut], across);
    for (int place = ends[0], before = place, after = cut; place < ends[2]; ++place) {
        const bool is_before = sweep_key(all.clusters, list[place], across) < pivot;
        next_lists[axis * all.count + (is_before ? before : after)] = list[place];
        before += is_before, after += !is_before;
    }
    UNROLLED for (int side = 0; side < 2; ++side) {
        if (axis != across) break;
        const bool is_single = ends[side + 1] - ends[side] == 1;
        const int child = group.children[side] = is_single ? ~list[ends[side]] : atomic_add(all.group_count, 1);
        if (!is_single) all.groups[child] = {ends[side], ends[side + 1]};
    }
}

// One block does it all, a level at a time: down to divide the groups, and up again to make their branches. Group i
// becomes the branch i before the `root`. The `keys` have been sorted.
KERNEL sweep_to_root(Items items, Sweeping all, const u64* keys, int root, Branch* branches) {
    Block::for_each(3 * all.count, [&](int item) INLINED {
        all.lists[item] = keys[item] & 0x3fffffff;
        if (item == 0) all.groups[0] = {0, all.count}, *all.group_count = 1;
    });
    int starts[MOST_SWEPT_LEVELS + 2] = {}, level = 0;
    for (; (starts[level + 1] = *all.group_count) > starts[level]; ++level) {
        int *lists = all.lists + level % 2 * 3 * all.count, *next_lists = all.lists + (level + 1) % 2 * 3 * all.count;
        Group* groups = all.groups + starts[level];
        const int tasks = 3 * (starts[level + 1] - starts[level]), most = 1 << min(all.levels - level - 1, 30);
        Block::for_each(tasks, [&](int task) INLINED {
            const int axis = task % 3, offset = axis * all.count;
            find_cut(all.clusters, lists + offset, all.costs + offset, most, groups[task / 3], axis);
        });
        Block::for_each(tasks, [&](int task) INLINED { divide(all, lists, next_lists, groups[task / 3], task % 3); });
    }
    const auto tree_of = [&](int child) INLINED { return child < 0 ? all.clusters[~child].tree : root - child; };
    const auto branch_for = [&](int child) INLINED {
        return branch_of(branches, all.sah, tree_of(child), all.clusters[max(~child, 0)].box);
    };
    while (--level >= 0)
        Block::for_each(starts[level + 1] - starts[level], [&](int item) INLINED {
            const int group = starts[level] + item, *children = all.groups[group].children;
            branches[root - group] = branch_over(all.sah, tree_of(children[0]), branch_for(children[0]),
                                                 tree_of(children[1]), branch_for(children[1]));
        });
}
