/* Many rows of a mixed program, by linearity.
 *
 * The segments from `first_shared` on are the same for all rows. So a call can take each output's
 * observable back through them once, by the transposes alone. With ket(row) as the ket before those
 * segments,
 *
 *     observable[o]  = the bra there, for a cotangent of 1 on output o and of 0 on the others
 *     output[row][o] = sum over the indices of observable[o] * ket(row)
 *     bra(row)       = sum over o of cotangent[row][o] * observable[o]
 *     total[o]       = sum over the rows of cotangent[row][o] * ket(row)
 *
 * The slopes of the shared segments are those of one ordinary sweep for each output, from the ket
 * total[o] and with that cotangent of 1. Outputs still go through qs_sum_output. Most often
 * `first_shared` is 0, so that ket(row) is a product that need never be stored. */
#ifndef QS_COMPILE_MIXED_LINEARITY_H
#define QS_COMPILE_MIXED_LINEARITY_H

#include "compile/mixed/mixed.h"

/* Whether all outputs are sums of terms, and some ops are shared by all rows. */
static inline bool qs_mixed_can_be_linear(const qs_mixed_program *mixed) {
    return mixed->sums.count && !mixed->measure.count &&
           mixed->first_shared < mixed->segments.count;
}

/* What a backend's steps cost, in the units of qs_program.work as its sweeps do them. */
typedef struct qs_mixed_rates {
    double product; /* one multiply-add of a row's ket with an observable or a total */
    double fixed;   /* what a call pays once, such as launches or waking threads */
    size_t grain;   /* the rows that fill the device, since fewer take as long */
} qs_mixed_rates;

/* The work that is left for each row. */
double qs_mixed_linear_work(const qs_program *program, double product);

/* Whether a call of `rows` rows should go by linearity. This heeds the mode, and so QSHARD_LINEAR,
 * and whether the program can be linear at all. A backend may still decline. */
bool qs_mixed_linear_pays(const qs_program *program, qs_mixed_rates rates, size_t rows);

#endif
