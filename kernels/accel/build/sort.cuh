// An order in which neighbours in space are mostly neighbours in the list.
#pragma once
#include "../../pack/parts.cuh"
#include "../aabb.cuh"

DEVICE float along(Vec3 a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }
DEVICE Vec3 center_of(const Aabb& box) { return (box.low + box.high) * 0.5f; }

// What splitting could do for one primitive, which stands for `weight` of them: see split.cuh.
struct Prospect {
    float area, waste;  // of its box, and how much of that very small pieces would save
    float wanted;       // pieces
    int weight;
};

constexpr int SAMPLED_RUNS = 1024;

// What is found out about all the primitives, for the host to read at one go. It starts as zeros.
struct Survey {
    u32 low[3], high[3];  // as `ranked`: the greatest of their centres' negated coordinates, and coordinates
    u32 bounds[2][3];     // likewise, of their boxes
    int crowded;
    float size;  // of the cube that holds the centres
    Prospect samples[SAMPLED_RUNS][2];
};

// An integer that sorts as the number does, and is above zero.
DEVICE u32 ranked(float x) { return bits_of(x) >> 31 ? ~bits_of(x) : bits_of(x) | 1u << 31; }
DEVICE float unranked(u32 rank) { return float_of(rank >> 31 ? rank ^ 1u << 31 : ~rank); }
DEVICE Vec3 unranked(const u32 (&ranks)[3]) { return {unranked(ranks[0]), unranked(ranks[1]), unranked(ranks[2])}; }
DEVICE void widen(u32 (&ranks)[3], Vec3 a) {
    atomic_max(ranks, ranked(a.x)), atomic_max(ranks + 1, ranked(a.y)), atomic_max(ranks + 2, ranked(a.z));
}

// An item is a run of boxes.
KERNEL bound_centers(Items items, const Aabb* boxes, int count, int run, Survey* survey) {
    for (int item : items) {
        Aabb bound = aabb_around(center_of(boxes[item * run])), whole = boxes[item * run];
        ROLLED for (int i = item * run; i < min(item * run + run, count); ++i)
            bound = join(bound, aabb_around(center_of(boxes[i]))), whole = join(whole, boxes[i]);
        widen(survey->bounds[0], -whole.low), widen(survey->bounds[1], whole.high);
        widen(survey->low, -bound.low), widen(survey->high, bound.high);
    }
}

// Of a coordinate in [0, 1), the `digits` binary digits that follow the first `skipped`, with two zeros after each.
DEVICE u64 spaced_digits(double coordinate, int skipped, int digits) {
    u64 x = u64(coordinate * 0x1p62) >> (62 - skipped - digits) & ((1ull << digits) - 1);
    x = (x | x << 32) & 0x001f00000000ffffull;
    x = (x | x << 16) & 0x001f0000ff0000ffull;
    x = (x | x << 8) & 0x100f00f00f00f00full;
    x = (x | x << 4) & 0x10c30c30c30c30c3ull;
    return (x | x << 2) & 0x1249249249249249ull;
}

// The cube that holds all the centres.
struct MortonGrid {
    Vec3 low;
    double size, scale;

    DEVICE explicit MortonGrid(const Survey& survey) : low(-unranked(survey.low)) {
        const Vec3 high = unranked(survey.high);
        size = max(double(high.x) - low.x, max(double(high.y) - low.y, double(high.z) - low.z));
        scale = 0.999 / (size == 0 ? 1 : size);
    }

    DEVICE u64 code_of(const Aabb& box, int skipped, int digits) const {
        const Vec3 center = center_of(box);
        return spaced_digits((double(center.x) - low.x) * scale, skipped, digits) << 2 |
               spaced_digits((double(center.y) - low.y) * scale, skipped, digits) << 1 |
               spaced_digits((double(center.z) - low.z) * scale, skipped, digits);
    }
};

// Morton's code of each centre, followed by its index.
KERNEL morton_keys(Items items, const Aabb* boxes, Survey* survey, int digits, int index_bits, u64* keys) {
    const MortonGrid grid(*survey);
    for (int item : items) {
        keys[item] = grid.code_of(boxes[item], 0, digits) << index_bits | item;
        if (item == 0) survey->size = grid.size;
    }
}

// More centres than this in one cell are a crowd.
constexpr int CROWD = 16;

// Takes the indices out of the sorted keys, and notes whether there is a crowd.
KERNEL read_order(Items items, const u64* keys, int index_bits, int* order, Survey* survey) {
    for (int item : items) {
        order[item] = keys[item] & ((1ull << index_bits) - 1);
        if (item >= CROWD && (keys[item] ^ keys[item - CROWD]) >> index_bits == 0) survey->crowded = 1;
    }
}

// The kernels from here on sort crowds. In each, an item is a place in the order so far.
KERNEL mark_cell_starts(Items items, const u64* keys, int index_bits, int* starts) {
    for (int item : items) starts[item] = item > 0 && (keys[item] ^ keys[item - 1]) >> index_bits != 0;
}

// The number of a centre's cell, which is the running sum of `starts`, followed by the next digits of its code.
KERNEL finer_keys(Items items, const Aabb* boxes, const Survey* survey, const int* order, const int* cells, int skipped,
                  int digits, u64* keys) {
    const MortonGrid grid(*survey);
    for (int item : items) {
        prefetch(boxes + order[min(item + 16, items.count - 1)]);
        keys[item] = u64(cells[item]) << 3 * digits | grid.code_of(boxes[order[item]], skipped, digits);
    }
}

// Puts keys and indices in the order of `ranks`, and notes whether there is still a crowd.
KERNEL permute(Items items, const long long* ranks, const u64* keys, const int* order, u64* sorted_keys, int* sorted,
               int* crowded) {
    for (int item : items) {
        sorted_keys[item] = keys[ranks[item]], sorted[item] = order[ranks[item]];
        if (item >= CROWD && keys[ranks[item]] == keys[ranks[item - CROWD]]) *crowded = 1;
    }
}

// Marks the primitives whose rows or part differ from those of the one before.
KERNEL mark_distinct(Items items, const int* order, const Row* rows, int height, Parts parts, int* marks) {
    for (int item : items) {
        const float *own = &rows[height * order[item]].x, *before = &rows[height * order[max(item - 1, 0)]].x;
        bool differs = item == 0 || part_of(parts, order[item]) != part_of(parts, order[item - 1]);
        ROLLED for (int i = 0; i < 4 * height; ++i)
            differs |= bits_of(own[i]) != bits_of(before[i]);
        marks[item] = differs;
    }
}

// `places` is the running sum of `marks`.
KERNEL keep_marked(Items items, const int* order, const int* marks, const int* places, int* kept) {
    for (int item : items)
        if (marks[item]) kept[places[item] - 1] = order[item];
}
