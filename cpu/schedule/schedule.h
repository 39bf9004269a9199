/* The schedule of a narrow circuit: its gate groups in order, and where the backward sweep ends. */
#ifndef QS_CPU_SCHEDULE_SCHEDULE_H
#define QS_CPU_SCHEDULE_SCHEDULE_H

#include "compile/linear.h"
#include "cpu/schedule/gate_group.h"

typedef struct qs_cpu_schedule {
    const qs_gate_groups *groups;
    size_t n_product_groups;    /* the first groups hold the product ops */
    qs_backward_range backward; /* over the gate groups */
    size_t cut; /* the groups before the matrix of a linear form; without one, all groups */
} qs_cpu_schedule;

/* Fills `groups`, which starts as all zero, and a schedule that points to it. The caller frees the
 * groups even after a failure. `form` is NULL, unless the program is the rows' of a linear form. */
qs_status qs_cpu_make_schedule(const qs_program *program, const qs_linear_form *form,
                               qs_gate_groups *groups, qs_cpu_schedule *schedule, qs_error *err);

#endif
