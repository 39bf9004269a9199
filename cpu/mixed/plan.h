/* A mixed program in the form that the CPU runs. A narrow plan has another row in each SIMD lane,
 * and a wide plan takes one row at a time. Both have the same loops (schedule.h). The rows that are
 * in the lanes together, or the one row of a wide plan, are called a vector of rows here. */
#ifndef QS_CPU_MIXED_PLAN_H
#define QS_CPU_MIXED_PLAN_H

#include "cpu/mixed/schedule.h"

/* The memory of each thread, as offsets in bytes. All its arrays but the first have vectors. */
typedef struct qs_mixed_thread_layout {
    size_t totals;    /* [qs_mixed_totals] doubles, which are sums over rows */
    size_t slopes[2]; /* of the shared table and of the per-row one */
    size_t ket_tile, bra_tile;
    size_t bytes;
} qs_mixed_thread_layout;

/* The memory of each vector of rows in flight, as offsets in bytes. The angle program has a vector
 * for each of its numbers, with equal lanes in a wide plan. That plan has no `outputs` and no
 * `cotangents`, as it works in the caller's arrays. The slots for checkpoints follow `bytes`.
 * Without a backward sweep, only linearity uses a bra, and it takes the ket's place. */
typedef struct qs_mixed_row_layout {
    size_t inputs, weights, values, edges, entries, weight_sums;
    size_t outputs, cotangents, spare, ket, bra;
    size_t bytes;
} qs_mixed_row_layout;

typedef struct qs_mixed_plan {
    const qs_program *program;
    qs_mixed_schedule schedule;
    uint32_t *term_cells; /* the cell of each of the program's `terms` in the final state */

    qs_mixed_thread_layout thread;
    qs_mixed_row_layout row;
    size_t state_bytes;
    /* Where memory allows, each trained loop among the first `n_stashing` leaves X, Y and Z of the
     * ket before it in a stash, set after set. The backward sweep then needs no ket in those loops,
     * and undoes none of them. All the trained ones are axial. */
    size_t n_stashing, stash_bytes;
    size_t own_bytes; /* the memory that the plan itself takes, and a call's list of steps */
    double work;      /* an estimate for a vector of rows, in vector multiply-adds */
} qs_mixed_plan;

/* A plan without `states` has no schedule, and serves rows that only run their angle program. */
qs_status qs_mixed_plan_create(const qs_program *program, qs_state_shape shape, bool states,
                               qs_mixed_plan **out, qs_error *err);
void qs_mixed_plan_destroy(qs_mixed_plan *plan);

/* The part of the plan's `work` that goes into the start, and the segments before this one. */
double qs_mixed_work_before(const qs_mixed_plan *plan, size_t segment);

static inline size_t qs_mixed_rows_at_once(const qs_mixed_plan *plan) {
    return (size_t)1 << qs_row_bits(plan->schedule.shape);
}

/* The totals are the shared table's slopes and then, for each of the qs_weights_in_rows, the part
 * of its gradient that passes through the per-row angle program. */
size_t qs_mixed_totals(const qs_program *program);

#endif
