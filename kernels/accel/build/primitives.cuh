// What the builder knows of the primitives of one kind: a box around each, and perhaps a closer outline.
#pragma once
#include "../../pack/parts.cuh"
#include "../../shapes/kinds.cuh"

struct Primitives {
    int kind;
    const Row* rows;
    Parts parts;
    const Row* motions;  // null, or one for each part
};

DEVICE Vec3 motion_of(const Primitives& all, int primitive) {
    return all.motions ? xyz(all.motions[part_of(all.parts, primitive)]) : Vec3{0, 0, 0};
}

DEVICE float slack_of(const Aabb& box) { return BOX_SLACK * max(magnitude(box.low), magnitude(box.high)); }

KERNEL bound_shapes(Items items, Primitives primitives, Aabb* boxes) {
    for (int item : items) {
        Aabb box = {};
        dispatch(Kinds{}, primitives.kind, [&](auto shape, int) INLINED {
            using Kind = decltype(shape);
            if constexpr (Kind::BOUNDED) box = Kind::bounds(primitives.rows + Kind::ROWS * item);
        });
        if (primitives.motions) {
            const Vec3 motion = motion_of(primitives, item);
            box = join(box, {box.low + motion, box.high + motion});
        }
        boxes[item] = {box.low - slack_of(box), box.high + slack_of(box)};
    }
}

// Of a kind that has outlines. It covers the whole of a motion.
DEVICE Outline outline_of(const Primitives& all, int primitive) {
    Outline outline = {};
    dispatch(Kinds{}, all.kind, [&](auto shape, int) INLINED {
        using Kind = decltype(shape);
        if constexpr (Kind::SPLITS) outline = Kind::outline(all.rows + Kind::ROWS * primitive);
    });
    const Vec3 halfway = motion_of(all, primitive) * 0.5f;
    UNROLLED for (Vec3& corner : outline.corners)
        corner += halfway;
    outline.reach += absolute(halfway);
    return outline;
}
