// Chooses among many lights by what each is likely to contribute, walking down a tree of their places and powers
// (Conty Estevez and Kulla 2018, "Importance Sampling of Many Lights with Adaptive Tree Splitting").
#pragma once
#include "../accel/node.cuh"
#include "../math/sampler.cuh"
#include "near.cuh"

struct alignas(16) LightNode {
    float powers[WIDTH];      // under each child
    float centers[3][WIDTH];  // of that power, by axis
    float variances[WIDTH];   // its mean squared distance from there
    float radii[WIDTH];       // around there, that hold all of it
    int children[WIDTH];      // as in a BVH, but each leaf is one light
};

struct LightTree {
    const Light* lights;
    const LightNode* nodes;
    const int* parents;  // for each node and then each light: WIDTH * parent + its place in that parent
    int count, node_count;
};

// Where light is wanted.
struct Receiver {
    Vec3 point;
    Vec3 normal;  // zero if light from all sides counts
};

struct Weights {
    float of[WIDTH], total;
};

// For each child: its power over its squared distance, times the cosine at the receiver. That is 0 only if all of it
// lies below the horizon.
STEP Weights weigh_children(const LightNode& node, const Receiver& receiver) {
    const float all_around = squared_length(receiver.normal) > 0 ? 0 : 1e30f;
    Weights weights;
    UNROLLED for (int base = 0; base < WIDTH; base += SPAN) {
        const auto lanes = [&](const float* numbers) INLINED { return lanes_at(numbers, base); };
        const Vec3s offset =
            vec(lanes(node.centers[0]), lanes(node.centers[1]), lanes(node.centers[2])) - receiver.point;
        const Floats nearness = inverse_sqrt(squared_length(offset) + 0.25f * lanes(node.variances) + 1e-24f);
        const Floats middle = dot(offset, receiver.normal) + all_around;
        const Floats height = max(max(middle, 0.2f * (middle + lanes(node.radii))), spread(0));
        store_span(weights.of + base, lanes(node.powers) * min(height * nearness, spread(1)) * square(nearness));
    }
    weights.total = 0;
    UNROLLED for (int child = 0; child < WIDTH; ++child)
        weights.total += weights.of[child];
    return weights;
}

// Gives a light's index and multiplies `pmf` by the probability of choosing it: zero if none can reach the receiver.
DEVICE int choose_light(const LightTree& tree, const Receiver& receiver, float random, u32& stream, float& pmf) {
    if (tree.count == 1) return 0;
    for (int at = 0;;) {
        const Weights weights = weigh_children(tree.nodes[at], receiver);
        if (pmf < 0x1p-12f) random = next_random(stream);  // its digits are used up
        const float target = random * weights.total;
        int chosen = 0;
        float sum = 0, before = 0, weight = 0;
        UNROLLED for (int child = 0; child < WIDTH; ++child) {
            const bool reached = sum <= target;
            chosen = reached ? child : chosen;
            before = reached ? sum : before;
            weight = reached ? weights.of[child] : weight;
            sum += weights.of[child];
        }
        if (!(weight > 0)) return pmf = 0;
        pmf *= weight / weights.total;
        random = min((target - before) / weight, BELOW_ONE);
        at = tree.nodes[at].children[chosen];
        if (at < 0) return first_in(at);
    }
}

// The probability that `choose_light` gives this light, found by walking up from it.
DEVICE float light_pmf(const LightTree& tree, const Receiver& receiver, int light) {
    if (tree.count == 1) return 1;
    float pmf = 1;
    for (int at = tree.node_count + light; at != 0; at = tree.parents[at] / WIDTH) {
        const Weights weights = weigh_children(tree.nodes[tree.parents[at] / WIDTH], receiver);
        if (!(weights.total > 0)) return 0;
        UNROLLED for (int child = 0; child < WIDTH; ++child)  // a plain index would move the weights out of registers
            pmf *= child == tree.parents[at] % WIDTH ? weights.of[child] / weights.total : 1;
    }
    return pmf;
}
