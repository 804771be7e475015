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

// The choice of a light, on its way down the tree.
struct LightWalk {
    int at;     // a node, and in the end the light's leaf
    float pmf;  // of coming so far; zero if no light can reach the receiver
    float random;
    u32 stream;

    DEVICE bool goes_on() const { return at >= 0; }

    DEVICE void descend(const LightTree& tree, const Receiver& receiver) {
        const Weights weights = weigh_children(tree.nodes[at], receiver);
        if (pmf < 0x1p-12f) random = next_random(stream);  // its digits are used up
        const float target = random * weights.total;
        int chosen = 0;
        float befores[WIDTH] = {};
        UNROLLED for (int child = 1; child < WIDTH; ++child)
            chosen += (befores[child] = befores[child - 1] + weights.of[child - 1]) <= target;
        const float weight = element(weights.of, chosen);
        pmf = weight > 0 ? pmf * (weight / weights.total) : 0;
        random = min((target - element(befores, chosen)) / weight, BELOW_ONE);
        at = weight > 0 ? tree.nodes[at].children[chosen] : leaf_of(0, 1);
    }

    // On a GPU, a plain index would move the numbers out of registers.
    static DEVICE float element(const float (&numbers)[WIDTH], int index) {
        if (LANES > 1) return numbers[index];
        float found = numbers[0];
        UNROLLED for (int i = 1; i < WIDTH; ++i)
            found = i == index ? numbers[i] : found;
        return found;
    }
};

// The probability that a `LightWalk` ends at this light, found by walking up from it.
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
