// Kernels that call one part of the renderer at a time. All arguments are plain arrays, or structs of kernels/.
#include "closest.cuh"
#include "../../kernels/integrator/path.cuh"

// Item i is sample first + i % samples of pixel i / samples.
KERNEL draw_numbers(Items items, UNIFORM World world, UNIFORM View view, int number, int first, int samples, Row* drawn) {
    for (int item : items) {
        const Task task = task_at(view, item / samples, first + item % samples, 0);
        drawn[item] = Sampler{task.seed, u32(task.sample)}.draw(number);
    }
}

// `which` follows WARPS in test_warps.py.
KERNEL warp_numbers(Items items, int which, float height, const Row* randoms, Vec3* points) {
    for (int item : items) {
        const Row r = randoms[item];
        points[item] = which == 0   ? in_disc(r.x, r.y)
                       : which == 1 ? in_cap(height, r.x, r.y)
                       : which == 2 ? on_sphere(r.x, r.y)
                       : which == 3 ? in_ball(r.x, r.y, r.z)
                                    : cosine_weighted(r.x, r.y);
    }
}

// The world's first material on the plane z = 0, with a shading normal that may lean.
DEVICE Shading shade(const World& world, Vec3 to_viewer, Vec3 normal, int front, Surface& surface) {
    surface.body = world.bodies;
    surface.normal = {0, 0, 1};
    surface.shading_normal = normal;
    surface.front = front;
    Shading shading;
    shade(material_of(world, surface), surface, to_viewer, shading);
    return shading;
}

KERNEL sample_material(Items items, UNIFORM World world, Vec3 to_viewer, Vec3 normal, int front, const Row* randoms,
                       Vec3* directions, Vec3* weights, float* pdfs) {
    for (int item : items) {
        Surface surface = {};
        const Shading shading = shade(world, to_viewer, normal, front, surface);
        const BsdfSample scatter = sample_bsdf(shading, surface, randoms[item]);
        directions[item] = scatter.direction, weights[item] = scatter.weight, pdfs[item] = scatter.pdf;
    }
}

KERNEL evaluate_material(Items items, UNIFORM World world, Vec3 to_viewer, Vec3 normal, int front, const Vec3* directions,
                         Vec3* values, float* pdfs) {
    for (int item : items) {
        Surface surface = {};
        const Shading shading = shade(world, to_viewer, normal, front, surface);
        const BsdfEval response = eval_bsdf(shading, surface, directions[item]);
        values[item] = response.value, pdfs[item] = response.pdf;
    }
}

KERNEL sample_lights(Items items, UNIFORM World world, Vec3 point, Vec3 normal, float time, const Row* randoms,
                     Vec3* directions, float* pdfs, int* lights) {
    for (int item : items) {
        const LightSample found = sample_light(world, {point, normal}, time, randoms[item], hash(u32(item)));
        directions[item] = found.towards.direction, pdfs[item] = found.towards.pdf, lights[item] = found.light;
    }
}

// The pdf of light sampling that a scattered ray is weighed against, read back from the share of light it keeps.
KERNEL weigh_lights(Items items, UNIFORM World world, Vec3 point, Vec3 normal, float time, const Vec3* directions,
                    float* pdfs) {
    for (int item : items) {
        const Ray ray = {point, directions[item], time, NOTHING, NOTHING};
        int steps = 0;
        const Hit hit = intersect_closest(world, ray, steps);
        const Surface surface = hit ? surface_at(world, ray, hit) : Surface{};
        const auto kept = [&](float pdf) {
            return hit ? light_from_surface(world, ray, hit, surface, {normal, pdf}).x
                       : light_from_sky(world, point, eval_sky(world.sky, ray.direction), {normal, pdf}).x;
        };
        constexpr float SMALL = 1e-3f;
        const float lost = kept(0) - kept(SMALL);  // exactly 0 where no light is aimed at, as a GPU's x / x - 1 is not
        pdfs[item] = lost > 0 ? SMALL * sqrtf(lost / kept(SMALL)) : 0;
    }
}

KERNEL light_chances(Items items, UNIFORM World world, Vec3 point, Vec3 normal, float* chances) {
    for (int item : items) chances[item] = light_pmf(world.near, {point, normal}, item);
}

KERNEL aim_at_portals(Items items, UNIFORM View view, Vec3 point, Vec3 normal, const Row* randoms, Vec3* directions,
                      float* pdfs, float* pmfs) {
    for (int item : items) {
        const Sighting<float> aim = sight(view.portals, point, normal, normal, randoms[item]);
        directions[item] = aim.direction, pdfs[item] = aim.aimed.pdf, pmfs[item] = aim.pmf;
    }
}

KERNEL weigh_portals(Items items, UNIFORM View view, Vec3 point, const Vec3* directions, float* pdfs) {
    for (int item : items) pdfs[item] = portals_pdf(view.portals, point, directions[item]);
}

// The world's first material at the origin. What is left of the fourth number goes to Russian roulette.
KERNEL guide_material(Items items, UNIFORM World world, UNIFORM View view, Vec3 to_viewer, Vec3 normal,
                      const Row* randoms, Vec3* directions, Vec3* weights, float* leftovers) {
    for (int item : items) {
        Surface surface = {};
        const Shading shading = shade(world, to_viewer, normal, 1, surface);
        Row random = randoms[item];
        PathState path = PathState::start(view);
        const BsdfSample found = guide(view, path, {surface, shading}, sample_bsdf(shading, surface, random), random);
        directions[item] = found.direction, weights[item] = found.weight, leftovers[item] = random.w;
    }
}
