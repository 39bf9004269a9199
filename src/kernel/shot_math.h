/* Drawing shots from one row's state, for every backend. It follows readout_math.h and philox.h.
 * The includer defines `qs_cells`, a state, with qs_cell(cells, index, part) and qs_set_cell(cells,
 * index, part, value).
 *
 * A shot measures the wires one by one, each with a random number of its own. Rounding then changes
 * a shot about as often as it changes a probability. One search of the cumulative sums would go
 * astray that many times more often as there are amplitudes.
 *
 * The chances for this form a binary tree over the outcomes, which replaces the state. A node has
 * the outcomes that share their bits from some level up. Its weight goes to the real part of its
 * first outcome, and its lower half's share of that to the imaginary part of its upper half's
 * first. */
#ifndef QS_KERNEL_SHOT_MATH_H
#define QS_KERNEL_SHOT_MATH_H

#ifndef QS_KERNEL
#include "kernel/philox.h"
#include "kernel/readout_math.h"
#endif

enum { QS_RE, QS_IM };

QS_INLINE real qs_tree_weight(qs_cells cells, unsigned index, unsigned level) {
    const real re = qs_cell(cells, index, QS_RE);
    const real im = level ? 0 : qs_cell(cells, index, QS_IM);
    return level ? re : re * re + im * im;
}

/* Builds node number `node` of level `top`, when those of level `bottom` are there. */
QS_INLINE void qs_tree_grow(qs_cells cells, QS_GLOBAL const qs_readout *readout, unsigned bottom,
                            unsigned top, unsigned node) {
    const unsigned first = readout->origin ^ qs_readout_move(readout, top, node);
    for (unsigned level = bottom; level < top; level++) {
        for (unsigned i = 0, lower = first; i < 1U << (top - level - 1); i++) {
            lower ^= qs_readout_move(readout, level + 1, i & -i); /* in the Gray code */
            const unsigned upper = lower ^ readout->x_masks[level];
            const real zero = qs_tree_weight(cells, lower, level);
            const real one = qs_tree_weight(cells, upper, level), both = zero + one;
            qs_set_cell(cells, lower, QS_RE, both);
            /* A GPU's x / x need not be 1, and what cannot happen must never be drawn. */
            qs_set_cell(cells, upper, QS_IM, zero < one ? zero / both : 1 - one / both);
        }
    }
}

/* Strictly between 0 and 1, and exact. */
QS_INLINE real qs_uniform(unsigned word) {
    const unsigned dropped = sizeof(real) == sizeof(float) ? 9 : 0;
    return ((real)(word >> dropped) + (real)0.5F) * ((real)(1U << dropped) * (real)0x1p-32F);
}

QS_INLINE bool qs_tree_is_sound(qs_cells cells, QS_GLOBAL const qs_readout *readout) {
    const real total = qs_cell(cells, readout->origin, QS_RE);
    return total > 0 && isfinite(total);
}

/* A shot on its way down the tree. It starts at the readout's origin, with no outcome or words. */
typedef struct qs_shot {
    unsigned index, outcome;
    qs_words words; /* the next random numbers */
} qs_shot;

/* The random numbers for four wires, from a multiple of four on. */
QS_INLINE qs_words qs_shot_words(qs_uint64 seed, qs_uint64 row, unsigned shot, unsigned wire) {
    const qs_words counter = {shot, wire / 4, (unsigned)row, (unsigned)(row >> 32)};
    return qs_philox(counter, seed);
}

/* Measures the next wire, whose pair this is. */
QS_INLINE void qs_shot_descend(qs_shot *shot, qs_cells cells, unsigned x_mask) {
    const unsigned bit = qs_uniform(shot->words.a) >= qs_cell(cells, shot->index ^ x_mask, QS_IM);
    const qs_words rest = {shot->words.b, shot->words.c, shot->words.d, 0};
    shot->index ^= x_mask & -bit;
    shot->outcome = 2 * shot->outcome + bit;
    shot->words = rest;
}

#endif
