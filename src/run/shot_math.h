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
#ifndef QS_RUN_SHOT_MATH_H
#define QS_RUN_SHOT_MATH_H

#ifndef QS_KERNEL
#include "run/philox.h"
#include "run/readout_math.h"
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
        for (unsigned i = 0; i < 1U << (top - level - 1); i++) {
            const unsigned lower = first ^ qs_readout_move(readout, level + 1, i);
            const unsigned upper = lower ^ readout->pairs[level];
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

/* Gives all ones if the state was not finite. */
QS_INLINE qs_uint64 qs_draw_shot(qs_cells cells, QS_GLOBAL const qs_readout *readout,
                                 qs_uint64 seed, qs_uint64 row, unsigned shot) {
    unsigned index = readout->origin, outcome = 0;
    const real total = qs_cell(cells, index, QS_RE);
    if (!(total > 0 && isfinite(total)))
        return ~(qs_uint64)0;
    qs_words words = {0, 0, 0, 0};
    for (unsigned wire = 0; wire < readout->bits; wire++) {
        const qs_words counter = {shot, wire / 4, (unsigned)row, (unsigned)(row >> 32)};
        const qs_words rest = {words.b, words.c, words.d, 0};
        words = wire % 4 ? rest : qs_philox(counter, seed);
        const unsigned pair = readout->pairs[readout->bits - 1 - wire];
        const unsigned bit = qs_uniform(words.a) >= qs_cell(cells, index ^ pair, QS_IM);
        index ^= pair & -bit;
        outcome = 2 * outcome + bit;
    }
    return outcome;
}

#endif
