/* Part of the SIMD body: a dense op on up to QS_SMALL_DENSE_BITS targets, for a narrow circuit's
 * state or for a tile. Each set of amplitudes that the op mixes is loaded into registers.
 *
 * Every entry of the matrix is a vector, so it may differ from lane to lane. The amplitude in
 * position p of the set at index i is that of i ^ offsets[p]. In a tile, several positions may be
 * lanes of the same vector. Only the first `n_vectors` positions are then different vectors, and
 * computing those covers all the amplitudes. */
#ifndef QS_CPU_SIMD_SMALL_DENSE_H
#define QS_CPU_SIMD_SMALL_DENSE_H

#include "cpu/schedule/gate_group.h"
#include "cpu/simd/amplitudes.h"
#include "kernel/matrix_math.h"

enum { SMALL_SIZE = 1 << QS_SMALL_DENSE_BITS, SMALL_ENTRIES = SMALL_SIZE * SMALL_SIZE };

typedef struct small_dense {
    unsigned bits, n_vectors;
    uint32_t offsets[SMALL_SIZE];
    const qs_walk *walk;
    uint32_t shift;          /* this is XORed into each index of the walk */
    unsigned lane_bits;      /* 0 for a narrow circuit */
    const real_bits *orders; /* as for reorder_lanes; NULL if no index has lane bits */
    qs_amplitude *ket, *bra;
    const qs_amplitude *entries; /* entries[p << bits | q] takes position q to position p */
    qs_amplitude *slopes;        /* in the same layout; NULL unless the op is trained */
} small_dense;

/* Which variant of the loops runs. The fields are constants once the functions are inlined. */
typedef struct small_form {
    unsigned size;
    bool crosses;
} small_form;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared */
#define EACH_POSITION(p, form) _Pragma("GCC unroll 8") for (unsigned p = 0; p < (form).size; p++)

QS_INLINE void load_set(const small_dense *op, small_form form, const qs_amplitude *state,
                        uint32_t corner, qs_amplitude *set) {
    EACH_POSITION (p, form) {
        const uint32_t index = corner ^ op->offsets[p];
        set[p] = reorder_lanes(op->orders, state[index >> op->lane_bits], index, form.crosses);
    }
}

QS_INLINE void store_position(const small_dense *op, small_form form, qs_amplitude *state,
                              uint32_t index, qs_amplitude value) {
    state[index >> op->lane_bits] = reorder_lanes(op->orders, value, index, form.crosses);
}

/* Position p of the product of a set with the matrix, or with its adjoint. The four real sums are
 * independent, which hides the latency of a multiply-add. */
QS_INLINE qs_amplitude small_product(const small_dense *op, small_form form, unsigned p,
                                     const qs_amplitude *set, bool adjoint) {
    qs_amplitude by_re = {0}, by_im = {0};
    EACH_POSITION (q, form) {
        const qs_amplitude entry = op->entries[adjoint ? q * form.size + p : p * form.size + q];
        by_re = (qs_amplitude){by_re.re + entry.re * set[q].re, by_re.im + entry.re * set[q].im};
        by_im = (qs_amplitude){by_im.re + entry.im * set[q].re, by_im.im + entry.im * set[q].im};
    }
    return adjoint ? (qs_amplitude){by_re.re + by_im.im, by_re.im - by_im.re}
                   : (qs_amplitude){by_re.re - by_im.im, by_re.im + by_im.re};
}

QS_INLINE void apply_small_as(const small_dense *op, small_form form) {
    EACH_INDEX (op->walk) {
        qs_amplitude set[SMALL_SIZE];
        const uint32_t corner = i ^ op->shift;
        load_set(op, form, op->ket, corner, set);
        for (unsigned p = 0; p < op->n_vectors; p++)
            store_position(op, form, op->ket, corner ^ op->offsets[p],
                           small_product(op, form, p, set, false));
    }
}

/* Adds partial sums of the slopes to their totals, and clears them. */
QS_INLINE void carry_slopes(qs_amplitude *totals, qs_amplitude *partial, small_form form) {
    for (unsigned e = 0; e < form.size * form.size; e++) {
        totals[e] = (qs_amplitude){totals[e].re + partial[e].re, totals[e].im + partial[e].im};
        partial[e] = (qs_amplitude){0};
    }
}

/* The slopes need the ket before the op, so this undoes the op whether or not that is asked for. */
QS_INLINE void step_small_back_as(const small_dense *op, small_form form) {
    qs_amplitude partial[SMALL_ENTRIES];
    for (unsigned e = 0; op->slopes && e < form.size * form.size; e++)
        partial[e] = op->slopes[e] = (qs_amplitude){0};
    EACH_INDEX (op->walk) {
        qs_amplitude set[SMALL_SIZE], before[SMALL_SIZE];
        const uint32_t corner = i ^ op->shift;
        load_set(op, form, op->ket, corner, set);
        for (unsigned q = 0; q < op->n_vectors; q++) {
            before[q] = small_product(op, form, q, set, true);
            store_position(op, form, op->ket, corner ^ op->offsets[q], before[q]);
        }
        load_set(op, form, op->bra, corner, set);
        for (unsigned q = 0; q < op->n_vectors; q++)
            store_position(op, form, op->bra, corner ^ op->offsets[q],
                           small_product(op, form, q, set, true));
        if (!op->slopes)
            continue;
        for (unsigned q = 0; q < op->n_vectors; q++) {
            EACH_POSITION (p, form) {
                qs_amplitude *sum = &partial[p * form.size + q];
                *sum = qs_add_conjugate_times(*sum, before[q], set[p]);
            }
        }
        if (visit % QS_TERMS_PER_CARRY == 0 || visit == count)
            carry_slopes(op->slopes, partial, form);
    }
}

QS_INLINE void run_small_sized(const small_dense *op, bool backward, unsigned size) {
    if (backward && op->orders)
        step_small_back_as(op, (small_form){size, true});
    else if (backward)
        step_small_back_as(op, (small_form){size, false});
    else if (op->orders)
        apply_small_as(op, (small_form){size, true});
    else
        apply_small_as(op, (small_form){size, false});
}

/* Applies the op to the ket. Going backward, it undoes the op on both states, and sets the slopes
 * of each lane. */
__attribute__((noinline)) static void run_small_dense(const small_dense *op, bool backward) {
    _Static_assert(QS_SMALL_DENSE_BITS == 3, "each size needs a branch here");
    if (op->bits == 1)
        run_small_sized(op, backward, 2);
    else if (op->bits == 2)
        run_small_sized(op, backward, 4);
    else
        run_small_sized(op, backward, 8);
}

#endif
