// Random numbers without state: each is a function of the seed, the pixel, the sample's index and a dimension.
//
// They are the points of a rank-1 lattice: point k of 2^32 has the coordinates k g / 2^32, modulo 1, for a fixed vector
// g. A pixel starts at a point that a hash chooses, and its samples add their indices to that with the bits reversed.
// So any 2^m in a row make a smaller lattice, shifted at random, which is spread evenly in all dimensions at once.
#pragma once
#include "vec3.cuh"

constexpr u32 GOLDEN = 0x9e3779b9u;

template <class T> DEVICE T hash(T x) {
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return x ^ x >> 15;
}

// The draws of a path, numbered so that each dimension always serves the same purpose.
constexpr int CAMERA_DRAW = 0, TIME_DRAW = -1;
DEVICE int scatter_draw(int depth) { return 2 * depth - 1; }  // direction, then lobe and roulette
DEVICE int light_draw(int depth) { return 2 * depth; }        // place on the light, then which light

DEVICE int light_tree_draw(int depth) { return -depth; }  // only a stream

// The vector g, four dimensions for each draw from TIME_DRAW on: see benchmarks/lattice.py.
constexpr int LATTICE_DRAWS = 16;
TABLE RowOf<u32> LATTICE[LATTICE_DRAWS] = {
    {0xd66b5b01, 0x42f90e65, 0x1bfb7601, 0x4c69e043}, {0x69efb8e5, 0xd0711a01, 0x7386674d, 0x1787c995},
    {0x55bae3f1, 0x99a03eb7, 0xd02d2d87, 0xba82f32b}, {0xfe2bfc3b, 0x301a48bd, 0xe1569f51, 0x0e1e11a3},
    {0x8ee7e16d, 0x4664647b, 0x338bcdbf, 0xa84d8d4b}, {0x4e428097, 0x8ff0a973, 0x4299d7db, 0x266a759f},
    {0xbfca2939, 0x6ec0eaf5, 0xadc010cb, 0xab5714c1}, {0xf1fb8737, 0x6c3b911d, 0x3840a32f, 0xa2185483},
    {0xef58ff61, 0xf7a9e2cd, 0xde2e2c4d, 0xaedd524b}, {0x6152ead9, 0x644181eb, 0x0a2f12b3, 0x2fefce07},
    {0x553ea003, 0x5890eddf, 0x94697827, 0x82d53f65}, {0xb14507b9, 0xe426433d, 0xe084db1f, 0xc68b5a53},
    {0xfa02e80f, 0x517205dd, 0xe84d117f, 0xec9974bd}, {0x394a067d, 0x788d8a5f, 0x91c46853, 0xb19a2381},
    {0xb349d3ff, 0x1b71faeb, 0x7a1954a1, 0x1ac35c3d}, {0xf5340d97, 0x33b036ed, 0x72f7bbdd, 0xe26b410f}};

// The random numbers of one sample of one pixel. `T` is `u32`, or on the host also `Words`.
template <class T> struct SamplerOf {
    T seed;    // the pixel's
    T sample;  // its index among the pixel's

    DEVICE T point() const { return seed + reverse_bits(sample); }

    // Four numbers in [0, 1). Draws beyond the lattice's dimensions matter little, and each takes a point at random.
    DEVICE auto draw(int number) const {
        const RowOf<u32> g = LATTICE[min(number - TIME_DRAW, LATTICE_DRAWS - 1)];
        const T k = number - TIME_DRAW < LATTICE_DRAWS ? point() : hash(point() - number * GOLDEN);
        const auto fraction = [](T x) INLINED { return to_float(x >> 8) * 0x1p-24f; };
        return RowOf<decltype(fraction(k))>{fraction(k * g.x), fraction(k * g.y), fraction(k * g.z), fraction(k * g.w)};
    }

    // Starts a stream of independent numbers, for decisions whose count is not known beforehand.
    DEVICE T stream(int number) const { return hash(~point() + number * GOLDEN); }
};
using Sampler = SamplerOf<u32>;

// A stream's next number, or the one so many later.
DEVICE float random_ahead(u32 stream, int later) { return int(hash(stream + (later + 1) * GOLDEN) >> 8) * 0x1p-24f; }
DEVICE float next_random(u32& stream) { return random_ahead(stream += GOLDEN, -1); }
