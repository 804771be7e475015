// A GPU thread's camera rays are traced a few samples ahead, by all lanes of its warp at once. They then take nearly
// the same way through the tree, and a lane whose path ends has a surface to shade while the others shade theirs.
#pragma once
#include "../portable/warp.cuh"
#include "state.cuh"

#ifdef __CUDACC__

// The hits of the samples from a task's next one up to `end`. They are a ring in shared memory.
struct Lookahead {
    static constexpr int MOST = 8;
    int end;

    DEVICE bool has_room(const Task& task) const { return end < min(task.sample + MOST, task.end); }

    DEVICE bool has_run_out(const Task& task) const { return end == task.sample && end < task.end; }

    DEVICE void push(const Hit& hit) {
        word(end, 0) = bits_of(hit.distance), word(end, 1) = hit.primitive;
        if (HAS_INSTANCES) word(end, 2) = hit.instance;
        if (has(COPLANAR)) word(end, WORDS - 1) = bits_of(hit.margin);
        ++end;
    }

    DEVICE Hit of(int sample) const {
        return {float_of(word(sample, 0)), int(word(sample, 1)), HAS_INSTANCES ? int(word(sample, 2)) : NOTHING,
                has(COPLANAR) ? float_of(word(sample, WORDS - 1)) : 0};
    }

    static constexpr int WORDS = 2 + HAS_INSTANCES + has(COPLANAR);
    static DEVICE u32& word(u32 sample, int which) {
        __shared__ u32 words[MOST][WORDS][BLOCK_THREADS];
        return words[sample % MOST][which][threadIdx.x];
    }
};

#endif
