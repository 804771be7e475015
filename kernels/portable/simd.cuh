// The host's side of lanes.cuh: 16 lanes with AVX-512, 8 with AVX2, and else 4, for which the compiler picks the
// instructions.
#pragma once
#include "target.cuh"

#ifndef __CUDACC__

// GCC takes longer to read all of <immintrin.h> than to compile a small program, so it gets only the parts in use.
#if defined(__AVX2__) && !defined(__clang__) && __GNUC__ < 16
#define _IMMINTRIN_H_INCLUDED
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#if defined(__AVX512DQ__) && !defined(EIGHT_LANES)
#include <avx512fintrin.h>
#include <avx512dqintrin.h>
#endif
#elif defined(__AVX2__)
#include <immintrin.h>
#endif

#if defined(__AVX512DQ__) && !defined(EIGHT_LANES)
#define SIMD_LANES 16
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define SIMD_LANES 8
#define X86(name) _mm256_##name
#else
#define SIMD_LANES 4
#endif

constexpr int LANES = SIMD_LANES;
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int Ints __attribute__((vector_size(4 * LANES)));
typedef u32 Words __attribute__((vector_size(4 * LANES)));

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

DEVICE Ints lane_numbers() {
#if SIMD_LANES == 16
    return Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#elif SIMD_LANES == 8
    return Ints{0, 1, 2, 3, 4, 5, 6, 7};
#else
    return Ints{0, 1, 2, 3};
#endif
}

// Lane i takes lane indices[i] of `a` followed by `b`, modulo their length.
template <class T> DEVICE T permuted(T a, T b, Ints indices) {
#ifdef __clang__
    T taken;
    UNROLLED for (int lane = 0; lane < LANES; ++lane)
        taken[lane] = (indices[lane] & LANES ? b : a)[indices[lane] & (LANES - 1)];
    return taken;
#else
    return __builtin_shuffle(a, b, indices);
#endif
}
template <class T> DEVICE T permuted(T x, Ints indices) { return permuted(x, x, indices & (LANES - 1)); }

// The lanes of two vectors in turn: of their first halves, or of their second.
template <class T> DEVICE T interleaved(T a, T b, int half) {
    return permuted(a, b, (lane_numbers() >> 1) + (lane_numbers() & 1) * LANES + half * LANES / 2);
}

// Turns the rows of a square into its columns.
template <class T> DEVICE void transpose(T (&square)[LANES]) {
    UNROLLED for (int step = 1; step < LANES; step *= 2) {
        T mixed[LANES];
        UNROLLED for (int i = 0; i < LANES; ++i)
            mixed[i] = interleaved(square[i / 2], square[i / 2 + LANES / 2], i % 2);
        UNROLLED for (int i = 0; i < LANES; ++i)
            square[i] = mixed[i];
    }
}

// Writes a record of so many words for each lane.
template <int WORDS, class Record> DEVICE void store_transposed(const Floats* words, Record* records) {
    UNROLLED for (int first = 0; first < WORDS; first += LANES) {
        Floats square[LANES];
        UNROLLED for (int i = 0; i < LANES; ++i)
            square[i] = words[first + i];
        transpose(square);
        UNROLLED for (int lane = 0; lane < LANES; ++lane)
            store(reinterpret_cast<float*>(records + lane) + first, square[lane]);
    }
}

