/* How the sweeps of a narrow circuit go through its bundles. */
#ifndef QS_CPU_SCHEDULE_SCHEDULE_H
#define QS_CPU_SCHEDULE_SCHEDULE_H

#include "cpu/schedule/gate_group.h"

enum { QS_CPU_LEAST_MATRIX_BITS = 2, QS_CPU_MOST_MATRIX_BITS = 5 };

typedef struct qs_cpu_schedule {
    const qs_gate_groups *groups;
    size_t n_product_ops;            /* the first bundles are of the starts */
    qs_backward_range backward;      /* over the gate groups */
    size_t matrix_first, matrix_end; /* shared bundles that are taken as one matrix; else 0 */
    bool trains_matrix;
} qs_cpu_schedule;

/* Fills zeroed bundles, which the caller frees even after a failure, and a route through them. */
qs_status qs_cpu_make_schedule(const qs_program *program, qs_gate_groups *groups,
                               qs_cpu_schedule *schedule, qs_error *err);

static inline qs_cpu_schedule qs_cpu_without_matrix(qs_cpu_schedule schedule) {
    schedule.matrix_first = schedule.matrix_end = 0;
    schedule.trains_matrix = false;
    return schedule;
}

#endif
