/* Converts between the indices of a state and the outcomes of a qs_readout, for every backend. The
 * indices that have a given outcome are
 *
 *     origin ^ qs_combine(x_masks, outcome | rest << bits),  for all values of `rest`. */
#ifndef QS_KERNEL_READOUT_MATH_H
#define QS_KERNEL_READOUT_MATH_H

#ifndef QS_KERNEL
#include "kernel/angle_math.h"
#endif

/* Returns the XOR of x_masks[first + b] over the set bits b of `bits`. */
QS_INLINE unsigned qs_readout_move(QS_GLOBAL const qs_readout *readout, unsigned first,
                                   unsigned bits) {
    unsigned move = 0;
    for (; bits; bits &= bits - 1)
        move ^= readout->x_masks[first + qs_lowest_bit(bits)];
    return move;
}

QS_INLINE unsigned qs_readout_outcome(QS_GLOBAL const qs_readout *readout, unsigned index) {
    unsigned outcome = 0;
    for (unsigned b = 0; b < readout->bits; b++)
        outcome |= qs_dot(readout->z_masks[b], index ^ readout->origin) << b;
    return outcome;
}

#endif
