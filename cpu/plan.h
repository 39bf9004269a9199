/* A program as the CPU runs it, and one chunk on its way through. A narrow circuit has a row in
 * each SIMD lane; a wide one has a row's lowest index bits there, and goes tile by tile. */
#ifndef QS_CPU_PLAN_H
#define QS_CPU_PLAN_H

#include "cpu/scalar/scalar.h"
#include "cpu/simd/body.h"

#include <stdatomic.h>

/* In vector multiply-adds. Less is not worth waking a thread for. */
enum { QS_CPU_WORK_PER_THREAD = 20000 };

typedef struct qs_cpu_plan {
    const qs_cpu_body *body;
    bool wide;
    qs_gate_groups groups; /* of the program's ops or, if it is wide, the tiling's */
    qs_cpu_schedule schedule, lean_schedule; /* if it is narrow: with any matrix, and without */
    qs_tiling tiling;                        /* if it is wide, and so is */
    QS_ARRAY(size_t) first_groups;           /* of each pass, and past the last */
    size_t own_bytes;                        /* what counts against the cap for the plan itself */

    /* A call's memory: the shared tape's; for each thread its totals and its workspace; and, if the
     * plan is wide, the states and the tape of each row in flight. */
    size_t shared_bytes, totals_bytes, thread_bytes, row_bytes;
    size_t matrix_bytes; /* more for each thread, if it pays and there is room */
} qs_cpu_plan;

typedef struct qs_cpu_call {
    const qs_cpu_plan *plan;
    const qs_slice *chunk;
    size_t threads, rows_in_flight;
    size_t thread_bytes; /* the plan's, perhaps with a matrix's */
    char *memory;
    atomic_bool not_finite;
} qs_cpu_call;

static inline double *qs_cpu_call_totals(const qs_cpu_call *call, size_t thread) {
    return (double *)(call->memory + call->plan->shared_bytes + thread * call->thread_bytes);
}

static inline char *qs_cpu_call_workspace(const qs_cpu_call *call, size_t thread) {
    return (char *)qs_cpu_call_totals(call, thread) + call->plan->totals_bytes;
}

static inline size_t qs_cpu_aligned(size_t bytes) {
    return qs_round_up(bytes, QS_CPU_ALIGNMENT);
}

/* Each kind of plan has these three. `plan` completes one that has its body, `shared_bytes` and
 * `totals_bytes`. `staff` lowers a call's `threads` to what is worth using and fits in `room` bytes
 * after the shared ones. `run` finds the shared gates ready, and sets every thread's totals. */
qs_status qs_cpu_narrow_plan(const qs_program *program, qs_cpu_plan *plan, size_t *bytes,
                             qs_error *err);
void qs_cpu_narrow_staff(qs_cpu_call *call, size_t room);
void qs_cpu_narrow_run(qs_cpu_call *call);

qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           size_t *bytes, qs_error *err);
void qs_cpu_wide_staff(qs_cpu_call *call, size_t room);
void qs_cpu_wide_run(qs_cpu_call *call);

#endif
