#include "cpu/plan.h"

#include <stdlib.h>

void qs_cpu_plan_destroy(qs_cpu_plan *plan) {
    if (!plan)
        return;
    qs_tiling_free(&plan->tiling);
    qs_gate_groups_free(&plan->groups);
    qs_term_groups_free(&plan->term_groups);
    free(plan->pass_groups.items);
    free(plan->constant_entries);
    free(plan);
}

static qs_status plan_narrow(const qs_program *program, const qs_linear_form *form,
                             qs_cpu_plan *plan, qs_error *err) {
    QS_TRY(qs_cpu_make_schedule(program, form, &plan->groups, &plan->schedule, err));
    QS_TRY(qs_term_groups_add(&plan->term_groups, program->terms.items, 0, program->terms.count,
                              program->n_bits, 0, err));
    plan->thread_bytes =
        plan->totals_bytes + qs_cpu_aligned(plan->body->workspace_bytes(program, &plan->schedule));
    return QS_OK;
}

static size_t constant_bytes(const qs_program *program, const qs_cpu_body *body) {
    return program->entries.count / 2 * body->amplitude_bytes;
}

static qs_status copy_constant_entries(const qs_program *program, qs_cpu_plan *plan,
                                       qs_error *err) {
    if (!program->entries.count)
        return QS_OK;
    plan->constant_entries = malloc(constant_bytes(program, plan->body));
    if (!plan->constant_entries)
        return qs_fail_memory(err, "a plan's matrices");
    const qs_precision precision =
        plan->body->amplitude_bytes == 2 * sizeof(float) ? QS_FLOAT32 : QS_FLOAT64;
    for (size_t i = 0; i < program->entries.count; i++)
        qs_real_set(plan->constant_entries, i, precision, program->entries.items[i]);
    return QS_OK;
}

static qs_status create(const qs_program *program, const qs_linear_form *form,
                        const qs_cpu_body *body, unsigned max_tile_bits, qs_cpu_plan **out,
                        qs_error *err) {
    qs_cpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    plan->body = body;
    plan->wide = max_tile_bits > 0;
    plan->shared_bytes =
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->shared_angles) * sizeof(double));
    plan->totals_bytes = qs_cpu_aligned(qs_cpu_totals(program) * sizeof(double));
    qs_status status = plan->wide ? qs_cpu_wide_plan(program, max_tile_bits, plan, err)
                                  : plan_narrow(program, form, plan, err);
    if (status == QS_OK)
        status = copy_constant_entries(program, plan, err);
    plan->own_bytes = sizeof *plan + constant_bytes(program, body) +
                      qs_gate_groups_bytes(&plan->groups) + qs_tiling_bytes(&plan->tiling) +
                      qs_term_groups_bytes(&plan->term_groups) +
                      plan->pass_groups.capacity * sizeof(qs_group_range);
    if (status == QS_OK)
        *out = plan;
    else
        qs_cpu_plan_destroy(plan);
    return status;
}

qs_status qs_cpu_plan_create(const qs_program *program, const qs_cpu_body *body,
                             unsigned max_tile_bits, qs_cpu_plan **out, qs_error *err) {
    return create(program, NULL, body, max_tile_bits, out, err);
}

qs_status qs_cpu_plan_create_for_rows(const qs_linear_form *form, const qs_cpu_body *body,
                                      qs_cpu_plan **out, qs_error *err) {
    return create(form->rows, form, body, 0, out, err);
}
