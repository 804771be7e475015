// The box of a long, slanting primitive is nearly all empty. Such a box is cut into pieces, each fitted to its part of
// the primitive, and the tree is built over those (Karras and Aila 2013, "Fast Parallel Construction of High-Quality
// Bounding Volume Hierarchies"). The primitive stays whole, and is copied into the leaf of each piece.
#pragma once
#include "primitives.cuh"
#include "sort.cuh"

DEVICE Vec3 with(Vec3 a, int axis, float x) { return {axis == 0 ? x : a.x, axis == 1 ? x : a.y, axis == 2 ? x : a.z}; }

DEVICE Aabb corners_box(const Outline& outline) {
    Aabb box = empty_aabb();
    UNROLLED for (Vec3 corner : outline.corners)
        box = join(box, aabb_around(corner));
    return box;
}

// Very small pieces would have the area of the outline's shadows along the three axes.
DEVICE Areas areas_of(const Outline& outline) {
    const Aabb box = corners_box(outline);
    const Vec3 *corners = outline.corners, size = box.high - box.low;
    const Vec3 shadows = absolute(cross(corners[2] - corners[0], corners[3] - corners[1])) * 0.5f;
    const float whole = area_of(size + outline.reach * 2.f), wasted = area_of(size) - dot(shadows, grey(1));
    return {whole, whole - max(wasted, 0.f)};
}

// An item is a run of primitives, from which it picks one at random.
KERNEL sample_areas(Items items, Primitives primitives, int count, Survey* survey) {
    for (int item : items) {
        const int first = 1ll * item * count / items.count, end = (item + 1ll) * count / items.count;
        survey->areas[item] = areas_of(outline_of(primitives, first + (item * 2654435769u >> 8) % (end - first)));
    }
}

// See gpurt/pack/split.py.
struct Splitting {
    float thinness, thin_density, density, most;
};

// An item is a place in the `order`.
KERNEL count_pieces(Items items, Primitives primitives, const int* order, Splitting splitting, int* counts) {
    for (int item : items) {
        const Areas areas = areas_of(outline_of(primitives, order[item]));
        const float size = sqrtf(areas.whole - areas.least);
        const float as_thin = min(areas.whole / max(areas.least * splitting.thinness, 1e-30f), size * splitting.thin_density);
        counts[item] = int(clamp(max(as_thin, size * splitting.density), 1, splitting.most));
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

// Piece `index` of `count`. The box is halved again and again, and each half takes its share of the pieces.
DEVICE Aabb piece_of(Outline outline, int index, int count) {
    Aabb box = corners_box(outline);
    outline.reach += 2 * slack_of({box.low - outline.reach, box.high + outline.reach});
    box = {box.low - outline.reach, box.high + outline.reach};
    ROLLED while (count > 1) {
        const Vec3 size = box.high - box.low;
        const int axis = size.x == largest(size) ? 0 : size.y >= size.z ? 1 : 2;
        float low = along(box.low, axis), high = along(box.high, axis);
        const float plane = plane_between(low, high);
        const int below = int(clamp(count * (plane - low) / (high - low) + 0.5f, 1, count - 1));
        if (index < below) high = plane, count = below;
        else low = plane, index -= below, count -= below;
        const Aabb part = bounds_between(outline, axis, low, high);
        box.high = upper(with(lower(box.high, part.high), axis, high), box.low);
        box.low = lower(with(upper(box.low, part.low), axis, low), box.high);
    }
    return box;
}

// An item is a piece. Those of the primitive order[i] are part i.
KERNEL bound_pieces(Items items, Primitives primitives, const int* order, Parts pieces, Aabb* boxes, int* owners) {
    for (int item : items) {
        const int place = part_of(pieces, item), first = pieces.starts[place];
        owners[item] = order[place];
        const Aabb box = piece_of(outline_of(primitives, order[place]), item - first, pieces.starts[place + 1] - first);
        boxes[item] = {box.low - slack_of(box), box.high + slack_of(box)};
    }
}

// The next two give each slot the last one that holds the same primitive. `lasts` starts as zeros.
KERNEL find_last_copies(Items items, const int* order, u32* lasts) {
    for (int item : items) atomic_max(lasts + order[item], item);
}

KERNEL note_originals(Items items, const int* order, const u32* lasts, int* originals) {
    for (int item : items) originals[item] = lasts[order[item]];
}
