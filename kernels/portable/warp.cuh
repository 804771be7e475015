// Code that the 32 threads of a GPU's warp, its lanes, may run together. It takes a `Mask`: the lanes that have work
// for it. That is a `WarpMask`, and then all 32 must call it, or a `OneLane`, for a thread by itself on any target.
#pragma once
#include "target.cuh"

struct OneLane {
    static constexpr int SIZE = 1;
    bool is_set;

    DEVICE explicit OneLane(bool is_set = true) : is_set(is_set) {}
    DEVICE bool any() const { return is_set; }
    DEVICE bool all() const { return is_set; }
    DEVICE int count() const { return is_set; }
    DEVICE int rank() const { return 0; }
    DEVICE int lane_of_rank(int) const { return 0; }

    static DEVICE int lane() { return 0; }
    static DEVICE void sync() {}
    template <class T> static DEVICE T shuffle(T value, int) { return value; }
};

#ifdef __CUDACC__

// Every exchange names all lanes and waits for them, so none relies on their going in step.
struct WarpMask {
    static constexpr int SIZE = 32;
    bool is_set;  // for this lane
    u32 bits;

    DEVICE explicit WarpMask(bool is_set) : is_set(is_set), bits(__ballot_sync(~0u, is_set)) {}
    DEVICE bool any() const { return bits != 0; }
    DEVICE bool all() const { return bits == ~0u; }
    DEVICE int count() const { return __popc(bits); }

    // How many lanes before this one are set.
    DEVICE int rank() const { return __popc(bits & ((1u << lane()) - 1)); }

    // Each lane may ask for another rank. From the count on, the answer is any lane.
    DEVICE int lane_of_rank(int wanted) const {
        __shared__ int tables[BLOCK_THREADS / SIZE][SIZE];
        int* const by_rank = tables[threadIdx.x / SIZE];
        sync();
        if (is_set) by_rank[rank()] = lane();
        sync();
        return by_rank[wanted];
    }

    static DEVICE int lane() { return threadIdx.x % SIZE; }

    // Makes what lanes have written to shared memory visible to the others.
    static DEVICE void sync() { __syncwarp(); }

    // The value that another lane has.
    static DEVICE int shuffle(int value, int from) {
        asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(value) : "r"(value), "r"(from));
        return value;
    }
    static DEVICE float shuffle(float value, int from) {
        asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=f"(value) : "f"(value), "r"(from));
        return value;
    }
    template <class T> static DEVICE T* shuffle(T* pointer, int from) {
        return reinterpret_cast<T*>(__shfl_sync(~0u, reinterpret_cast<u64>(pointer), from));
    }
};

#endif
