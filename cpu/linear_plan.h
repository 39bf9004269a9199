/* A linear form (compile/linear.h) as the CPU runs it: a narrow plan for each of its two programs,
 * and the layout of its matrices. */
#ifndef QS_CPU_LINEAR_PLAN_H
#define QS_CPU_LINEAR_PLAN_H

#include "cpu/plan.h"

typedef struct qs_cpu_linear_plan {
    qs_cpu_plan *columns, *rows;
    qs_cpu_linear_layout layout;
    size_t own_bytes; /* the memory that the plans themselves take */

    /* The sizes of the parts of a call's memory, whose layout linear_call.c gives. */
    size_t matrix_bytes;     /* for the matrices that the threads share */
    size_t row_thread_bytes; /* for the totals and the workspace of a thread that takes rows */
} qs_cpu_linear_plan;

/* The body must be one for complex states. */
qs_status qs_cpu_linear_plan_create(const qs_linear_form *form, const qs_cpu_body *body,
                                    qs_cpu_linear_plan **out, qs_error *err);
void qs_cpu_linear_plan_destroy(qs_cpu_linear_plan *plan);

/* The memory of a call in which at most so many threads take rows, and as many make columns. */
static inline size_t qs_cpu_linear_bytes(const qs_cpu_linear_plan *plan, size_t threads) {
    return plan->matrix_bytes + plan->columns->shared_bytes + plan->rows->shared_bytes +
           threads * (plan->columns->thread_bytes + plan->row_thread_bytes);
}

#endif
