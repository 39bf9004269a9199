/* Part of the SIMD body: on a few wires, consecutive gate groups that are the same for every row
 * cost less as one dense matrix M. The schedule says which groups those are.
 *
 * Each thread builds its own M. Column j is the basis state |j> after those groups, so the basis
 * states go through the ordinary forward sweep as if they were rows, one in each lane.
 *
 * The columns also give the gradient. At an op with generator P, write M = B A, where A ends with
 * the op. Let ket[r] be row r's ket before M, and bra[r] its bra after M. Then the sum over rows of
 * the generator overlaps is
 *
 *     sum_r Im <bra[r]| B P A |ket[r]>  =  sum_j Im <c[j]| B P A |j>,
 *     where c[j] = sum_r conj(ket[r][j]) * bra[r].
 *
 * So the rows only add to the "column bras" c[j], and one ordinary backward sweep of the columns,
 * with c[j] as the bra of column j, gives the overlaps of all the thread's rows.
 *
 * With size = 2^n_bits, the arrays of matrix_memory hold:
 *
 *     forward[j * size + i]            M[i][j], one complex number
 *     inverse[j * size + i]            conj(M[j][i])
 *     column_bras[2 * (j * size + i)]  the real part of c[j][i]; the imaginary part follows
 *     kets[v * stride + i]             amplitude i of the kets of vector v, a row in each lane
 *     bras[v * stride + i]             the same for the bras
 *
 * Here v counts the up to VECTORS_PER_SUM vectors of rows that add to c[j] together. */
#ifndef QS_CPU_SIMD_DENSE_MATRIX_H
#define QS_CPU_SIMD_DENSE_MATRIX_H

#include "cpu/simd/narrow_sweep.h"

/* This many independent sums are computed together, to hide the latency of a multiply-add. */
enum { SIDE_BY_SIDE = 1 << QS_CPU_LEAST_MATRIX_BITS };

/* Sets the ket to the columns of M from `first` on, one in each lane. */
static void sweep_columns(const qs_cpu_task *task, const workspace *space, size_t first) {
    for (size_t i = 0; i < space->size; i++) {
        const real_bits own = (real_bits)(lane_numbers() + (scalar_bits)first == (scalar_bits)i);
        space->ket[i] = (qs_amplitude){blend(own, qs_splat(1), qs_splat(0)), {0}};
    }
    sweep_forward(task, space, task->schedule->matrix_first, task->schedule->matrix_end);
}

static void make_matrix(const qs_cpu_task *task, const workspace *space) {
    const size_t size = space->size;
    for (size_t first = 0; first < size; first += QS_LANES) {
        const qs_amplitude *columns = space->ket;
        sweep_columns(task, space, first);
        for (size_t i = 0; i < size; i++) {
            for (size_t j = first; j < qs_min(first + QS_LANES, size); j++) {
                const matrix_entry entry = {columns[i].re[j - first], columns[i].im[j - first]};
                space->matrix.forward[j * size + i] = entry;
                space->matrix.inverse[i * size + j] = (matrix_entry){entry.re, -entry.im};
            }
        }
    }
    memset(space->matrix.column_bras, 0, 2 * size * size * sizeof(double));
}

/* Sets to[i] to the sum over j of entries[j * size + i] * from[j]. */
static void multiply(const matrix_entry *entries, const qs_amplitude *from, qs_amplitude *to,
                     size_t size) {
    for (size_t i = 0; i < size; i += SIDE_BY_SIDE) {
        qs_amplitude sums[SIDE_BY_SIDE] = {0};
        for (size_t j = 0; j < size; j++) {
#pragma GCC unroll 4
            for (size_t k = 0; k < SIDE_BY_SIDE; k++) {
                const matrix_entry entry = entries[j * size + i + k];
                sums[k] =
                    add_product(sums[k], (qs_amplitude){qs_splat(entry.re), qs_splat(entry.im)},
                                from[j], QS_ANY_AXIS);
            }
        }
#pragma GCC unroll 4
        for (size_t k = 0; k < SIDE_BY_SIDE; k++)
            to[i + k] = sums[k];
    }
}

/* Keeps the ket as number `vector` of `kets`, and multiplies it by M. */
static void apply_matrix(const workspace *space, size_t vector) {
    qs_amplitude *kept = space->matrix.kets + vector * space->matrix.stride;
    memcpy(kept, space->ket, space->size * sizeof *kept);
    multiply(space->matrix.forward, kept, space->ket, space->size);
}

/* Keeps the bra as number `vector` of `bras`. If `undo` is set, it also takes both states back to
 * before M: the bra by the inverse, and the ket from the copy that apply_matrix kept. */
static void step_matrix_back(const workspace *space, size_t vector, bool undo) {
    qs_amplitude *kept = space->matrix.bras + vector * space->matrix.stride;
    memcpy(kept, space->bra, space->size * sizeof *kept);
    if (!undo)
        return;
    multiply(space->matrix.inverse, kept, space->bra, space->size);
    memcpy(space->ket, space->matrix.kets + vector * space->matrix.stride,
           space->size * sizeof *kept);
}

/* Adds the rows of the first `n_vectors` kept vectors to the column bras. */
static void add_column_bras(const workspace *space, size_t n_vectors) {
    const size_t size = space->size, stride = space->matrix.stride;
    for (size_t i = 0; i < size; i += SIDE_BY_SIDE) {
        for (size_t j = 0; j < size; j++) {
            qs_amplitude sums[SIDE_BY_SIDE] = {0};
            for (size_t at = 0; at < n_vectors * stride; at += stride) {
                const qs_amplitude ket = space->matrix.kets[at + j];
#pragma GCC unroll 4
                for (size_t k = 0; k < SIDE_BY_SIDE; k++)
                    sums[k] = add_product(sums[k], (qs_amplitude){ket.re, -ket.im},
                                          space->matrix.bras[at + i + k], QS_ANY_AXIS);
            }
            double *totals = space->matrix.column_bras + 2 * (j * size + i);
#pragma GCC unroll 4
            for (size_t k = 0; k < SIDE_BY_SIDE; k++) {
                totals[2 * k] += add_lanes(sums[k].re);
                totals[2 * k + 1] += add_lanes(sums[k].im);
            }
        }
    }
}

/* Adds the generator overlaps of the ops within M to the workspace's shared overlaps. It is called
 * once, when the column bras are complete. */
static void sweep_columns_back(const qs_cpu_task *task, const workspace *space) {
    const qs_cpu_schedule *schedule = task->schedule;
    const size_t size = space->size;
    for (size_t first = 0; first < size; first += QS_LANES) {
        sweep_columns(task, space, first);
        memset(space->bra, 0, size * sizeof *space->bra);
        for (size_t j = first; j < qs_min(first + QS_LANES, size); j++) {
            for (size_t i = 0; i < size; i++) {
                const double *total = space->matrix.column_bras + 2 * (j * size + i);
                space->bra[i].re[j - first] = (scalar)total[0];
                space->bra[i].im[j - first] = (scalar)total[1];
            }
        }
        sweep_backward(task, space,
                       qs_max(schedule->backward.first_visited, schedule->matrix_first),
                       schedule->matrix_end);
    }
}

#endif
