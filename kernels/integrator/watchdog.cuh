// Keeps a launch short whatever its paths cost, since a desktop's watchdog ends a GPU kernel after 2 seconds.
//
// A thread counts its work in steps, each about a visit of a node. Once one has had its share, its warp is suspended
// between two bounces, and a later launch resumes it just there. The picture is the same, bit for bit. One bounce may
// cost more than a share, so threads add up their overruns, and when those are too many the later threads do not start.
// The host goes by the clock, so that Python can answer Ctrl-C: see host/watchdog.cuh.
#pragma once
#include "state.cuh"

// Roughly, what short lists and the shading of a hit cost.
constexpr int SHADING_STEPS = 4 + 4 * has_lights() + 4 * !PLAIN_BSDFS + 8 * has(TEXTURES);

// A thread between two bounces.
struct Suspended {
    int item, next_sample;
    int depth;  // of its path, which is of the sample before; 0 if it has none
    Ray ray;
    PathState state;
};

// It starts as zeros.
struct LaunchTally {
    u64 overrun;
    int suspended;
    int next_run;  // on the host, the first that no launch has started
};

struct Watchdog {
    int most_steps;
    u64 most_overrun;
    const Suspended* resumed;  // null, or one for each of the launch's threads
    Suspended* suspended;      // has room for all of them
    LaunchTally* tally;
    float seconds;  // on the host, for this launch
    u64* places;    // and a `Place` for each thread
    int place_count;

    DEVICE int item_of(int thread) const { return resumed ? resumed[thread].item : thread; }

    DEVICE int first_steps() const {
        return static_cast<volatile LaunchTally*>(tally)->overrun > most_overrun ? most_steps + 1 : 0;
    }

    DEVICE bool resume(int thread, Task& task, Path& path) const {
        if (!resumed) return false;
        const Suspended& saved = resumed[thread];
        path.copy(saved.state);
        path.ray = saved.ray, path.sampler = {task.seed, u32(saved.next_sample - 1)}, path.depth = saved.depth;
        if (!has(MOTION)) path.ray.time = 0;
        task.sample = saved.next_sample;
        return true;
    }

    DEVICE void finish(int item, const Task& task, const Path& path, int steps) const {
        if (steps > most_steps) atomic_add(&tally->overrun, u64(steps - most_steps));
        if (path.depth == 0 && task.sample == task.end) return;
        Suspended& saved = suspended[atomic_add(&tally->suspended, 1)];
        saved.item = item, saved.next_sample = task.sample, saved.depth = path.depth;
        saved.ray = path.ray, saved.state.copy(path);
    }
};
