// The pilot: a few paths from the camera, whose every segment is written down. gpurt/guiding/ learns from them
// where the light comes from.
#include "integrator/path.cuh"
#include "host/intersect.cuh"

constexpr int PILOT_DEPTH = 8;

struct Segment {
    Vec3 origin, direction;
    float length;
    Vec3 normal;   // of the surface at its end; zero if there is none
    float weight;  // the path's throughput along it
    float light;   // what the camera gets from its end: emission, the sky, or a light sample
};

// An item is a path, with room for PILOT_DEPTH segments, which start as zeros. Two paths share each camera ray.
KERNEL pilot(Items items, UNIFORM World world, UNIFORM View view, int first_path, Segment* segments) {
    const PathTracer tracer = {world, view};
    for (int item : items) {
        const u32 number = first_path + item;
        const Sampler shared = {view.seed, number / 2};
        const Row place = shared.draw(CAMERA_DRAW);
        Path path = {PathState::start(view), {{}, {}, 0, NOTHING, NOTHING}, {hash(hash(number) ^ view.seed), 0}, 1};
        sample_camera<false>(view, shared, (place.x - 0.5f) * view.width - place.x,
                             (place.y - 0.5f) * view.height - place.y, path.ray.origin, path.ray.direction,
                             path.ray.time);
        int steps = 0;
        for (bool alive = true; alive; ++path.depth) {
            const Ray ray = path.ray;
            const Hit hit = tracer.find_hit(OneLane(), path, steps);
            const Vec3 normal = hit ? surface_at(world, ray, hit).normal : Vec3{};
            const float weight = luminance(path.throughput);
            LightSums sums = {};
            if (!hit) tracer.escape(path, sums);
            alive = hit && tracer.bounce(OneLane(), path, hit, sums, steps);
            segments[item * PILOT_DEPTH + path.depth - 1] = {ray.origin, ray.direction, hit.distance,
                                                             normal,     weight,        luminance(sums.color)};
        }
    }
}
