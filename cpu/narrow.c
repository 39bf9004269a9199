/* Each thread takes a run of rows through the SIMD body, with the state in its own cache. */
#include "base/threads.h"
#include "cpu/plan.h"

#include <math.h>
#include <stdlib.h>

enum { PAIRED_BITS = 5 }; /* on a smaller state, joining two ops costs more than it saves */

static bool go_together(const qs_op *a, const qs_op *b) {
    return a->pair && b->pair && !a->n_conditions && !b->n_conditions && a->about_y == b->about_y &&
           !qs_dot(a->pair, b->side) && !qs_dot(b->pair, a->side);
}

qs_status qs_cpu_narrow_plan(const qs_program *program, qs_cpu_plan *plan, size_t *bytes,
                             qs_error *err) {
    plan->thread_bytes = plan->totals_bytes + qs_cpu_aligned(plan->body->workspace_bytes(program));
    *bytes = (2 * program->ops.count + 1) * sizeof *plan->walks;
    plan->walks = malloc(*bytes);
    if (!plan->walks)
        return qs_fail_memory(err, "a plan");
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        qs_subspace space = qs_subspace_all(program->n_bits);
        for (uint32_t c = 0; c < op->n_conditions; c++)
            qs_subspace_restrict(&space, program->conditions.items[op->first_condition + c]);
        qs_subspace_restrict(&space, (qs_condition){op->side, 0});
        plan->walks[2 * i] = qs_walk_of(&space);
        if (program->n_bits >= PAIRED_BITS && i + 1 < program->ops.count && go_together(op, op + 1))
            qs_subspace_restrict(&space, (qs_condition){op[1].side, 0});
        else
            space.empty = true;
        plan->walks[2 * i + 1] = qs_walk_of(&space);
    }
    return QS_OK;
}

static size_t vectors_of(const qs_cpu_call *call) {
    return qs_divide_up(call->chunk->rows, call->plan->body->lanes);
}

void qs_cpu_narrow_staff(qs_cpu_call *call, size_t room) {
    const size_t worthwhile =
        vectors_of(call) / (size_t)ceil(QS_CPU_WORK_PER_THREAD / qs_slice_work(call->chunk));
    call->threads =
        qs_max(1, qs_min(qs_min(call->threads, worthwhile), room / call->plan->thread_bytes));
}

static void run_part(void *context, size_t part) {
    qs_cpu_call *call = context;
    const qs_cpu_plan *plan = call->plan;
    const size_t first = qs_part_start(vectors_of(call), call->threads, part) * plan->body->lanes;
    const size_t end = qs_part_start(vectors_of(call), call->threads, part + 1) * plan->body->lanes;
    const qs_cpu_task task = {
        .program = call->chunk->program,
        .walks = plan->walks,
        .shared_gates = (const double *)call->memory,
        .slice = qs_slice_part(call->chunk, first, qs_min(end, call->chunk->rows) - first),
        .workspace = qs_cpu_call_workspace(call, part),
        .totals = qs_cpu_call_totals(call, part)};
    if (!plan->body->run(&task))
        call->not_finite = true;
}

void qs_cpu_narrow_run(qs_cpu_call *call) {
    qs_in_parallel(call->threads, run_part, call);
}
