// Light from infinitely far away: the gradient or map, and any suns. They are sampled as one light.
#pragma once
#include "../math/sampling.cuh"
#include "../scene/features.cuh"

struct Sun {
    Vec3 direction;
    float height;  // 1 - the cosine of its radius
    Vec3 radiance;
    float probability;  // of being chosen for a sample of the sky
};

// Cumulative distributions over n choices. Each is n + 1 long, and several may follow one another.
struct Cdf {
    const float* sums;  // running, from 0 to 1
    const int* guides;  // the guide table: the choice that the random number i / n gives
};

struct Sky {
    Vec3 bottom, top;   // the gradient, unless there is a map
    Frame axes;         // right, up, front
    const Row* texels;  // the map: radiance, and the probability of being sampled; top row first, with a border
    int width, height;
    Cdf rows, columns;  // a row, and then a texel of it
    float map_probability;
    const Sun* suns;
    int sun_count;
    float irradiance;  // roughly, from the map and the suns together
};

// What the sky holds in one direction. `T` is `float`, or on the host also `Floats`.
template <class T> struct SkyEval {
    Vector<T> radiance;
    T pdf;  // with which `sample_sky` picks that direction
};

// The map has a border of one texel, so that the four around any place need no wrapping.
template <class T> DEVICE SkyEval<T> eval_map(const Sky& sky, Vector<T> direction) {
    const T x = dot(direction, sky.axes.x), y = dot(direction, sky.axes.y), z = dot(direction, sky.axes.z);
    const T sine = square_root(square(x) + square(z));
    // Clamped, since a host's unused lanes may hold anything.
    const T across = min(max(0.5f + turns_of(x, -z), T{}), splat<T>(1)) * float(sky.width) + 0.5f;
    const T down = min(max(2 * turns_of(sine, y), T{}), splat<T>(1)) * float(sky.height) + 0.5f;
    const auto column = to_int(across), row = to_int(down), corner = row * (sky.width + 2) + column;
    const T right = across - to_float(column), below = down - to_float(row);

    Vector<T> radiance = {};
    T probability = {};
    UNROLLED for (int i = 0; i < 4; ++i) {
        const RowOf<T> texel = rows_at(sky.texels + (i & 1) + (i >> 1) * (sky.width + 2), corner);
        const T weight = (i & 1 ? right : 1 - right) * (i >> 1 ? below : 1 - below);
        radiance += xyz(texel) * weight;
        probability += texel.w * weight;
    }
    const float scale = sky.map_probability * sky.width * sky.height / (2 * PI * PI);
    return {radiance, probability * scale / max(sine, splat<T>(1e-6f))};
}

template <class T> DEVICE SkyEval<T> eval_sky(const Sky& sky, Vector<T> direction) {
    SkyEval<T> light =
        has(SKY_MAP) && sky.texels
            ? eval_map(sky, direction)
            : SkyEval<T>{sky.bottom + (sky.top - sky.bottom) * (0.5f + 0.5f * dot(direction, sky.axes.y)), T{}};
    for (int i = 0; has(SUNS) && i < sky.sun_count; ++i) {
        const Sun& sun = sky.suns[i];
        const T inside = squared_length(direction - sun.direction) <= 2 * sun.height ? splat<T>(1) : T{};
        light.radiance += sun.radiance * inside;
        light.pdf += inside * (sun.probability / (2 * PI * sun.height));
    }
    return light;
}

// Draws from the `table`-th table, and stretches what is left of the random number back to [0, 1).
template <class T, class Int> DEVICE Int sample_cdf(const Cdf& cdf, Int table, int count, T& random) {
    const Int start = table * (count + 1), guide = start + min(to_int(random * float(count)), count - 1 + Int{});
    Int at = start + gather(cdf.guides, guide);
    for (Int left = start + gather(cdf.guides + 1, guide) - at + 1; mask_of(left > 1); left -= left >> 1)
        at = gather(cdf.sums, at + (left >> 1)) <= random ? at + (left >> 1) : at;
    const T below = gather(cdf.sums, at);
    random = min(max((random - below) / (gather(cdf.sums + 1, at) - below), T{}), splat<T>(BELOW_ONE));
    return at - start;
}

// From -1 to 1, most often near 0. Spread so around a texel's centre, samples follow the bilinear filter exactly.
template <class T> DEVICE T tent(T random) {
    return sign_of(random - 0.5f) * (1 - square_root(1 - absolute(2 * random - 1)));
}

template <class T> DEVICE Vector<T> sample_map(const Sky& sky, T u, T v) {
    const auto row = sample_cdf(sky.rows, to_int(T{}), sky.height, u),
               column = sample_cdf(sky.columns, row, sky.width, v);
    const T down = (to_float(row) + 0.5f + tent(u)) / float(sky.height);
    const T across = (to_float(column) + 0.5f + tent(v)) / float(sky.width);
    T sine, cosine;
    sincos_turns(0.5f * down, sine, cosine);
    const Vector<T> around = around_z(absolute(sine), cosine, across + 1 - to_float(to_int(across + 1)));
    return from_local(sky.axes, vec(around.y, around.z, -around.x));
}

template <class T> DEVICE Vector<T> sample_suns(const Sky& sky, T choice, T u, T v) {
    auto word = to_int(T{});  // the first of the chosen sun's
    ROLLED for (int i = 0; i < sky.sun_count - 1; ++i)
        word = (choice -= sky.suns[i].probability) >= 0 ? word + int(sizeof(Sun) / sizeof(float)) : word;
    const auto field = [&](const float& of_first) INLINED { return gather(&of_first, word); };
    const Vec3& axis = sky.suns->direction;
    return from_local(frame_around(vec(field(axis.x), field(axis.y), field(axis.z))),
                      in_cap(field(sky.suns->height), u, v));
}

// Only for a sky whose `irradiance` is above zero.
template <class T> DEVICE Vector<T> sample_sky(const Sky& sky, T choice, T u, T v) {
    if (!has(SKY_MAP) || !has(SUNS)) return has(SUNS) ? sample_suns(sky, choice, u, v) : sample_map(sky, u, v);
    const auto of_map = choice < sky.map_probability;
    Vector<T> direction = {};
    if (mask_of(of_map)) direction = sample_map(sky, u, v);
    if (!mask_of(choice >= sky.map_probability)) return direction;
    const Vector<T> sun = sample_suns(sky, choice - sky.map_probability, u, v);
    return {of_map ? direction.x : sun.x, of_map ? direction.y : sun.y, of_map ? direction.z : sun.z};
}
