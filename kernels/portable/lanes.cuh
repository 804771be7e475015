// Numbers that hold several values at once on the host, and just one on a GPU.
//
// On a GPU `Floats` is `float`. The host uses it to test LANES boxes, primitives or rays with one vector instruction.
// Arithmetic, comparisons, `&`, `|` and `? :` read the same for both.
//
// A program that needs no vector instructions defines ONE_LANE, as their header is slow to compile.
#pragma once
#include "target.cuh"

template <class T> struct alignas(sizeof(T) > 16 ? sizeof(T) : 16) RowOf {
    T x, y, z, w;
};
using Row = RowOf<float>;

// The number in each lane of a `T`.
template <class T> DEVICE T splat(float x) { return x - T{}; }

// What both kinds of number can do, for one value.
DEVICE float square_root(float x) { return sqrtf(x); }
DEVICE float to_float(u32 x) { return int(x); }
DEVICE float to_float(int x) { return x; }
DEVICE int to_int(float x) { return int(x); }
DEVICE float absolute(float x) { return fabsf(x); }
DEVICE float sign_of(float x) { return copysignf(1.f, x); }
template <class T> DEVICE T lane_of(T x, int) { return x; }
DEVICE u32 mask_of(bool condition) { return condition; }
DEVICE int least(int x) { return x; }
DEVICE int ordinal_of(float x) { return bits_of(x); }  // sorts as x does, if x is not negative

#if defined(__CUDACC__) || defined(ONE_LANE)

constexpr int LANES = 1;
using Floats = float;
using Ints = int;
using Words = u32;

DEVICE Floats spread(float x) { return x; }
DEVICE Ints lane_numbers() { return 0; }
DEVICE Floats fused(Floats a, Floats b, Floats c) { return fmaf(a, b, c); }
template <class RowAt> DEVICE Row rows_by_lane(RowAt row_at) { return *row_at(0); }

#else

// GCC takes longer to read all of <immintrin.h> than to compile a small program, so it gets only the parts in use.
#if defined(__AVX2__) && !defined(__clang__) && __GNUC__ < 16
#define _IMMINTRIN_H_INCLUDED
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#elif defined(__AVX2__)
#include <immintrin.h>
#endif
#ifdef __AVX2__
constexpr int LANES = 8;
#else
constexpr int LANES = 4;
#endif
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int Ints __attribute__((vector_size(4 * LANES)));
typedef u32 Words __attribute__((vector_size(4 * LANES)));
typedef float Floats4 __attribute__((vector_size(16)));

DEVICE Floats spread(float x) { return x - Floats{}; }
DEVICE Floats absolute(Floats x) { return (Floats)((Words)x & 0x7fffffff); }
DEVICE Floats sign_of(Floats x) { return (Floats)(((Words)x & 0x80000000) | 0x3f800000); }
DEVICE float lane_of(Floats x, int lane) { return x[lane]; }
DEVICE int lane_of(Ints x, int lane) { return x[lane]; }
DEVICE Ints ordinal_of(Floats x) { return (Ints)x; }
DEVICE Words bits_of(Floats x) { return (Words)x; }
DEVICE Floats float_of(Words bits) { return (Floats)bits; }
DEVICE Ints to_int(Floats x) { return __builtin_convertvector(x, Ints); }
DEVICE Floats to_float(Ints x) { return __builtin_convertvector(x, Floats); }
DEVICE Floats to_float(Words x) { return to_float((Ints)x); }

#ifdef __AVX2__

DEVICE Ints lane_numbers() { return Ints{0, 1, 2, 3, 4, 5, 6, 7}; }
DEVICE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
DEVICE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
DEVICE Floats square_root(Floats x) { return _mm256_sqrt_ps(x); }
DEVICE u32 mask_of(Ints condition) { return _mm256_movemask_ps((Floats)condition); }
DEVICE int least(Ints x) {
    __m128i half = _mm_min_epi32(_mm256_castsi256_si128((__m256i)x), _mm256_extracti128_si256((__m256i)x, 1));
    half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4e));
    return _mm_cvtsi128_si32(_mm_min_epi32(half, _mm_shuffle_epi32(half, 0xb1)));
}

