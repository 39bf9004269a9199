/* What a qs_plan is on the CPU for a mixed program: its narrow plan, its wide plan or both, and a
 * plan for linearity if that applies. All are made at once, so that the room for rows does not
 * depend on earlier calls. Under a tight memory cap, only the one that needs least is kept. */
#ifndef QS_CPU_MIXED_PLANS_H
#define QS_CPU_MIXED_PLANS_H

#include "cpu/executor.h"
#include "cpu/mixed/job.h"

typedef struct qs_mixed_plans {
    const qs_program *program; /* every qs_plan of the CPU begins with this */
    const qs_mixed_body *body;
    qs_mixed_plan *plans[2]; /* indexed by qs_state_shape.wide */
    bool wide_needs_least;   /* of memory, for one row */
    qs_mixed_linear_plan *linear;
    void *constants; /* the constant table, in the working precision */

    size_t own_bytes;     /* what all this counts against the memory cap */
    size_t shared_bytes;  /* a call's memory for the shared table and the totals */
    size_t one_row_bytes; /* the least memory with which a call can run */
} qs_mixed_plans;

/* The backend's `plan` and `release`. */
qs_status qs_mixed_plans_create(qs_cpu_executor *executor, const qs_program *program,
                                qs_precision precision, qs_plan **out, qs_error *err);
void qs_mixed_plans_release(qs_cpu_executor *executor, qs_plan *opaque);

#endif
