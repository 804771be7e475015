// Where the lanes of a warp post the hits that they find for each other's rays. What a ray ends up with does not depend
// on their order: it is the nearest hit, and of equally near ones that of the lowest number.
#pragma once
#include "../portable/warp.cuh"
#include "query.cuh"

#ifdef __CUDACC__

// A distance, then a number in the world, of a primitive or an instance. A miss comes before any hit at its distance.
DEVICE u64 key_of(const World& world, const Hit& hit) {
    const bool is_inner = HAS_INSTANCES && hit.instance != NOTHING;
    const int number = is_inner ? shapes_of<Instance>(world).first + hit.instance : hit.primitive;
    return u64(bits_of(hit.distance)) << 32 | u32(number + 1);
}
DEVICE float distance_in(u64 key) { return float_of(key >> 32); }

// Each array has an entry in shared memory for each lane's ray. A build has room only for those that it uses.
template <class Mask> struct HitBoard {
    u64* nearest;
    int* inner;      // if that is an instance, the primitive in its prototype
    u64* flat;       // the nearest of the surfaces that may be coplanar with others,
    u32* runner_up;  // and the bits of the distance to the next

    // Starts with what each lane has found for its own ray.
    DEVICE HitBoard(const World& world, const Query& query) {
        __shared__ u64 all_nearest[BLOCK_THREADS], all_flat[BLOCK_THREADS];
        __shared__ int all_inner[BLOCK_THREADS];
        __shared__ u32 all_runner_up[BLOCK_THREADS];
        const int lane = Mask::lane(), first = threadIdx.x - lane;
        nearest = all_nearest + first, inner = all_inner + first;
        flat = all_flat + first, runner_up = all_runner_up + first;
        nearest[lane] = key_of(world, query.hit);
        if (has(COPLANAR)) flat[lane] = nearest[lane], runner_up[lane] = bits_of(query.runner_up);
    }

    DEVICE float distance(int owner) const { return distance_in(nearest[owner]); }

    // All lanes call it, each with what it has `found` for the ray of some `owner`, which may be nothing.
    DEVICE void post(const World& world, int owner, const Query& found, bool is_flat) const {
        const u64 key = key_of(world, found.hit);
        const bool is_new = found.hit && atomicMin(nearest + owner, key) != key;
        const auto note = [&](float t) INLINED { atomicMin(runner_up + owner, bits_of(t)); };
        if (has(COPLANAR) && found.hit && is_flat) {
            const u64 other = atomicMin(flat + owner, key);
            note(other == key ? found.runner_up : min(found.runner_up, distance_in(max(key, other))));
        }
        Mask::sync();
        if (!HAS_INSTANCES) return;
        const bool leads = found.hit && nearest[owner] == key;
        if (leads && is_new) inner[owner] = found.hit.primitive;
        Mask::sync();
        if (leads && !is_new && atomicMin(inner + owner, found.hit.primitive) != found.hit.primitive && has(COPLANAR))
            note(found.hit.distance);
    }

    // Gives each lane the outcome for its own ray.
    DEVICE void collect(const World& world, Query& query) const {
        Mask::sync();
        const int lane = Mask::lane(), number = u32(nearest[lane]) - 1;
        const Shapes& instances = shapes_of<Instance>(world);
        const bool is_inner = HAS_INSTANCES && u32(number - instances.first) < instances.count;
        query.hit = {distance(lane), is_inner ? inner[lane] : number, is_inner ? number - instances.first : NOTHING, 0};
        if (has(COPLANAR)) query.runner_up = float_of(runner_up[lane]);
    }
};

#endif
