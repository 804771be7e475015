// integrator/watchdog.cuh for the host. A thread whose time is up parks its run of paths between two bounces, and any
// thread of a later launch takes it up just there. The picture is the same, bit for bit.
#pragma once
#include "../integrator/watchdog.cuh"

constexpr int PLACE_WORDS = 655360;

#ifndef __CUDACC__
#include <time.h>

DEVICE double seconds_now() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Where a thread keeps its run, which is too large for its stack. Each of the watchdog's places is a word for its
// state, which starts as FREE, and then room for a run. No thread starts a run while one is parked, so there are never
// more runs than threads.
template <class Run> struct Place {
    const Watchdog& watchdog;
    u64* word = nullptr;

    enum State { FREE, BUSY, PARKED };
    static_assert(sizeof(Run) + alignof(Run) <= PLACE_WORDS * sizeof(u64), "raise PLACE_WORDS");

    DEVICE Run& run() const { return *reinterpret_cast<Run*>((u64(word) + alignof(Run)) & -alignof(Run)); }

    DEVICE bool claim(State state) {
        for (int place = 0; place < watchdog.place_count; ++place) {
            u64 expected = state;
            word = watchdog.places + u64(place) * PLACE_WORDS;
            if (__atomic_load_n(word, __ATOMIC_RELAXED) == state &&
                __atomic_compare_exchange_n(word, &expected, BUSY, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
                return true;
        }
        return false;
    }

    // One with a parked run if there is any, which it says, and else a free one.
    DEVICE bool take() {
        int* const parked = &watchdog.tally->suspended;
        for (;;) {
            if (__atomic_load_n(parked, __ATOMIC_RELAXED) && claim(PARKED)) return atomic_add(parked, -1), true;
            if (claim(FREE)) return false;
        }
    }

    DEVICE void leave(State state) const {
        if (state == PARKED) atomic_add(&watchdog.tally->suspended, 1);
        __atomic_store_n(word, state, __ATOMIC_RELEASE);
    }
};

#endif
