/* Part of the SIMD body: shuffles that move lanes among several vectors. */
#ifndef QS_CPU_SIMD_SHUFFLES_H
#define QS_CPU_SIMD_SHUFFLES_H

#include "cpu/simd/amplitudes.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared */
#define EACH_UNROLLED(i, count) _Pragma("GCC unroll 16") for (size_t i = 0; i < (count); i++)

/* Returns the vector whose lane l is lane from[l] of `low`, or lane from[l] - QS_LANES of `high`.
 */
QS_INLINE real shuffle_two(real low, real high, real_bits from) {
#ifdef __clang__
    return blend((real_bits)(from < QS_LANES), shuffle(low, from % QS_LANES),
                 shuffle(high, from % QS_LANES));
#else
    return __builtin_shuffle(low, high, from);
#endif
}

/* Takes lanes from the two vectors in turn, from their first halves or from their second. */
QS_INLINE real interleave(real even, real odd, size_t half) {
    const real_bits lanes = lane_numbers();
    return shuffle_two(even, odd,
                       (lanes >> 1) + (lanes & 1) * QS_LANES + (scalar_bits)(half * QS_LANES / 2));
}

/* Takes the even lanes of both vectors, or the odd ones. */
QS_INLINE real every_other(real low, real high, scalar_bits odd) {
    return shuffle_two(low, high, 2 * lane_numbers() + odd);
}

/* Transposes QS_LANES vectors in place. Each step swaps one bit of the lane's number with the same
 * bit of the vector's. */
QS_INLINE void transpose_square(real *square) {
    EACH_UNROLLED (step, LANE_BITS) {
        const scalar_bits bit = (scalar_bits)1 << step;
        const real_bits low = (lane_numbers() & ~bit) | (lane_numbers() & bit)
                                                            << (LANE_BITS - step);
        EACH_UNROLLED (i, QS_LANES) {
            if (i & bit)
                continue;
            const real first = square[i], second = square[i | bit];
            square[i] = shuffle_two(first, second, low);
            square[i | bit] = shuffle_two(first, second, low | bit);
        }
    }
}

#endif
