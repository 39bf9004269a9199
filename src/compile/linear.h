/* The linear form of a program, for calls of many rows on few bits.
 *
 * A run of ops that all rows share is one matrix M. A call makes M once, by taking basis states
 * through those ops. Each row then costs one product with M, whatever the run's depth:
 *
 *     after[i]  = sum over j of M[i][j] * before[index(j)]          the ket after and before M
 *
 * Only the columns that a row can reach are made. Column j is that of the basis state index(j),
 * which qs_linear_index gives, and `before` is 0 at all other indices. Going backward, the rows add
 * up a slope for each entry, and take the bra through M only if something before M is trained:
 *
 *     slope[i][j]          = sum over rows of bra_after[i] * conj(before[index(j)])
 *     bra_before[index(j)] = sum over i of conj(M[i][j]) * bra_after[i]
 *
 * One backward sweep of the columns turns the slopes into the gradient of the weights within M.
 *
 * The form consists of two ordinary programs, which have the bits and the indices of the whole. The
 * shared weights' gradient is the sum of theirs. NaN in M must reach every row's norm, as it does
 * in any product that skips no zeros. */
#ifndef QS_COMPILE_LINEAR_H
#define QS_COMPILE_LINEAR_H

#include "compile/program.h"

enum { QS_MIN_LINEAR_BITS = 2, QS_MAX_LINEAR_BITS = 10 };

typedef struct qs_linear_form {
    /* Makes M, with a row for each column. Row j has the bits of j as its inputs, from the lowest,
     * as the numbers 0 and 1. Its final ket is column j, which must not be normalised, and its bra
     * there is column j of the slopes. The program has a backward sweep just when slopes are
     * wanted, and it reads no weights that are per row. */
    qs_program *columns;
    uint32_t n_columns;
    uint32_t start_bits; /* the bits of an index that may be 1 before M */

    /* Takes the call's rows, with the mode, the arrays and the outputs of the whole program. M acts
     * after the first `cut` ops. The program's `backward` range is that of its own ops, so the bra
     * is needed for the slopes even if it has no backward sweep. */
    qs_program *rows;
    size_t cut;

    /* Whether the state before M is real. The ops before M are then product ops about Y, or there
     * are none and the embeddings have no imaginary parts. The compiler turns RX into RY, and puts
     * the phases into M. Only the real part of bra_before then has a bearing on any gradient. */
    bool real_start;
} qs_linear_form;

/* Spreads the bits of a column's number over the `start_bits`, in their order. */
static inline uint32_t qs_linear_index(const qs_linear_form *form, uint32_t column) {
    uint32_t index = 0;
    for (uint32_t rest = form->start_bits; column; rest &= rest - 1, column >>= 1)
        index |= (column & 1) << qs_lowest_bit(rest);
    return index;
}

/* Whether the rows have no ops but product ops before M, and none after it. A row is then a start,
 * one product and the outputs. Embeddings and product ops never occur together. */
static inline bool qs_linear_is_bare(const qs_linear_form *form) {
    return form->rows->ops.count == form->rows->n_product_ops;
}

/* Whether M has trained ops, so that the rows must add up its slopes. */
static inline bool qs_linear_wants_slopes(const qs_linear_form *form) {
    return qs_program_has_backward(form->columns);
}

/* Whether something before M is trained, so that the bra must go back through M. */
static inline bool qs_linear_passes_bra(const qs_linear_form *form) {
    return form->rows->trains_embeddings || form->rows->backward.first_visited < form->cut;
}

/* Shots have no linear form. It rounds differently, and a row's shots must not depend on the number
 * of rows. */
static inline bool qs_linear_is_possible(const qs_program *program) {
    return program->n_bits >= QS_MIN_LINEAR_BITS && program->n_bits <= QS_MAX_LINEAR_BITS &&
           !program->mode.shots;
}

/* Whether a call has so many rows that it is worth compiling its program with `linear` in the mode.
 */
bool qs_linear_may_pay(const qs_program *program, size_t rows);

/* What a backend's steps cost, in the units of qs_program.work as its sweeps do them. */
typedef struct qs_linear_rates {
    double product; /* one real multiply-add of a product with M, or of the slopes */
    double entry;   /* storing, adding up and moving one entry of M, once in a call */
    double fixed;   /* the rest that a call pays once, such as launches or waking threads */
    double columns; /* how many times its work the columns' program takes */
    size_t grain;   /* the rows that fill the device, since fewer take as long */
} qs_linear_rates;

typedef struct qs_linear_cost {
    double once, for_row;
} qs_linear_cost;

qs_linear_cost qs_linear_cost_of(const qs_linear_form *form, qs_linear_rates rates);

/* Whether a call of `rows` rows should take the program's linear form, which must exist. Equal
 * arguments give equal answers. A backend asks this last, once it knows that it can run the form
 * and has the memory, and takes the form just if the answer is yes. */
bool qs_linear_pays(const qs_program *program, qs_linear_rates rates, size_t rows);

#endif
