// From evenly spread numbers in [0, 1) to evenly spread points. All are closed forms: a rejection loop would undo the
// sampler's stratification.
#pragma once
#include "vec3.cuh"

// The point at a distance from the z axis and a height along it, `turn` of the way around.
template <class T> DEVICE Vector<T> around_z(T radius, T z, T turn) {
    T sine, cosine;
    sincos_turns(turn - 0.5f, sine, cosine);
    return {radius * cosine, radius * sine, z};
}

template <class T> DEVICE Vector<T> in_disc(T u, T v) { return around_z(square_root(u), T{}, v); }

// A direction whose z is at least 1 - height. Small caps keep their precision, as they would not if given by a cosine.
template <class T> DEVICE Vector<T> in_cap(T height, T u, T v) {
    const T drop = u * height;
    return around_z(square_root(max(drop * (2 - drop), T{})), 1 - drop, v);
}

DEVICE Vec3 on_sphere(float u, float v) { return in_cap(2.f, u, v); }

// A guess from the exponent's bits, then two of Halley's steps.
DEVICE float cube_root(float x) {
    float root = float_of(bits_of(x + 1e-12f) / 3 + 0x2a510680u);
    UNROLLED for (int step = 0; step < 2; ++step) {
        const float cube = root * root * root;
        root *= (cube + 2 * x) / (2 * cube + x);
    }
    return root;
}

DEVICE Vec3 in_ball(float u, float v, float w) { return on_sphere(u, v) * cube_root(w); }

// With pdf cos / pi about z.
DEVICE Vec3 cosine_weighted(float u, float v) { return around_z(sqrtf(u), sqrtf(1 - u), v); }

// atan2(y, x) in turns, right to 1e-7 (Abramowitz and Stegun 4.4.49).
template <class T> DEVICE T turns_of(T y, T x) {
    const T ax = absolute(x), ay = absolute(y), t = min(ax, ay) / (max(ax, ay) + 1e-30f), s = t * t, s2 = s * s;
    const T low = 1 - 0.3333314528f * s + s2 * (0.1999355085f - 0.1420889944f * s);
    const T high = 0.1065626393f - 0.0752896400f * s + s2 * (0.0429096138f - 0.0161657367f * s + 0.0028662257f * s2);
    const T octant = t * (low + s2 * s2 * high) * (0.5f / PI);
    const T quadrant = 0.125f + (0.125f - octant) * sign_of(ay - ax);
    return (0.25f - (0.25f - quadrant) * sign_of(x)) * sign_of(y);
}
