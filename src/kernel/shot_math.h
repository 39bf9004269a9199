/* Draws shots from one row's state, for every backend. The includer defines what angle_math.h
 * lists, and the type `qs_cells` of a state, with qs_cell(cells, index, part) and
 * qs_set_cell(cells, index, part, value).
 *
 * A shot measures the wires one by one, each with a random number of its own. The chance that
 * rounding changes a shot is then about the rounding error of one probability. With one search of
 * the cumulative sums, that chance would be larger by a factor of the number of amplitudes.
 *
 * The conditional probabilities form a binary tree, which overwrites the state. A node of level L
 * stands for the 2^L outcomes that agree in their bits from L up, and its weight is the sum of
 * their |amplitude|^2. Bit L - 1 divides those outcomes into a lower and an upper half. A node is
 * stored in the real parts of two cells, so that a real state has room for the tree too:
 *
 *     at its first outcome            its weight, until its parent replaces that
 *     at its upper half's first one   weight of the lower half / its weight */
#ifndef QS_KERNEL_SHOT_MATH_H
#define QS_KERNEL_SHOT_MATH_H

#ifndef QS_KERNEL
#include "kernel/philox.h"
#include "kernel/readout_math.h"
#endif

enum { QS_RE, QS_IM };

/* The weight of the node of a level whose first outcome is at `index`. Level 0 has the
 * amplitudes. */
QS_INLINE real qs_tree_weight(qs_cells cells, unsigned index, unsigned level) {
    const real re = qs_cell(cells, index, QS_RE);
    const real im = level ? 0 : qs_cell(cells, index, QS_IM);
    return level ? re : re * re + im * im;
}

/* Builds node number `node` of level `top` and the nodes below it. Level `bottom` must be
 * complete. */
QS_INLINE void qs_tree_grow(qs_cells cells, QS_GLOBAL const qs_readout *readout, unsigned bottom,
                            unsigned top, unsigned node) {
    const unsigned first = readout->origin ^ qs_readout_move(readout, top, node);
    for (unsigned level = bottom; level < top; level++) {
        for (unsigned i = 0, lower = first; i < 1U << (top - level - 1); i++) {
            lower ^= qs_readout_move(readout, level + 1, i & -i); /* a Gray code step */
            const unsigned upper = lower ^ readout->x_masks[level];
            const real zero = qs_tree_weight(cells, lower, level);
            const real one = qs_tree_weight(cells, upper, level), both = zero + one;
            qs_set_cell(cells, lower, QS_RE, both);
            /* An outcome of probability 0 must never be drawn, so the ratio must then be exactly 0
             * or 1. On a GPU x / x need not be 1, but 0 / x is 0. */
            qs_set_cell(cells, upper, QS_RE, zero < one ? zero / both : 1 - one / both);
        }
    }
}

/* Returns (k + 1/2) / 2^b, where k is the word's top b bits: 23 in float32 and all 32 in float64.
 * The result is exact, and lies strictly between 0 and 1. */
QS_INLINE real qs_uniform(unsigned word) {
    const unsigned dropped = sizeof(real) == sizeof(float) ? 9 : 0;
    return ((real)(word >> dropped) + (real)0.5F) * ((real)(1U << dropped) * (real)0x1p-32F);
}

/* Whether the root's weight, which is the state's squared norm, is positive and finite. */
QS_INLINE bool qs_tree_is_sound(qs_cells cells, QS_GLOBAL const qs_readout *readout) {
    const real total = qs_cell(cells, readout->origin, QS_RE);
    return total > 0 && isfinite(total);
}

/* A shot on its way down the tree. At the root, `index` is the readout's origin and the other
 * fields are zero. */
typedef struct qs_shot {
    unsigned index, outcome;
    qs_words words; /* the next random numbers */
} qs_shot;

/* The random numbers for the four wires from `wire` on, which is a multiple of four. They depend
 * only on the arguments, and so not on which device draws the shot. */
QS_INLINE qs_words qs_shot_words(qs_uint64 seed, qs_uint64 row, unsigned shot, unsigned wire) {
    const qs_words counter = {shot, wire / 4, (unsigned)row, (unsigned)(row >> 32)};
    return qs_philox(counter, seed);
}

/* Gives the X mask of a shot's wire, or 0 if it is idle. `level` is that of the shot's node, and
 * becomes that of the next. */
QS_INLINE unsigned qs_shot_x_mask(QS_GLOBAL const qs_readout *readout, unsigned wire,
                                  unsigned *level) {
    return readout->idle >> wire & 1 ? 0 : readout->x_masks[--*level];
}

/* Measures the next wire, which has that X mask, and uses up one random number. */
QS_INLINE void qs_shot_descend(qs_shot *shot, qs_cells cells, unsigned x_mask) {
    const real threshold = qs_cell(cells, shot->index ^ x_mask, QS_RE);
    const unsigned bit = (x_mask != 0) & (qs_uniform(shot->words.a) >= threshold);
    const qs_words rest = {shot->words.b, shot->words.c, shot->words.d, 0};
    shot->index ^= x_mask & -bit;
    shot->outcome = 2 * shot->outcome + bit;
    shot->words = rest;
}

#endif
