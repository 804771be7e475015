// The nodes of a bounding volume hierarchy (BVH). Each back end has its own layout, which its traversal reads directly.
// The builder knows a layout only by `set_child`, `child_box` and its `children`.
#pragma once
#include "aabb.cuh"

// A child is a node's index, 0 if unused, or a leaf: a negative number that holds a run of up to 8 primitives.
DEVICE int leaf_of(int first, int count) { return ~(first << 3 | (count - 1)); }
DEVICE int first_in(int leaf) { return ~leaf >> 3; }
DEVICE int count_in(int leaf) { return (~leaf & 7) + 1; }

// A thread fetches 16 bytes at a time: the same side of all four boxes.
struct alignas(16) GpuNode {
    float sides[3][2][4];  // by axis, then low and high
    int children[4];
};

// A vector instruction tests the same side of all eight boxes.
struct alignas(32) HostNode {
    float sides[3][2][8];
    int children[8];
};

#ifndef NODE  // each back end names its own
#define NODE GpuNode
#endif
using Node = NODE;
constexpr int WIDTH = sizeof(Node::children) / sizeof(int);

DEVICE void set_child(Node& node, int slot, const Aabb& box, int child) {
    node.sides[0][0][slot] = box.low.x, node.sides[1][0][slot] = box.low.y, node.sides[2][0][slot] = box.low.z;
    node.sides[0][1][slot] = box.high.x, node.sides[1][1][slot] = box.high.y, node.sides[2][1][slot] = box.high.z;
    node.children[slot] = child;
}

DEVICE Aabb child_box(const Node& node, int slot) {
    return {{node.sides[0][0][slot], node.sides[1][0][slot], node.sides[2][0][slot]},
            {node.sides[0][1][slot], node.sides[1][1][slot], node.sides[2][1][slot]}};
}

// The builder keeps a tree shallow enough for a stack of so many entries for each child but one. The top that joins
// several trees (see build/join.cuh) adds some more.
constexpr int STACK_PER_CHILD = 32;
constexpr int TOP_STACK_PER_CHILD = 16;
