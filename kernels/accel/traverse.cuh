// The steps of a GPU thread's walk through a BVH, nearer boxes first. The host's is host/traverse.cuh.
#pragma once
#include "../scene/world.cuh"

#ifdef __CUDACC__

// Where a walk is: at a node, at a leaf, or nowhere.
constexpr int ROOT = 0, NOWHERE = 0x7fffffff;
DEVICE bool is_node(int at) { return u32(at) < NOWHERE; }

struct alignas(8) Visit {
    int child;
    float enter;  // the ray's distance to its box; beyond FAR if it misses that
};

// The children that a ray has yet to visit, in an array of local memory. It is written in PTX, since from an index or a
// pointer the compiler makes five or six machine instructions of a push, and three will do.
struct VisitStack {
    int bottom, top;  // addresses. The entry at the bottom stops any `pop`

    DEVICE explicit VisitStack(Visit* room) : bottom(__cvta_generic_to_local(room)), top(bottom - sizeof(Visit)) {
        push({NOWHERE, -FAR}, 0);
    }
    DEVICE bool is_empty() const { return top == bottom; }
    DEVICE void clear() { top = bottom; }

    // Unless the ray ends before it.
    DEVICE void push(Visit visit, float tmax) {
        asm volatile(
            "{ .reg .pred met; setp.le.f32 met, %2, %3; @met add.s32 %0, %0, 8; @met st.local.v2.b32 [%0], {%1, %2}; }"
            : "+r"(top)
            : "r"(visit.child), "f"(visit.enter), "f"(tmax));
    }

    // The latest child that the ray meets before `tmax`, or NOWHERE.
    DEVICE int pop(float tmax) {
        Visit visit;
        do {
            asm volatile("ld.local.v2.b32 {%0, %1}, [%2];" : "=r"(visit.child), "=f"(visit.enter) : "r"(top));
            top -= sizeof(Visit);
        } while (visit.enter > tmax);
        top = max(top, bottom);
        return visit.child;
    }
};

// Gives the nearest of a node's children that the ray meets, or NOWHERE, and pushes the others that it meets.
DEVICE int open_node(const GpuNode& node, const Slabs<float>& ray, float tmax, VisitStack& stack) {
    const auto sides = [&](int axis, int high) INLINED { return fetch_four(node.sides[axis][high]); };
    const int x = bits_of(ray.inv_dir.x) >> 31, y = bits_of(ray.inv_dir.y) >> 31, z = bits_of(ray.inv_dir.z) >> 31;
    const Four<float> near_x = sides(0, x), near_y = sides(1, y), near_z = sides(2, z);
    const Four<float> far_x = sides(0, x ^ 1), far_y = sides(1, y ^ 1), far_z = sides(2, z ^ 1);
    const Four<int> children = fetch_four(node.children);

    const auto visit = [&](int i) INLINED {
        float enter;
        Vec3 exits;
        cross_slabs(ray, {near_x[i], near_y[i], near_z[i]}, {far_x[i], far_y[i], far_z[i]}, enter, exits);
        return Visit{children[i], enter <= min(min(exits.x, exits.y), exits.z) ? enter : 2 * FAR};
    };
    const auto keep_nearer = [&](Visit a, Visit b) INLINED {
        stack.push({a.enter <= b.enter ? b.child : a.child, max(a.enter, b.enter)}, tmax);
        return Visit{a.enter <= b.enter ? a.child : b.child, min(a.enter, b.enter)};
    };
    const Visit left = keep_nearer(visit(0), visit(1)), right = keep_nearer(visit(2), visit(3));
    const Visit nearest = keep_nearer(left, right);
    return nearest.enter <= tmax ? nearest.child : NOWHERE;
}

// Calls `visit_leaf(leaf)` for each leaf that the ray meets before `tmax`, which it may lower.
template <class VisitLeaf>
DEVICE void traverse(const GpuNode* nodes, const Ray& ray, const float& tmax, int& steps, VisitLeaf visit_leaf) {
    const Slabs<float> slabs = slabs_of(ray.origin, ray.direction);
    Visit room[STACK_SIZE + 1];
    VisitStack stack(room);
    for (int at = ROOT; at != NOWHERE; ++steps) {
        at = is_node(at) ? open_node(nodes[at], slabs, tmax, stack) : NOWHERE;
        if (at == NOWHERE) at = stack.pop(tmax);
        if (at < 0) visit_leaf(at);
    }
}

#endif
