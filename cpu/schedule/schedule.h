/* The schedule of a narrow circuit: its gate groups in order, where the backward sweep ends, and
 * which groups may be replaced by a dense matrix. */
#ifndef QS_CPU_SCHEDULE_SCHEDULE_H
#define QS_CPU_SCHEDULE_SCHEDULE_H

#include "cpu/schedule/gate_group.h"

/* The widths at which a dense matrix is considered; see simd/dense_matrix.h. */
enum { QS_CPU_LEAST_MATRIX_BITS = 2, QS_CPU_MOST_MATRIX_BITS = 5 };

typedef struct qs_cpu_schedule {
    const qs_gate_groups *groups;
    size_t n_product_groups;    /* the first groups hold the product ops */
    qs_backward_range backward; /* over the gate groups */
    /* The groups from matrix_first up to matrix_end are applied as one matrix. Both are 0 if there
     * is none. */
    size_t matrix_first, matrix_end;
    bool trains_matrix; /* whether any of those groups is trained */
} qs_cpu_schedule;

/* Fills `groups`, which starts as all zero, and a schedule that points to it. The caller frees the
 * groups even after a failure. */
qs_status qs_cpu_make_schedule(const qs_program *program, qs_gate_groups *groups,
                               qs_cpu_schedule *schedule, qs_error *err);

static inline qs_cpu_schedule qs_cpu_without_matrix(qs_cpu_schedule schedule) {
    schedule.matrix_first = schedule.matrix_end = 0;
    schedule.trains_matrix = false;
    return schedule;
}

#endif
