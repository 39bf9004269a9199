/* Part of the SIMD body: the arithmetic of a dense op on more than QS_SMALL_DENSE_BITS targets.
 *
 * The caller copies QS_LANES of the sets of amplitudes that the op mixes into a panel, with one set
 * in each lane. The op is then a matrix product. */
#ifndef QS_CPU_SIMD_LARGE_DENSE_H
#define QS_CPU_SIMD_LARGE_DENSE_H

#include "cpu/simd/body.h"
#include "cpu/simd/small_dense.h"

/* A matrix has either one value of each entry for all lanes, or a vector of them. Both are
 * row-major. */
typedef struct large_dense {
    size_t size;
    const scalar *entries; /* real and imaginary parts in turn, or NULL */
    const qs_amplitude *lane_entries;
    /* Each panel has `size` vectors, except that `transposed` has twice as many. */
    qs_amplitude *in, *out, *transposed;
} large_dense;

/* `panels` has the qs_cpu_panel_vectors of the op's program. */
static large_dense large_dense_of(const qs_op *op, qs_amplitude *panels) {
    const size_t size = (size_t)1 << op->n_targets;
    return (large_dense){
        .size = size, .in = panels, .out = panels + size, .transposed = panels + 2 * size};
}

/* This many rows of a product are summed together, in half of the vector registers. */
enum { ROWS_AT_ONCE = QS_VECTOR_BYTES == 64 ? 8 : 4 };
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared */
#define EACH_ROW_AT_ONCE(k) _Pragma("GCC unroll 8") for (size_t k = 0; k < ROWS_AT_ONCE; k++)

/* Adds the terms from `first` up to `end` to ROWS_AT_ONCE rows of the product. Both flags are
 * constants once this is inlined. */
QS_INLINE void add_terms_as(const large_dense *op, size_t row, size_t first, size_t end,
                            bool adjoint, bool by_lane) {
    qs_amplitude sums[ROWS_AT_ONCE] = {0};
    for (size_t c = first; c < end; c++) {
        EACH_ROW_AT_ONCE (k) {
            const size_t e = adjoint ? c * op->size + row + k : (row + k) * op->size + c;
            const qs_amplitude entry = by_lane ? op->lane_entries[e]
                                               : (qs_amplitude){op->entries[2 * e] - (real){0},
                                                                op->entries[2 * e + 1] - (real){0}};
            sums[k] = adjoint ? qs_add_conjugate_times(sums[k], entry, op->in[c])
                              : qs_add_times(sums[k], entry, op->in[c]);
        }
    }
    EACH_ROW_AT_ONCE (k) {
        qs_amplitude *total = &op->out[row + k];
        *total = first ? (qs_amplitude){total->re + sums[k].re, total->im + sums[k].im} : sums[k];
    }
}

/* The order of the loops is the one that goes through the matrix nearly in the order of memory. */
QS_INLINE void multiply_panel_as(const large_dense *op, bool adjoint, bool by_lane) {
    const size_t terms = qs_min(op->size, QS_TERMS_PER_CARRY);
    for (size_t outer = 0; outer < op->size; outer += adjoint ? terms : ROWS_AT_ONCE) {
        for (size_t inner = 0; inner < op->size; inner += adjoint ? ROWS_AT_ONCE : terms) {
            const size_t first = adjoint ? outer : inner;
            add_terms_as(op, adjoint ? inner : outer, first, first + terms, adjoint, by_lane);
        }
    }
}

/* Sets the panel `out` to the product of the matrix, or of its adjoint, with the panel `in`. */
__attribute__((noinline)) static void multiply_panel(large_dense op, bool adjoint) {
    if (adjoint && op.entries)
        multiply_panel_as(&op, true, false);
    else if (adjoint)
        multiply_panel_as(&op, true, true);
    else if (op.entries)
        multiply_panel_as(&op, false, false);
    else
        multiply_panel_as(&op, false, true);
}

/* Adds each lane's terms to its own slopes. `in` holds the bra after the op, and `out` the ket
 * before it. */
static void add_lane_slopes(const large_dense *op, qs_amplitude *slopes) {
    for (size_t r = 0; r < op->size; r++)
        for (size_t c = 0; c < op->size; c++, slopes++)
            *slopes = qs_add_conjugate_times(*slopes, op->out[c], op->in[r]);
}

/* To sum slopes over the lanes, the ket is transposed, so that a vector has neighbouring entries of
 * a row of slopes. For a bra's amplitude b and a ket's k,
 *
 *     b conj(k) = Re b * (Re k, -Im k) + Im b * (Im k, Re k).
 *
 * The transposed panel is a real matrix. Its rows 2 l and 2 l + 1 have those two pairs for each of
 * lane l's amplitudes. */
static void transpose_kets(const large_dense *op, size_t n_lanes) {
    scalar *to = (scalar *)op->transposed;
    for (size_t l = 0; l < n_lanes; l++, to += 4 * op->size) {
        for (size_t c = 0; c < op->size; c++) {
            const scalar re = op->out[c].re[l], im = op->out[c].im[l];
            to[2 * c] = to[2 * (op->size + c) + 1] = re;
            to[2 * c + 1] = -im;
            to[2 * (op->size + c)] = im;
        }
    }
}

QS_INLINE void add_to_doubles(double *totals, real value) {
    typedef double doubles __attribute__((vector_size(QS_LANES * sizeof(double))));
    doubles sum;
    memcpy(&sum, totals, sizeof sum);
    sum += __builtin_convertvector(value, doubles);
    memcpy(totals, &sum, sizeof sum);
}

/* Adds the terms of the first `n_lanes` lanes to slopes that they share, which have real and
 * imaginary parts in turn. The panels are as for add_lane_slopes. */
__attribute__((noinline)) static void add_shared_slopes(const large_dense *op, size_t n_lanes,
                                                        double *slopes) {
    const real *kets = (const real *)op->transposed;
    const size_t width = 2 * op->size / QS_LANES; /* the vectors in a row; an even number */
    transpose_kets(op, n_lanes);
    for (size_t r = 0; r < op->size; r += ROWS_AT_ONCE) {
        for (size_t v = 0; v < width; v += 2) {
            real sums[ROWS_AT_ONCE][2] = {0};
            for (size_t l = 0; l < n_lanes; l++) {
                const real *by_re = kets + 2 * l * width + v, *by_im = by_re + width;
                EACH_ROW_AT_ONCE (k) {
                    const scalar re = op->in[r + k].re[l], im = op->in[r + k].im[l];
                    sums[k][0] = sums[k][0] + re * by_re[0] + im * by_im[0];
                    sums[k][1] = sums[k][1] + re * by_re[1] + im * by_im[1];
                }
            }
            EACH_ROW_AT_ONCE (k) {
                double *totals = slopes + ((r + k) * width + v) * QS_LANES;
                add_to_doubles(totals, sums[k][0]);
                add_to_doubles(totals + QS_LANES, sums[k][1]);
            }
        }
    }
}

/* The walk from a set's first index through its amplitudes, in the order of the matrix's rows. */
static qs_walk walk_of_set(const qs_target *targets, unsigned n_targets) {
    qs_coset set = {.dimension = n_targets};
    for (unsigned t = 0; t < n_targets; t++)
        set.basis[t] = targets[t].x_mask;
    return qs_walk_of(&set);
}

/* The entries of a matrix that has one value for all lanes. */
QS_INLINE const scalar *entries_of(const qs_cpu_entries *entries, const qs_op *op) {
    const scalar *all = op->constant ? entries->constant : entries->of_angles[op->per_row];
    return all + 2 * (size_t)op->first_entry;
}

#endif
