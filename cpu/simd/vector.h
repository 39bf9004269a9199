/* The vector type of the SIMD body, from QS_REAL_BITS and QS_VECTOR_BYTES, with its sine and
 * cosine. */
#ifndef QS_CPU_SIMD_VECTOR_H
#define QS_CPU_SIMD_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* pi / 2 is in three parts, the first two so short that their products with a count of quarter
 * turns are exact for angles up to REDUCIBLE. Adding ROUNDER rounds to a whole number, and leaves
 * it in the lowest bits. */
#if QS_REAL_BITS == 32
typedef float scalar;
typedef uint32_t scalar_bits;
static const scalar QUARTER_TURN[] = {0x1.92p0F, 0x1.fb4p-12F, 0x1.4442d2p-24F};
static const scalar REDUCIBLE = 0x1p13F, ROUNDER = 0x1.8p23F;
enum { TAYLOR_TERMS = 5 };
#else
typedef double scalar;
typedef uint64_t scalar_bits;
static const scalar QUARTER_TURN[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
static const scalar REDUCIBLE = 0x1p20, ROUNDER = 0x1.8p52;
enum { TAYLOR_TERMS = 8 };
#endif

typedef scalar real __attribute__((vector_size(QS_VECTOR_BYTES)));
typedef scalar_bits real_bits __attribute__((vector_size(QS_VECTOR_BYTES)));

enum { QS_LANES = QS_VECTOR_BYTES / sizeof(scalar) };

enum { LANE_BITS = QS_LANES == 16 ? 4 : QS_LANES == 8 ? 3 : QS_LANES == 4 ? 2 : 1 };

/* A long sum is carried over to a second one this often. On a flat state the terms are equal, and
 * their roundings would all go one way. */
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

/* Gives lane l the value of lane from[l]. */
static inline real shuffle(real value, real_bits from) {
#ifdef __clang__ /* which has no such built-in, but knows this loop */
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

/* The sum over k from 1 of (-square)^k / (2k + shift)!, for a shift of 0 or 1. */
static inline real taylor_tail(real square, int shift) {
    static const double factorials[] = {1,
                                        1,
                                        2,
                                        6,
                                        24,
                                        120,
                                        720,
                                        5040,
                                        40320,
                                        362880,
                                        3628800,
                                        39916800,
                                        479001600,
                                        6227020800,
                                        87178291200,
                                        1307674368000,
                                        20922789888000,
                                        355687428096000};
    real sum = qs_splat(1 / factorials[2 * TAYLOR_TERMS + shift]);
#pragma GCC unroll 8
    for (int k = TAYLOR_TERMS - 1; k > 0; k--)
        sum = (scalar)(1 / factorials[2 * k + shift]) - square * sum;
    return -square * sum;
}

static __attribute__((noinline, cold)) void sincos_far(real angle, real *cosine, real *sine) {
    for (int l = 0; l < QS_LANES; l++) {
        if (fabs((double)angle[l]) > REDUCIBLE) {
            (*cosine)[l] = (scalar)cos((double)angle[l]);
            (*sine)[l] = (scalar)sin((double)angle[l]);
        }
    }
}

/* A lane's result does not depend on the other lanes. NaN and infinity give NaN. */
static inline __attribute__((always_inline)) void qs_sincos(real angle, real *cosine, real *sine) {
    const real rounded = angle * (scalar)M_2_PI + ROUNDER, quarters = rounded - ROUNDER;
    const real rest = angle - quarters * QUARTER_TURN[0] - quarters * QUARTER_TURN[1] -
                      quarters * QUARTER_TURN[2];
    const real_bits c = (real_bits)(1 + taylor_tail(rest * rest, 0));
    const real_bits s = (real_bits)(rest + rest * taylor_tail(rest * rest, 1));

    const real_bits quadrant = (real_bits)rounded, swap = (c ^ s) & -(quadrant & 1);
    *cosine = (real)(c ^ swap ^ ((quadrant + 1) & 2) << (QS_REAL_BITS - 2));
    *sine = (real)(s ^ swap ^ (quadrant & 2) << (QS_REAL_BITS - 2));
    if (any_lane((real_bits)(angle * angle > REDUCIBLE * REDUCIBLE))) {
        /* Copies, so that the results of the usual case can stay in registers. */
        real far_cosine = *cosine, far_sine = *sine;
        sincos_far(angle, &far_cosine, &far_sine);
        *cosine = far_cosine;
        *sine = far_sine;
    }
}

#endif
