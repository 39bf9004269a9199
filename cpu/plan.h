/* A program in the form that the CPU runs. A narrow plan puts another row in each SIMD lane, and
 * follows a schedule. A wide plan puts the lowest bits of one row's index in the lanes, and goes
 * through the state in passes, a tile at a time. */
#ifndef QS_CPU_PLAN_H
#define QS_CPU_PLAN_H

#include "cpu/scalar/angles.h"
#include "cpu/simd/body.h"

typedef struct qs_cpu_plan {
    const qs_cpu_body *body;
    bool wide;
    qs_gate_groups groups; /* of the program's ops if the plan is narrow, else of the tiling's */

    /* Only a narrow plan has these. Each chunk uses one of the two. */
    qs_cpu_schedule schedule, schedule_without_matrix;

    /* Only a wide plan has these. Pass p has the gate groups from first_groups[p] up to
     * first_groups[p + 1]. */
    qs_tiling tiling;
    QS_ARRAY(size_t) first_groups;

    size_t own_bytes; /* what the plan itself counts against the memory cap */

    /* The sizes of the parts of a call's memory, whose layout call.h gives. */
    size_t shared_bytes; /* for the shared angle program */
    size_t totals_bytes; /* for one thread's totals */
    size_t thread_bytes; /* for one thread's totals and workspace */
    size_t matrix_bytes; /* what a thread needs in addition if it uses the dense matrix */
    size_t row_bytes;    /* for a wide row's states and per-row angle program; 0 if narrow */
} qs_cpu_plan;

static inline size_t qs_cpu_aligned(size_t bytes) {
    return qs_round_up(bytes, QS_CPU_ALIGNMENT);
}

/* The least memory with which a call can run: that of one row on one thread. */
static inline size_t qs_cpu_one_row_bytes(const qs_cpu_plan *plan) {
    return plan->shared_bytes + plan->thread_bytes + plan->row_bytes;
}

/* The backend's `plan` and `release`. */
qs_status qs_cpu_make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err);
void qs_cpu_release_plan(qs_executor *executor, qs_plan *opaque);

/* Completes a wide plan that has its `body`, `shared_bytes` and `totals_bytes`. It sets `bytes` to
 * the memory that it has allocated, apart from the gate groups. */
qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           size_t *bytes, qs_error *err);

#endif