#ifdef X86
DEVICE Floats min(Floats a, Floats b) { return X86(min_ps)(a, b); }
DEVICE Floats max(Floats a, Floats b) { return X86(max_ps)(a, b); }
DEVICE Floats square_root(Floats x) { return X86(sqrt_ps)(x); }
#else
DEVICE Floats square_root(Floats x) { return Floats{sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
#endif
DEVICE Floats inverse_sqrt(Floats x) { return 1 / square_root(x); }

#if defined(X86) && defined(__FMA__)
DEVICE Floats fused(Floats a, Floats b, Floats c) { return X86(fmadd_ps)(a, b, c); }
#else
DEVICE Floats fused(Floats a, Floats b, Floats c) { return a * b + c; }
#endif

template <class T> DEVICE auto least(T x) -> decltype(+x[0]) {
    UNROLLED for (int step = LANES / 2; step > 0; step /= 2)
        x = min(x, permuted(x, lane_numbers() ^ step));
    return x[0];
}

// Lane i takes array[indices[i]].
DEVICE Floats gather(const float* array, Ints indices) {
#if SIMD_LANES == 16
    return _mm512_i32gather_ps((__m512i)indices, array, sizeof(float));
#else
    Floats taken;
    UNROLLED for (int lane = 0; lane < LANES; ++lane)
        taken[lane] = array[indices[lane]];
    return taken;
#endif
}
DEVICE Ints gather(const int* array, Ints indices) { return (Ints)gather((const float*)array, indices); }

// A bit for each lane, and back.
DEVICE u32 mask_of(Ints condition) {
#if SIMD_LANES == 16
    return _mm512_movepi32_mask((__m512i)condition);
#elif SIMD_LANES == 8
    return _mm256_movemask_ps((Floats)condition);
#else
    return (condition[0] & 1) | (condition[1] & 2) | (condition[2] & 4) | (condition[3] & 8);
#endif
}
DEVICE Ints lanes_in(u32 mask) { return (int(mask) & 1 << lane_numbers()) != 0; }

// The lanes in a mask, moved down to the first.
DEVICE Ints compressed(Ints x, u32 mask) {
#if SIMD_LANES == 16
    return (Ints)_mm512_mask_compress_epi32((__m512i)x, mask, (__m512i)x);
#else
    static constexpr struct Orders {
        u32 nibbles[1 << LANES] = {};
        constexpr Orders() {
            for (int i = 1; i < 1 << LANES; ++i) nibbles[i] = nibbles[i & (i - 1)] << 4 | __builtin_ctz(i);
        }
    } orders;
    return permuted(x, int(orders.nibbles[mask]) >> 4 * lane_numbers());
#endif
}

// A node has 8 boxes and a leaf up to 8 primitives, so 16 lanes are two spans of 8, each for a ray of its own.
constexpr int SPAN = LANES < 8 ? LANES : 8, SPANS = LANES / SPAN;

// Span s takes `value_of(s)` in each lane, or the numbers at `address_of(s)`.
template <class T, class ValueOf> DEVICE T spread_spans(ValueOf value_of) {
    return lane_numbers() < SPAN ? value_of(0) - T{} : value_of(SPANS - 1) - T{};
}
template <class T, class At> DEVICE T load_spans(At address_of) {
#if SIMD_LANES == 16
    return (T)_mm512_insertf32x8(_mm512_castps256_ps512(load<__m256>(address_of(0))), load<__m256>(address_of(1)), 1);
#else
    return load<T>(address_of(0));
#endif
}
template <class T> DEVICE void store_span(void* to, T x) { __builtin_memcpy(to, &x, SPAN * sizeof(float)); }

// Span s takes one of the 16 words at `address_of(s)` in each lane.
template <class At> DEVICE Floats spread_word(At address_of, int word) {
    if (SPANS == 1) return spread(address_of(0)[word]);
    return permuted(load<Floats>(address_of(0)), load<Floats>(address_of(1)), word + lane_numbers() / SPAN * LANES);
}

// Lane i takes the row at `row_at(i)`.
template <class RowAt> DEVICE RowOf<Floats> rows_by_lane(RowAt row_at) {
#ifdef X86
    Floats every_fourth[4];
    UNROLLED for (int i = 0; i < 4; ++i) {
        const auto row = [&](int later) INLINED { return load<__m128>(row_at(i + later)); };
#if SIMD_LANES == 16
        const Floats two = _mm512_insertf32x4(_mm512_castps128_ps512(row(0)), row(4), 1);
        every_fourth[i] = _mm512_insertf32x4(_mm512_insertf32x4(two, row(8), 2), row(12), 3);
#else
        every_fourth[i] = _mm256_insertf128_ps(_mm256_castps128_ps256(row(0)), row(4), 1);
#endif
    }
    const auto [a, b, c, d] = every_fourth;
    const Floats xy01 = X86(unpacklo_ps)(a, b), zw01 = X86(unpackhi_ps)(a, b);
    const Floats xy23 = X86(unpacklo_ps)(c, d), zw23 = X86(unpackhi_ps)(c, d);
    return {X86(shuffle_ps)(xy01, xy23, 0x44), X86(shuffle_ps)(xy01, xy23, 0xee), X86(shuffle_ps)(zw01, zw23, 0x44),
            X86(shuffle_ps)(zw01, zw23, 0xee)};
#else
    const Row a = load<Row>(row_at(0)), b = load<Row>(row_at(1)), c = load<Row>(row_at(2)), d = load<Row>(row_at(3));
    return {Floats{a.x, b.x, c.x, d.x}, Floats{a.y, b.y, c.y, d.y}, Floats{a.z, b.z, c.z, d.z},
            Floats{a.w, b.w, c.w, d.w}};
#endif
}

#endif
