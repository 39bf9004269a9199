/* Part of the SIMD body: the vector type `real`, and operations on its lanes. The build sets the
 * precision with QS_REAL_BITS and the vector's size with QS_VECTOR_BYTES. A `real_bits` is a vector
 * of integers of the same size. As a mask, it has all ones in the lanes that it selects and zeros
 * in the others. */
#ifndef QS_CPU_SIMD_VECTOR_H
#define QS_CPU_SIMD_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if QS_REAL_BITS == 32
typedef float scalar;
typedef uint32_t scalar_bits;
#else
typedef double scalar;
typedef uint64_t scalar_bits;
#endif

typedef scalar real __attribute__((vector_size(QS_VECTOR_BYTES)));
typedef scalar_bits real_bits __attribute__((vector_size(QS_VECTOR_BYTES)));

enum { QS_LANES = QS_VECTOR_BYTES / sizeof(scalar) };

enum { LANE_BITS = QS_LANES == 16 ? 4 : QS_LANES == 8 ? 3 : QS_LANES == 4 ? 2 : 1 };

/* A sum over a state has two levels: after this many terms, the partial sum is added to a total and
 * begins again at zero. In a uniform superposition all terms are equal, so the rounding errors of a
 * single sum would all have the same sign. */
enum { QS_TERMS_PER_CARRY = 32 };

#define QS_LANE(value, lane) ((value)[lane])

static inline real qs_splat(double number) {
    return (scalar)number - (real){0};
}

static inline real blend(real_bits mask, real yes, real no) {
    return (real)((mask & (real_bits)yes) | (~mask & (real_bits)no));
}

static inline real qs_abs(real value) {
    return (real)((real_bits)value << 1 >> 1);
}

static inline real_bits lane_numbers(void) {
    real_bits numbers;
#pragma GCC unroll 16
    for (int l = 0; l < QS_LANES; l++)
        numbers[l] = (scalar_bits)l;
    return numbers;
}

/* Returns the vector whose lane l is value[from[l]]. */
static inline real shuffle(real value, real_bits from) {
#ifdef __clang__ /* Clang lacks the built-in, but recognises this loop as a shuffle */
    real shuffled;
    for (int l = 0; l < QS_LANES; l++)
        shuffled[l] = value[from[l]];
    return shuffled;
#else
    return __builtin_shuffle(value, from);
#endif
}

static inline double add_lanes(real value) {
#pragma GCC unroll 4
    for (unsigned bit = LANE_BITS; bit--;)
        value += shuffle(value, lane_numbers() ^ (scalar_bits)1 << bit);
    return value[0];
}

static inline bool any_lane(real_bits mask) {
    uint64_t words[QS_VECTOR_BYTES / sizeof(uint64_t)], any = 0;
    memcpy(words, &mask, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        any |= words[i];
    return any;
}

#endif
