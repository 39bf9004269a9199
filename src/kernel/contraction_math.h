/* Runs the contractions of a mixed program (compile/mixed/records.h) on one row, for every backend.
 * The includer defines what angle_math.h lists. */
#ifndef QS_KERNEL_CONTRACTION_MATH_H
#define QS_KERNEL_CONTRACTION_MATH_H

#ifndef QS_KERNEL
#include "base/unitarity.h"
#include "compile/mixed/mixed.h"
#include "kernel/angle_math.h"
#endif

/* One row's part of the array that a tensor names. Its cell c is at[c * stride]. */
typedef struct qs_tensor_array {
    QS_GLOBAL scalar *at;
    size_t stride;
} qs_tensor_array;

/* The XOR of the masks that the bits of `number` select. */
QS_INLINE unsigned qs_tensor_move(QS_GLOBAL const unsigned *masks, unsigned number) {
    unsigned move = 0;
    for (; number; number &= number - 1)
        move ^= masks[qs_lowest_bit(number)];
    return move;
}

QS_INLINE qs_tensor_array qs_tensor_cells(qs_tensor_array array,
                                          QS_GLOBAL const qs_tensor *tensor) {
    array.at += (tensor->offset[0] | (qs_uint64)tensor->offset[1] << 32) * array.stride;
    return array;
}

/* A probability of 0 comes out as a rounding error of about the precision times 2^(-bits / 2). That
 * outcome must not be drawn, so an amplitude is 0 up to a few times that error. */
QS_INLINE void qs_contraction_store(QS_GLOBAL scalar *cell, unsigned action, unsigned bits,
                                    scalar sum) {
    const scalar error = sizeof(scalar) == sizeof(float) ? 0x1p-21F : 0x1p-50F;
    if (action == QS_ADD_SUM)
        sum += *cell;
    else if (action == QS_STORE_GUARD)
        sum = sum >= -QS_PROBE_TOLERANCE && sum <= QS_PROBE_TOLERANCE ? 0 : NAN;
    else if (action == QS_STORE_PROBABILITY)
        sum = sum < 0 ? 0 : sum;
    else if (action == QS_STORE_AMPLITUDE)
        sum = sum * (scalar)(1U << bits / 2) < error ? 0 : (scalar)sqrt((qs_number)sum);
    *cell = sum;
}

/* Computes `count` of a contraction's 2^outer_bits results, from number `first` on. The results and
 * the terms of each go in the order of the Gray code, so that each step takes one XOR. */
QS_INLINE void qs_contract(QS_GLOBAL const qs_contraction *contraction, qs_tensor_array result,
                           qs_tensor_array a, qs_tensor_array b, unsigned first, unsigned count) {
    result = qs_tensor_cells(result, &contraction->result);
    a = qs_tensor_cells(a, &contraction->a);
    b = qs_tensor_cells(b, &contraction->b);
    const unsigned n_terms = 1U << contraction->inner_bits;
    unsigned in_result = 0, in_a = 0, in_b = 0;
    for (unsigned i = first, step = first ^ first >> 1; i - first < count; i++, step = i & -i) {
        in_result ^= qs_tensor_move(contraction->result.outer, step);
        in_a ^= qs_tensor_move(contraction->a.outer, step);
        in_b ^= qs_tensor_move(contraction->b.outer, step);
        scalar sum = a.at[in_a * a.stride] * b.at[in_b * b.stride];
        for (unsigned j = 1, at_a = in_a, at_b = in_b; j < n_terms; j++) {
            at_a ^= contraction->a.inner[qs_lowest_bit(j)];
            at_b ^= contraction->b.inner[qs_lowest_bit(j)];
            sum += a.at[at_a * a.stride] * b.at[at_b * b.stride];
        }
        qs_contraction_store(result.at + in_result * result.stride, contraction->action,
                             contraction->outer_bits, sum);
    }
}

#endif
