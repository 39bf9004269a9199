#include "cpu/plan.h"

#include "cpu/executor.h"
#include "device/tile_limit.h"

#include <stdlib.h>

void qs_cpu_release_plan(qs_executor *executor, qs_plan *opaque) {
    qs_cpu_plan *plan = (qs_cpu_plan *)opaque;
    qs_cap_remove_lasting(((qs_cpu_executor *)executor)->cap, plan->own_bytes);
    qs_tiling_free(&plan->tiling);
    qs_gate_groups_free(&plan->groups);
    free(plan->first_groups.items);
    free(plan);
}

static qs_status plan_narrow(const qs_program *program, qs_cpu_plan *plan, qs_error *err) {
    QS_TRY(qs_cpu_make_schedule(program, &plan->groups, &plan->schedule, err));
    plan->schedule_without_matrix = qs_cpu_without_matrix(plan->schedule);
    const size_t without_matrix =
        qs_cpu_aligned(plan->body->workspace_bytes(program, &plan->schedule_without_matrix));
    plan->thread_bytes = plan->totals_bytes + without_matrix;
    plan->matrix_bytes =
        qs_cpu_aligned(plan->body->workspace_bytes(program, &plan->schedule)) - without_matrix;
    return QS_OK;
}

static qs_status fill_plan(qs_cpu_executor *executor, const qs_program *program, qs_cpu_plan *plan,
                           qs_error *err) {
    unsigned tile_bits = 0;
    size_t bytes = 0, room = 0;
    QS_TRY(qs_tile_bits_limit(&tile_bits, err));
    plan->wide = program->n_bits > qs_min(tile_bits, QS_NARROW_BITS);
    plan->shared_bytes =
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->shared_angles) * sizeof(double));
    plan->totals_bytes = qs_cpu_aligned(qs_cpu_totals(program) * sizeof(double));
    QS_TRY(plan->wide ? qs_cpu_wide_plan(program, tile_bits, plan, &bytes, err)
                      : plan_narrow(program, plan, err));
    bytes += sizeof *plan + qs_gate_groups_bytes(&plan->groups);
    QS_TRY(qs_check_one_row(qs_cpu_one_row_bytes(plan), executor->device->info.memory,
                            "the host's memory", err));
    QS_TRY(qs_cap_room(executor->cap, bytes, false, qs_cpu_one_row_bytes(plan), &room, err));
    plan->own_bytes = bytes;
    qs_cap_add_lasting(executor->cap, bytes);
    return QS_OK;
}

qs_status qs_cpu_make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    qs_cpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    plan->body = ((qs_cpu_executor *)executor)->isa->bodies[precision];
    const qs_status status = fill_plan((qs_cpu_executor *)executor, program, plan, err);
    if (status == QS_OK)
        *out = (qs_plan *)plan;
    else
        qs_cpu_release_plan(executor, (qs_plan *)plan);
    return status;
}