template <class RowAt> DEVICE RowOf<Floats> rows_by_lane(RowAt row_at) {
    Floats pair[4];
    UNROLLED for (int i = 0; i < 4; ++i)
        pair[i] =
            _mm256_insertf128_ps(_mm256_castps128_ps256(load<Floats4>(row_at(i))), load<Floats4>(row_at(i + 4)), 1);
    const Floats xy01 = _mm256_unpacklo_ps(pair[0], pair[1]), zw01 = _mm256_unpackhi_ps(pair[0], pair[1]);
    const Floats xy23 = _mm256_unpacklo_ps(pair[2], pair[3]), zw23 = _mm256_unpackhi_ps(pair[2], pair[3]);
    return {_mm256_shuffle_ps(xy01, xy23, 0x44), _mm256_shuffle_ps(xy01, xy23, 0xee),
            _mm256_shuffle_ps(zw01, zw23, 0x44), _mm256_shuffle_ps(zw01, zw23, 0xee)};
}

#else  // any other processor: the compiler picks the instructions

DEVICE Ints lane_numbers() { return Ints{0, 1, 2, 3}; }
DEVICE Floats square_root(Floats x) { return Floats{sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
DEVICE u32 mask_of(Ints condition) {
    return (condition[0] & 1) | (condition[1] & 2) | (condition[2] & 4) | (condition[3] & 8);
}
DEVICE int least(Ints x) { return min(min(x[0], x[1]), min(x[2], x[3])); }
template <class RowAt> DEVICE RowOf<Floats> rows_by_lane(RowAt row_at) {
    const Row a = *row_at(0), b = *row_at(1), c = *row_at(2), d = *row_at(3);
    return {Floats{a.x, b.x, c.x, d.x}, Floats{a.y, b.y, c.y, d.y}, Floats{a.z, b.z, c.z, d.z},
            Floats{a.w, b.w, c.w, d.w}};
}

#endif

DEVICE Floats inverse_sqrt(Floats x) { return 1 / square_root(x); }

#if defined(__AVX2__) && defined(__FMA__)
DEVICE Floats fused(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
#else
DEVICE Floats fused(Floats a, Floats b, Floats c) { return a * b + c; }
#endif

#endif

template <class T> DEVICE T reverse_bits(T x) {
#if defined(__CUDACC__)
    return __brev(x);
#else
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
    x = (x >> 8 & 0x00ff00ff) | (x & 0x00ff00ff) << 8;
    return x >> 16 | x << 16;
#endif
}

#if defined(__GFNI__) && defined(__AVX2__) && !defined(__CUDACC__) && !defined(ONE_LANE)
DEVICE Words reverse_bits(Words x) {
    const auto bytes =
        __builtin_ia32_vgf2p8affineqb_v32qi((__v32qi)x, (__v32qi)_mm256_set1_epi64x(0x8040201008040201), 0);
    return (Words)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)(0x00010203 + (lane_numbers() & 3) * 0x04040404));
}
#endif

DEVICE Ints spread_int(int x) { return x + Ints{}; }
DEVICE RowOf<Floats> spread(Row row) { return {spread(row.x), spread(row.y), spread(row.z), spread(row.w)}; }

// A lane's worth from an aligned array in device memory. On a GPU, the trips of an unrolled loop share one fetch.
DEVICE Floats lanes_at(const float* array, int first) {
#ifdef __CUDACC__
    return fetch_four(array + (first & ~3))[first & 3];
#else
    return load<Floats>(array + first);
#endif
}

// Lane i takes rows[i * stride], or rows[indices[i]].
DEVICE RowOf<Floats> load_rows(const Row* rows, int stride) {
    return rows_by_lane([&](int lane) INLINED { return rows + lane * stride; });
}
template <class T> DEVICE RowOf<Floats> rows_at(const Row* rows, T indices) {
    return rows_by_lane([&](int lane) INLINED { return rows + lane_of(indices, lane); });
}
DEVICE Row rows_at(const Row* rows, int index) { return rows[index]; }

template <class Mask, class T> DEVICE void store_where(Mask wanted, void* to, T value) {
    store(to, wanted ? value : load<T>(to));
}
