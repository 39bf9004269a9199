/* Part of the SIMD body: the sine and cosine of a vector of angles.
 *
 * An angle is reduced to q * pi / 2 + r, where q is a whole number and |r| is at most about pi / 4
 * (Cody-Waite reduction). Taylor series give the sine and cosine of r, and q mod 4 decides whether
 * they are swapped and which are negated. Angles beyond REDUCIBLE go to the C library. */
#ifndef QS_CPU_SIMD_SINCOS_H
#define QS_CPU_SIMD_SINCOS_H

#include "cpu/simd/vector.h"

/* QUARTER_TURN is pi / 2 as a sum of three parts. The first two have so few digits that their
 * products with q are exact for angles up to REDUCIBLE. Adding ROUNDER to a number rounds it to a
 * whole number, which then stands in the lowest bits of the sum's representation. */
#if QS_REAL_BITS == 32
static const scalar QUARTER_TURN[] = {0x1.92p0F, 0x1.fb4p-12F, 0x1.4442d2p-24F};
static const scalar REDUCIBLE = 0x1p13F, ROUNDER = 0x1.8p23F;
enum { TAYLOR_TERMS = 5 };
#else
static const scalar QUARTER_TURN[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
static const scalar REDUCIBLE = 0x1p20, ROUNDER = 0x1.8p52;
enum { TAYLOR_TERMS = 8 };
#endif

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
        /* Passing the addresses of copies lets the results of the usual case stay in registers. */
        real far_cosine = *cosine, far_sine = *sine;
        sincos_far(angle, &far_cosine, &far_sine);
        *cosine = far_cosine;
        *sine = far_sine;
    }
}

#endif
