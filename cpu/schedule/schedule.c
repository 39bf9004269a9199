#include "cpu/schedule/schedule.h"

#include <math.h>

typedef struct scheduler {
    const qs_program *program;
    qs_cpu_schedule *schedule;
    const qs_gate_group *list;
    size_t count;
} scheduler;

static const qs_op *op_at(const scheduler *self, size_t position) {
    return &self->program->ops.items[self->schedule->groups->ops.items[position].op];
}

static bool is_shared(const scheduler *self, const qs_gate_group *group) {
    for (uint32_t m = 0; m < group->count; m++)
        if (op_at(self, group->first + m)->per_row)
            return false;
    return true;
}

static void plan_backward(const scheduler *self) {
    size_t first_trained = 0;
    while (first_trained < self->count && !self->list[first_trained].trained)
        first_trained++;
    self->schedule->backward = qs_backward_range_of(first_trained, self->schedule->n_product_groups,
                                                    self->program->trains_embeddings);
}

/* Estimates the multiply-adds of a gate group in the forward sweep. */
static double work_of(const scheduler *self, const qs_gate_group *group) {
    enum { FOR_EACH_OP = 16, FOR_EACH_AMPLITUDE = 6 };
    double work = 0;
    for (uint32_t m = 0; m < group->count; m++) {
        const qs_op *op = op_at(self, group->first + m);
        const double for_amplitude = op->n_targets ? ldexp(4, op->n_targets) : FOR_EACH_AMPLITUDE;
        work += FOR_EACH_OP + ldexp(for_amplitude, (int)(self->program->n_bits - op->n_conditions));
    }
    return work;
}

/* Finds the consecutive shared groups with the most work. They become the matrix if that work
 * exceeds the matrix's own, which is 4 multiply-adds for each of its 4^n_bits entries. */
static void plan_matrix(const scheduler *self) {
    qs_cpu_schedule *schedule = self->schedule;
    double best = ldexp(4, 2 * (int)self->program->n_bits), work = 0;
    size_t first = schedule->n_product_groups;
    for (size_t g = first; g < self->count; g++) {
        const bool shared = is_shared(self, &self->list[g]);
        work = shared ? work + work_of(self, &self->list[g]) : 0;
        first = shared ? first : g + 1;
        if (work > best) {
            best = work;
            schedule->matrix_first = first;
            schedule->matrix_end = g + 1;
        }
    }
    for (size_t g = schedule->matrix_first; g < schedule->matrix_end; g++)
        schedule->trains_matrix |= self->list[g].trained;
}

qs_status qs_cpu_make_schedule(const qs_program *program, qs_gate_groups *groups,
                               qs_cpu_schedule *schedule, qs_error *err) {
    qs_op_list ops = qs_program_ops(program);
    ops.count = program->n_product_ops;
    groups->bits = program->n_bits;
    QS_TRY(qs_gate_groups_add(groups, ops, 0, err));
    *schedule = (qs_cpu_schedule){.groups = groups, .n_product_groups = groups->list.count};
    ops.count = program->ops.count;
    QS_TRY(qs_gate_groups_add(groups, ops, program->n_product_ops, err));

    const scheduler self = {program, schedule, groups->list.items, groups->list.count};
    plan_backward(&self);
    /* Whether a call uses the matrix depends on its number of rows, and the matrix changes the
     * rounding. Shots must not depend on the number of rows, so they never use it. */
    if (program->n_bits >= QS_CPU_LEAST_MATRIX_BITS && program->n_bits <= QS_CPU_MOST_MATRIX_BITS &&
        !program->mode.shots)
        plan_matrix(&self);
    return QS_OK;
}
