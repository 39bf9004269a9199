#include "cpu/schedule/schedule.h"

#include <math.h>

typedef struct router {
    const qs_program *program;
    qs_cpu_schedule *schedule;
    const qs_gate_group *list;
    size_t count;
} router;

static const qs_op *member_op(const router *self, size_t member) {
    return &self->program->ops.items[self->schedule->groups->members.items[member].op];
}

static bool is_shared(const router *self, const qs_gate_group *group) {
    for (uint32_t m = 0; m < group->count; m++)
        if (member_op(self, group->first + m)->per_row)
            return false;
    return true;
}

static void plan_backward(const router *self) {
    size_t first_trained = 0;
    while (first_trained < self->count && !self->list[first_trained].trained)
        first_trained++;
    self->schedule->backward = qs_backward_range_of(first_trained, self->schedule->n_product_ops,
                                                    self->program->trains_embeddings);
}

/* What a bundle costs going forward, in multiply-adds. */
static double work_of(const router *self, const qs_gate_group *group) {
    enum { FOR_EACH_OP = 16, FOR_EACH_AMPLITUDE = 6 };
    double work = 0;
    for (uint32_t m = 0; m < group->count; m++) {
        const uint32_t halvings = member_op(self, group->first + m)->n_conditions;
        work += FOR_EACH_OP + ldexp(FOR_EACH_AMPLITUDE, (int)(self->program->n_bits - halvings));
    }
    return work;
}

/* Picks the run of shared bundles with the most work, if a matrix has less. */
static void plan_matrix(const router *self) {
    qs_cpu_schedule *schedule = self->schedule;
    double best = ldexp(4, 2 * (int)self->program->n_bits), work = 0;
    size_t first = schedule->n_product_ops;
    for (size_t b = first; b < self->count; b++) {
        const bool shared = is_shared(self, &self->list[b]);
        work = shared ? work + work_of(self, &self->list[b]) : 0;
        first = shared ? first : b + 1;
        if (work > best) {
            best = work;
            schedule->matrix_first = first;
            schedule->matrix_end = b + 1;
        }
    }
    for (size_t b = schedule->matrix_first; b < schedule->matrix_end; b++)
        schedule->trains_matrix |= self->list[b].trained;
}

qs_status qs_cpu_make_schedule(const qs_program *program, qs_gate_groups *groups,
                               qs_cpu_schedule *schedule, qs_error *err) {
    qs_op_list ops = {program->ops.items, program->n_product_ops, program->conditions.items};
    groups->bits = program->n_bits;
    QS_TRY(qs_gate_groups_add(groups, ops, 0, err));
    *schedule = (qs_cpu_schedule){.groups = groups, .n_product_ops = groups->list.count};
    ops.count = program->ops.count;
    QS_TRY(qs_gate_groups_add(groups, ops, program->n_product_ops, err));

    const router self = {program, schedule, groups->list.items, groups->list.count};
    plan_backward(&self);
    /* Whether a call takes the matrix depends on its number of rows, and shots must not. */
    if (program->n_bits >= QS_CPU_LEAST_MATRIX_BITS && program->n_bits <= QS_CPU_MOST_MATRIX_BITS &&
        !program->mode.shots)
        plan_matrix(&self);
    return QS_OK;
}
