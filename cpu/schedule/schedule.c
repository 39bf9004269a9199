#include "cpu/schedule/schedule.h"

/* Appends the gate groups of the program's ops from `first` up to `end`. */
static qs_status add_groups(const qs_program *program, size_t first, size_t end,
                            qs_gate_groups *groups, qs_error *err) {
    qs_op_list ops = qs_program_ops(program);
    ops.count = end;
    return qs_gate_groups_add(groups, ops, first, err);
}

qs_status qs_cpu_make_schedule(const qs_program *program, const qs_linear_form *form,
                               qs_gate_groups *groups, qs_cpu_schedule *schedule, qs_error *err) {
    const size_t cut = form ? form->cut : program->ops.count;
    groups->bits = program->n_bits;
    QS_TRY(add_groups(program, 0, program->n_product_ops, groups, err));
    *schedule = (qs_cpu_schedule){.groups = groups, .n_product_groups = groups->list.count};
    QS_TRY(add_groups(program, program->n_product_ops, cut, groups, err));
    schedule->cut = groups->list.count;
    QS_TRY(add_groups(program, cut, program->ops.count, groups, err));

    size_t first_trained = 0;
    while (first_trained < groups->list.count && !groups->list.items[first_trained].trained)
        first_trained++;
    qs_backward_range *range = &schedule->backward;
    *range =
        qs_backward_range_of(first_trained, schedule->n_product_groups, program->trains_embeddings);
    if (form && qs_linear_wants_slopes(form))
        *range = (qs_backward_range){qs_min(range->first_visited, schedule->cut),
                                     qs_min(range->first_undone, schedule->cut)};
    return QS_OK;
}
