// The lanes of a warp walk the world's tree together. Rays differ greatly in their work, and a lane that kept to its
// own would mostly wait. So:
//
// - The primitives of the leaves that some lanes have come to are dealt out among all lanes.
// - A lane with nothing left to do takes an entry from another's stack, and walks that subtree for the other's ray.
//   (CoopRT, "Accelerating BVH Traversal for Ray Tracing via Cooperative Threads", does so in hardware.)
#pragma once
#include "hit_board.cuh"
#include "traverse.cuh"

#ifdef __CUDACC__

// A step is put off until so many lanes need it, unless too few others have a node to open meanwhile.
constexpr int FEWEST_THIEVES = 8, FEWEST_LEAVES = 5, FEWEST_NODES = 4;

// One lane's part in the search. `Mask` is as in portable/warp.cuh.
template <class Mask> struct Walker {
    const World& world;
    const Ray& own_ray;  // which other lanes read, as they do its interval
    const Interval& own_interval;
    HitBoard<Mask> board;

    VisitStack stack;
    int at, owner;  // the lane whose ray it walks for
    Slabs<float> slabs;
    float tmax;

    // An instance is a leaf that leads on into its prototype's tree. Distances there are still those of the world.
    int instance = NOTHING;  // that `at` lies in
    int outer_top = 0;       // the stack's entries up to this lie in the world
    int aimed_at = NOTHING;  // the instance that the `slabs` are for, and all that follows
    const GpuNode* nodes = world.nodes;
    Ray local_ray = own_ray;
    float stretch = 1;

    static DEVICE Vec3 shuffle(Vec3 a, int from) {
        return {Mask::shuffle(a.x, from), Mask::shuffle(a.y, from), Mask::shuffle(a.z, from)};
    }
    static DEVICE Ray shuffle(const Ray& ray, int from) {
        return {shuffle(ray.origin, from), shuffle(ray.direction, from),
                has(MOTION) ? Mask::shuffle(ray.time, from) : 0, Mask::shuffle(ray.skipped, from),
                HAS_INSTANCES ? Mask::shuffle(ray.skipped_instance, from) : NOTHING};
    }

    DEVICE const Shapes& instances() const { return shapes_of<Instance>(world); }
    DEVICE bool is_at_instance() const {
        return HAS_INSTANCES && at < 0 && instance == NOTHING &&
               u32(first_in(at) - instances().first) < instances().count;
    }

    // With ANY_HIT, a ray is dropped once it is blocked.
    template <bool ANY_HIT> DEVICE void search(int& steps) {
        for (;; ++steps) {
            if (is_node(at)) at = open_node(nodes[at], slabs, tmax, stack);
            if (const Mask at_leaves(at < 0 && !is_at_instance()); are_due(at_leaves)) {
                test_leaves(at_leaves);
                tmax = board.distance(owner);
                const bool is_blocked = ANY_HIT && tmax < Mask::shuffle(own_interval.blocked, owner);
                if (is_blocked) stack.clear();
                if (is_blocked || at_leaves.is_set) at = NOWHERE;
                if (has(COPLANAR)) tmax += tmax * world.tie_band;
            }
            if (at == NOWHERE && !stack.is_empty()) at = pop(instance);
            const Mask idle(at == NOWHERE);
            if (idle.count() >= min(FEWEST_THIEVES, Mask::SIZE)) {
                if (idle.all()) return;
                if (const Mask donors(!stack.is_empty()); donors.any()) steal(idle, donors);
            }
            if (HAS_INSTANCES) enter_or_leave_instance();
        }
    }

    DEVICE bool are_due(const Mask& at_leaves) const {
        return at_leaves.any() && (at_leaves.count() >= FEWEST_LEAVES || Mask(is_node(at)).count() < FEWEST_NODES);
    }

    // Also says if the entry lies outside the instance.
    DEVICE int pop(int& lies_in) {
        const int child = stack.pop(tmax);
        if (HAS_INSTANCES && stack.top < outer_top) lies_in = NOTHING, outer_top = stack.top;
        return child;
    }

    // Four lanes share a leaf, or two or one if there are too many leaves.
    DEVICE void test_leaves(const Mask& holders) {
        const int lane = Mask::lane(),
                  shift = holders.count() <= Mask::SIZE / 4 ? 2 : holders.count() <= Mask::SIZE / 2;
        const int holder = holders.lane_of_rank(lane >> shift), sharers = 1 << shift;
        const int leaf = Mask::shuffle(at, holder), whose = Mask::shuffle(owner, holder);
        const int inside = HAS_INSTANCES ? Mask::shuffle(instance, holder) : NOTHING;
        const float scale = HAS_INSTANCES ? Mask::shuffle(stretch, holder) : 1;
        const float tmin = HAS_TMIN ? Mask::shuffle(own_interval.tmin, whose) * scale : 0;
        Query query(HAS_INSTANCES ? shuffle(local_ray, holder) : shuffle(own_ray, whose), {tmin, 0, FAR});

        int primitive = first_in(leaf) + (lane & (sharers - 1));
        const int end = lane >> shift < holders.count() ? first_in(leaf) + count_in(leaf) : primitive;
        const auto test_share = [&](auto kind, const Shapes& shapes) INLINED {
            ROLLED do
                test(kind, world, shapes, primitive - shapes.first, query);
            while ((primitive += sharers) < end);
        };
        bool is_flat = true;
        if (primitive < end && inside == NOTHING) {
            with_kind_of<SURFACE_TREES & ~BIT<Instance>>(
                world, primitive, [&](auto kind, const Shapes& shapes) INLINED {
                    test_share(kind, shapes), is_flat = IS_FLAT<decltype(kind)>;
                });
        } else if (primitive < end) {
            const Prototype& prototype = prototype_of(world, inside);
            dispatch<PROTOTYPES>(Kinds{}, prototype.kind,
                                 [&](auto kind, int) INLINED { test_share(kind, shapes_in(prototype)); });
        }
        if (inside != NOTHING && query.hit) {
            query.hit.instance = inside;
            query.hit.distance = leave_instance(instances(), inside, query.hit.distance, scale);
            query.runner_up = leave_instance(instances(), inside, query.runner_up, scale);
        }
        board.post(world, whose, query, is_flat);
    }

    // The n-th idle lane takes the top entry of the n-th donor, and a copy of its ray. Others copy their own.
    DEVICE void steal(const Mask& idle, const Mask& donors) {
        int gift = NOWHERE, lies_in = instance;
        if (donors.is_set && donors.rank() < idle.count()) gift = pop(lies_in);
        const bool takes = idle.is_set && idle.rank() < donors.count();
        const int donor = donors.lane_of_rank(idle.rank()), from = takes ? donor : Mask::lane();
        gift = Mask::shuffle(gift, from), owner = Mask::shuffle(owner, from), tmax = Mask::shuffle(tmax, from);
        if (takes) at = gift;
        slabs = {shuffle(slabs.inv_dir, from), shuffle(slabs.to_enter, from), shuffle(slabs.to_exit, from)};
        if (!HAS_INSTANCES) return;
        lies_in = Mask::shuffle(lies_in, from), aimed_at = Mask::shuffle(aimed_at, from);
        nodes = Mask::shuffle(nodes, from), local_ray = shuffle(local_ray, from),
        stretch = Mask::shuffle(stretch, from);
        if (takes) instance = lies_in, outer_top = 0;
    }

    DEVICE void enter_or_leave_instance() {
        if (is_at_instance())
            instance = original_of(instances(), first_in(at) - instances().first), at = ROOT, outer_top = stack.top;
        const Mask turning(at != NOWHERE && aimed_at != instance);
        if (!turning.any()) return;
        const Ray ray = shuffle(own_ray, owner);
        if (!turning.is_set) return;
        aimed_at = instance, local_ray = ray, stretch = 1, nodes = world.nodes;
        if (instance != NOTHING)
            local_ray = enter_instance(instances(), instance, ray, stretch),
            nodes = prototype_of(world, instance).nodes;
        slabs = slabs_of(local_ray.origin, local_ray.direction * stretch);
    }
};

// Goes on with the queries of some lanes.
template <bool ANY_HIT, class Mask> DEVICE void search_tree(Mask lanes, const World& world, const Ray& ray,
                                                            const Interval& interval, Query& query, int& steps) {
    Visit room[(1 + HAS_INSTANCES) * STACK_SIZE + 1];
    Walker<Mask> walker = {world,
                           ray,
                           interval,
                           {world, query},
                           VisitStack(room),
                           lanes.is_set && query.goes_on() ? ROOT : NOWHERE,
                           Mask::lane(),
                           slabs_of(ray.origin, ray.direction),
                           query.tmax()};
    walker.template search<ANY_HIT>(steps);
    walker.board.collect(world, query);
}

#endif
