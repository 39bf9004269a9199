/* How the CPU runs many rows of a mixed program by linearity (compile/mixed/linearity.h).
 *
 * A row's ket before the shared segments is taken as a tensor product, high[h] * low[l]. If no
 * segment comes before those, the ket is a product of wires. `low` is then that of the lowest wires
 * and `high` that of the others, and both leave out the digits that a wire's start never has: an
 * embedding by RX has 3^n coefficients, not 4^n. Otherwise the rows run the earlier segments, the
 * prefix, on a narrow plan. `low` is then the whole ket, and `high` is the single number 1.
 *
 * With m = o * n_high + h for output o, the observables and the totals are matrices [m][l], and a
 * vector of rows takes up to three matrix products:
 *
 *     halves[m]   = sum over l of observables[m][l] * low[l]
 *     output[o]   = sum over h of halves[m] * high[h]
 *     weighted[m] = cotangent[o] * high[h]
 *     totals      += sum over the rows of weighted[m] * low[l]
 *     low_bra[l]  = sum over m of observables[m][l] * weighted[m]
 *
 * The matrices are in bands (simd/matrix_product.h). */
#ifndef QS_CPU_MIXED_LINEAR_PLAN_H
#define QS_CPU_MIXED_LINEAR_PLAN_H

#include "cpu/mixed/plan.h"

typedef struct qs_mixed_linear_plan {
    /* The program without its shared segments. It borrows the arrays of the whole one. */
    qs_mixed_program prefix;
    const qs_mixed_plan *rows; /* the program's narrow plan, or `stateless` */
    qs_mixed_plan *stateless;
    bool sums_totals; /* whether a shared segment is trained */

    unsigned low_wires;
    uint8_t axes[QS_MAX_MIXED_WIRES]; /* bit a is set if the wire's start may have axis a */
    size_t n_low, n_high;
    size_t height, width; /* the numbers of m and of l, rounded up for the products */
    /* For the narrow and for the wide plan: the cell of each l, and then that of each h. The XOR
     * of the two is the cell of their coefficient before the shared segments. */
    uint32_t *cells[2];

    /* These are offsets in vectors. The first two are in the memory that all threads share, and
     * the others in that of each thread. */
    size_t observables, transposed_observables, shared_vectors;
    size_t low, low_bra, transposed_low, high, high_bra, halves, weighted;
    size_t partial_totals, totals, thread_vectors;

    size_t own_bytes;
    double work; /* an estimate for a vector of rows, in vector multiply-adds */
} qs_mixed_linear_plan;

/* `plans` are the program's narrow and wide plan, of which one may be NULL. They must outlive the
 * result. That is NULL if the program cannot go by linearity with them. */
qs_status qs_mixed_linear_plan_create(qs_mixed_plan *const plans[2], qs_mixed_linear_plan **out,
                                      qs_error *err);
void qs_mixed_linear_plan_destroy(qs_mixed_linear_plan *plan);

#endif
