/* Each thread takes a run of rows through the SIMD body, with the state in its own cache. */
#include "base/threads.h"
#include "cpu/plan.h"

#include <math.h>
#include <stdlib.h>

/* Copies of the ket spare the backward sweep undoing it, while they stay in a core's own cache. */
enum { CHECKPOINT_BYTES = 1 << 19 };

static qs_status add_bundles(const qs_program *program, size_t first, size_t end,
                             qs_bundles *bundles, qs_error *err) {
    const qs_op_list ops = {program->ops.items, end, program->conditions.items};
    return qs_bundles_add(bundles, ops, first, err);
}

static void plan_backward(const qs_program *program, qs_cpu_plan *plan) {
    qs_bundle *list = plan->bundles.list.items;
    const size_t count = plan->bundles.list.count;
    qs_cpu_route *route = &plan->route;
    while (!program->trains_embeddings && route->first_back < count &&
           !list[route->first_back].trained)
        route->first_back++;
    const size_t most =
        CHECKPOINT_BYTES / (plan->body->lanes * plan->body->amplitude_bytes) >> program->n_bits;
    for (size_t b = 0; b < count; b++) {
        list[b].undone = b >= route->n_starts && b + program->trains_embeddings > route->first_back;
        list[b].checkpoint =
            list[b].undone && list[b].kind == QS_BLOCK && route->n_checkpoints + 2 < most;
        route->n_checkpoints += list[b].checkpoint;
    }
}

/* What a bundle costs going forward, in multiply-adds; or nothing, if a gate is not shared. */
static double shared_work(const qs_program *program, const qs_bundles *bundles, size_t b) {
    enum { FOR_EACH_OP = 16, FOR_EACH_PAIR = 12 };
    const qs_member *members = bundles->members.items + bundles->list.items[b].first;
    double work = 0;
    for (uint32_t m = 0; m < bundles->list.items[b].count; m++) {
        const qs_op *op = &program->ops.items[members[m].op];
        if (op->per_row)
            return 0;
        work +=
            FOR_EACH_OP + ldexp(FOR_EACH_PAIR, (int)program->n_bits - 1 - (int)op->n_conditions);
    }
    return work;
}

/* Shots do without, because their last bits must not depend on how many rows a thread has. */
static void plan_matrix(const qs_program *program, qs_cpu_route *route) {
    if (program->n_bits < QS_CPU_LEAST_MATRIX_BITS || program->n_bits > QS_CPU_MOST_MATRIX_BITS ||
        program->mode.shots)
        return;
    double best = ldexp(4, 2 * (int)program->n_bits), run = 0;
    size_t first = route->n_starts;
    for (size_t b = first; b < route->bundles->list.count; b++) {
        const double work = shared_work(program, route->bundles, b);
        run = work ? run + work : 0;
        first = work ? first : b + 1;
        if (run > best) {
            best = run;
            route->matrix_first = first;
            route->matrix_end = b + 1;
        }
    }
    for (size_t b = route->matrix_first; b < route->matrix_end; b++)
        route->trains_matrix |= route->bundles->list.items[b].trained;
}

qs_status qs_cpu_narrow_plan(const qs_program *program, qs_cpu_plan *plan, size_t *bytes,
                             qs_error *err) {
    (void)bytes;
    qs_bundles *bundles = &plan->bundles;
    bundles->bits = program->n_bits;
    QS_TRY(add_bundles(program, 0, program->n_starts, bundles, err));
    plan->route = (qs_cpu_route){.bundles = bundles, .n_starts = bundles->list.count};
    QS_TRY(add_bundles(program, program->n_starts, program->ops.count, bundles, err));
    plan_backward(program, plan);
    plan_matrix(program, &plan->route);
    plan->thread_bytes =
        plan->totals_bytes + qs_cpu_aligned(plan->body->workspace_bytes(program, &plan->route));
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
        .route = &plan->route,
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
