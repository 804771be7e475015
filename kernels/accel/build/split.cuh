// The box of a long, slanting primitive is nearly all empty. Such a box is cut into pieces, each fitted to its part of
// the primitive, and the tree is built over those (Karras and Aila 2013, "Fast Parallel Construction of High-Quality
// Bounding Volume Hierarchies"). The primitive stays whole, and is copied into the leaf of each piece.
#pragma once
#include "primitives.cuh"
#include "sort.cuh"

DEVICE Vec3 with(Vec3 a, int axis, float x) { return {axis == 0 ? x : a.x, axis == 1 ? x : a.y, axis == 2 ? x : a.z}; }

constexpr int MOST_PIECES = 255;

// Very small pieces would have, in all, the area of the outline's shadows along the three axes. A box of up to four
// times that area is as good as a triangle's usually is. `effort` is the device's `split_effort`.
DEVICE Prospect prospect_of(const Primitives& primitives, const Aabb* boxes, int primitive, float effort, int weight) {
    const Outline outline = outline_of(primitives, primitive);
    const Vec3* corners = outline.corners;
    const Vec3 size = upper(upper(corners[0], corners[1]), upper(corners[2], corners[3])) -
                      lower(lower(corners[0], corners[1]), lower(corners[2], corners[3]));
    const Vec3 width = (outline.reach + slack_of(boxes[primitive])) * 2.f;
    const float polygon = dot(absolute(cross(corners[2] - corners[0], corners[3] - corners[1])), grey(0.5f));
    const float rim = area_of(width) + dot(size, grey(dot(width, grey(1))) - width);
    const float area = area_of(boxes[primitive]), least = min(polygon + rim, area);
    const float excess = area / max(least, 1e-30f), wanted = min(1.5f + effort * (sqrtf(excess) - 2), excess / 2);
    return {area, area - least, clamp(wanted, 1, MOST_PIECES), weight};
}

// An item is a run of primitives. Its largest stands for itself, and one picked at random for the others.
KERNEL sample_prospects(Items items, Primitives primitives, const Aabb* boxes, int count, float effort,
                        Survey* survey) {
    for (int item : items) {
        const int first = 1ll * item * count / items.count, others = (item + 1ll) * count / items.count - first - 1;
        u64 best = 0;
        ROLLED for (int i = first; i <= first + others; ++i)
            best = max(best, u64(bits_of(area_of(boxes[i]))) << 32 | i);
        const int largest = int(best), picked = first + (item * 2654435769u >> 8) % max(others, 1);
        ROLLED for (int i = 0; i < 1 + (others > 0); ++i)
            survey->samples[item][i] =
                prospect_of(primitives, boxes, i ? picked + (picked >= largest) : largest, effort, i ? others : 1);
    }
}

// An item is a place in the `order`. `density` is the most pieces for a unit of size.
KERNEL count_pieces(Items items, Primitives primitives, const Aabb* boxes, const int* order, float effort,
                    float density, int* counts) {
    for (int item : items) {
        const Prospect prospect = prospect_of(primitives, boxes, order[item], effort, 1);
        counts[item] = int(clamp(sqrtf(prospect.area) * density, 1, prospect.wanted));
    }
}

// A box around the part of an outline between two planes.
DEVICE Aabb bounds_between(const Outline& outline, int axis, float low, float high) {
    low -= along(outline.reach, axis), high += along(outline.reach, axis);
    Aabb box = empty_aabb();
    UNROLLED for (int i = 0; i < 4; ++i) {
        const Vec3 start = outline.corners[i], edge = outline.corners[(i + 1) % 4] - start;
        const float from = along(start, axis), to = along(outline.corners[(i + 1) % 4], axis);
        if (max(from, to) < low || min(from, to) > high) continue;
        const float rate = reciprocal(to - from), a = (low - from) * rate, b = (high - from) * rate;
        box = join(box, join(aabb_around(start + edge * clamp(a, 0, 1)), aabb_around(start + edge * clamp(b, 0, 1))));
    }
    return {box.low - outline.reach, box.high + outline.reach};
}

// The roundest number well inside a range. Neighbours are then cut at the same planes, as the tree will be.
DEVICE float plane_between(float low, float high) {
    const float size = high - low, middle = low + size * 0.5f, step = float_of(bits_of(size) & 0x7f800000);
    const auto nearest = [&](float step) INLINED { return rintf(middle / step) * step; };
    ROLLED for (float coarse = 4 * step; coarse > step * 0.2f; coarse *= 0.5f)
        if (fabsf(nearest(coarse) - middle) < size * 0.4f) return nearest(coarse);
    return middle;
}

// A box that is to be cut into `count` pieces.
struct Portion {
    Aabb box;
    int count;
};

// What lies between two planes. Rounding may leave nothing there, which gives a box of no size.
DEVICE Aabb clipped(const Aabb& box, const Outline& outline, int axis, float low, float high) {
    const Aabb part = bounds_between(outline, axis, low, high);
    const Vec3 top = upper(with(lower(box.high, part.high), axis, high), box.low);
    return {lower(with(upper(box.low, part.low), axis, low), top), top};
}

// An item is a place in the `order`, and `starts` has its first piece. Its box is cut across its longest side again and
// again, and each side takes its share of the pieces.
KERNEL bound_pieces(Items items, Primitives primitives, const Aabb* boxes, const int* order, const int* starts,
                    Aabb* pieces, int* owners) {
    for (int item : items) {
        const int primitive = order[item];
        const float slack = slack_of(boxes[primitive]);
        Outline outline = outline_of(primitives, primitive);
        outline.reach += slack;
        Portion pending[8];  // the smaller side goes first, so these are enough for MOST_PIECES
        int size = 0, piece = starts[item];
        for (pending[size++] = {boxes[primitive], starts[item + 1] - piece}; size > 0;) {
            const auto [box, count] = pending[--size];
            if (count == 1) {
                pieces[piece] = {box.low - slack, box.high + slack}, owners[piece++] = primitive;
                continue;
            }
            const Vec3 sides = box.high - box.low;
            const int axis = sides.x == largest(sides) ? 0 : sides.y >= sides.z ? 1 : 2;
            const float low = along(box.low, axis), high = along(box.high, axis), plane = plane_between(low, high);
            const int below = int(clamp(count * (plane - low) / (high - low) + 0.5f, 1, count - 1));
            const bool is_smaller = 2 * below < count;
            pending[size + is_smaller] = {clipped(box, outline, axis, low, plane), below};
            pending[size + !is_smaller] = {clipped(box, outline, axis, plane, high), count - below};
            size += 2;
        }
    }
}

// The next two give each slot the last one that holds the same primitive. `lasts` starts as zeros.
KERNEL find_last_copies(Items items, const int* order, u32* lasts) {
    for (int item : items) atomic_max(lasts + order[item], item);
}

KERNEL note_originals(Items items, const int* order, const u32* lasts, int* originals) {
    for (int item : items) originals[item] = lasts[order[item]];
}
