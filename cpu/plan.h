/* A program in the form that the CPU runs. A narrow plan puts another row in each SIMD lane, and
 * follows a schedule. A wide plan puts the lowest bits of one row's index in the lanes, and goes
 * through the state in passes, a tile at a time. A wide plan also serves a narrow circuit, whose
 * whole state is then one tile; plan_pair.h says when. */
#ifndef QS_CPU_PLAN_H
#define QS_CPU_PLAN_H

#include "cpu/scalar/angles.h"
#include "cpu/simd/body.h"

/* The gate groups of a pass or, if it measures, its term groups. */
typedef struct qs_group_range {
    size_t first, end;
} qs_group_range;

typedef struct qs_cpu_plan {
    const qs_cpu_body *body;
    bool wide;
    qs_gate_groups groups; /* of the program's ops if the plan is narrow, else of the tiling's */
    qs_term_groups term_groups; /* of the program's terms, or the tiling's, in the same way */
    void *constant_entries;     /* the program's `entries`, in the working precision */

    qs_cpu_schedule schedule; /* only a narrow plan has this */

    /* Only a wide plan has these. */
    qs_tiling tiling;
    QS_ARRAY(qs_group_range) pass_groups; /* for each pass */

    size_t own_bytes; /* the memory that the plan itself takes */

    /* The sizes of the parts of a call's memory, whose layout call.h gives. */
    size_t shared_bytes; /* for the shared angle program */
    size_t totals_bytes; /* for one thread's totals */
    size_t thread_bytes; /* for one thread's totals and workspace */
    size_t row_bytes;    /* for a wide row's states and per-row angle program; 0 if narrow */
} qs_cpu_plan;

static inline size_t qs_cpu_aligned(size_t bytes) {
    return qs_round_up(bytes, QS_CPU_ALIGNMENT);
}

/* The least memory with which a call can run: that of one row on one thread. */
static inline size_t qs_cpu_one_row_bytes(const qs_cpu_plan *plan) {
    return plan->shared_bytes + plan->thread_bytes + plan->row_bytes;
}

/* Makes the narrow plan if `max_tile_bits` is 0, and otherwise the wide plan, with tiles of at most
 * that many bits. A wide plan needs a program of at least QS_MIN_TILE_BITS bits. */
qs_status qs_cpu_plan_create(const qs_program *program, const qs_cpu_body *body,
                             unsigned max_tile_bits, qs_cpu_plan **out, qs_error *err);
/* Makes the narrow plan of the rows' program of a linear form. */
qs_status qs_cpu_plan_create_for_rows(const qs_linear_form *form, const qs_cpu_body *body,
                                      qs_cpu_plan **out, qs_error *err);
void qs_cpu_plan_destroy(qs_cpu_plan *plan);

/* Completes a wide plan that has its `body`, `shared_bytes` and `totals_bytes`. */
qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           qs_error *err);

#endif
