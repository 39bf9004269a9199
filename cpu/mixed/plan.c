#include "cpu/mixed/plan.h"

#include "compile/mixed/steps.h"
#include "cpu/mixed/structure.h"
#include "cpu/mixed/support.h"
#include "cpu/plan.h"

#include <stdlib.h>

/* A row's list of steps has at most this many for each segment. */
enum { STEPS_PER_SEGMENT = 8 };

/* A stash is faster than undoing only while it stays in the second cache. */
enum { MOST_STASH_BYTES = 384 << 10 };

size_t qs_mixed_totals(const qs_program *program) {
    if (!qs_mode_sums_weights(program->mode))
        return 0;
    return (size_t)program->mixed->shared.n_slopes + qs_weights_in_rows(program);
}

/* Gives the offset of a new array at the end of some memory. */
static size_t append(size_t *end, size_t bytes) {
    const size_t offset = *end;
    *end += qs_cpu_aligned(bytes);
    return offset;
}

static void lay_out(qs_mixed_plan *plan, bool states) {
    const qs_program *program = plan->program;
    const qs_mixed_program *mixed = program->mixed;
    const qs_state_shape shape = plan->schedule.shape;
    const size_t vector = (size_t)shape.cell_bytes << shape.lane_bits;
    const size_t gap = QS_CPU_STATE_GAP * vector;
    const bool backward = qs_mixed_has_backward(mixed);
    plan->state_bytes =
        states ? qs_cpu_aligned(qs_vectors_of_wires(shape, shape.n_wires) * vector + gap) : 0;

    qs_mixed_thread_layout *thread = &plan->thread;
    const size_t tile =
        qs_is_tiled(shape) ? qs_vectors_of_wires(shape, shape.tile_wires) * vector + gap : 0;
    thread->totals = append(&thread->bytes, qs_mixed_totals(program) * sizeof(double));
    thread->slopes[false] = append(&thread->bytes, mixed->shared.n_slopes * vector);
    thread->slopes[true] = append(&thread->bytes, mixed->per_row.n_slopes * vector);
    thread->ket_tile = append(&thread->bytes, tile);
    thread->bra_tile = backward ? append(&thread->bytes, tile) : thread->ket_tile;

    qs_mixed_row_layout *row = &plan->row;
    const size_t weights = qs_weights_in_rows(program) * vector;
    const size_t outputs = shape.wide ? 0 : program->n_outputs * vector;
    row->inputs = append(&row->bytes, program->n_inputs * vector);
    row->weights = append(&row->bytes, weights);
    row->values = append(&row->bytes, program->row_angles.nodes.count * vector);
    row->edges = append(&row->bytes, program->row_angles.n_edges * vector);
    row->entries = append(&row->bytes, mixed->per_row.n_entries * vector);
    row->weight_sums = append(&row->bytes, qs_mode_sums_weights(program->mode) ? weights : 0);
    row->outputs = append(&row->bytes, outputs);
    row->cotangents = append(&row->bytes, outputs);
    row->spare =
        append(&row->bytes, states ? mixed->n_spare * shape.cell_bytes << qs_row_bits(shape) : 0);
    row->ket = append(&row->bytes, plan->state_bytes);
    row->bra = backward ? append(&row->bytes, plan->state_bytes) : row->ket;
}

/* The work of one loop of the forward sweep, for each vector of the state. */
static double loop_work(const qs_mixed_loop *loop) {
    switch (loop->kind) {
    case QS_LOOP_ONE_WIRE:
        return (loop->is_axial ? 2.7 : 3.5) * qs_loop_density(loop);
    case QS_LOOP_FACTORS:
    case QS_LOOP_LANE_SWAP:
        return 2 * qs_loop_density(loop);
    case QS_LOOP_TWO_WIRE: {
        unsigned nonzeros = 0;
        for (size_t row = 0; row < QS_COUNT(loop->nonzeros[QS_AHEAD]); row++)
            nonzeros += qs_bit_count(loop->nonzeros[QS_AHEAD][row]);
        return 4 + nonzeros / 12.0;
    }
    }
    __builtin_unreachable();
}

/* How many times as long a loop takes as it would with the ket and the bra in the first cache. */
static double cache_penalty(const qs_mixed_plan *plan) {
    enum { FIRST_CACHE = 32 << 10, SECOND_CACHE = 1 << 20 };
    if (plan->state_bytes < FIRST_CACHE)
        return 1;
    if (qs_is_tiled(plan->schedule.shape))
        return 1.5;
    return plan->state_bytes < SECOND_CACHE ? 1.2 : 2.5;
}

static double contractions_work(const qs_mixed_schedule *schedule, qs_mixed_range list) {
    double work = 0;
    for (size_t c = list.first; c < list.first + list.count; c++)
        work += qs_cpu_contraction_work(&schedule->contractions.items[c]);
    return work;
}

double qs_mixed_work_before(const qs_mixed_plan *plan, size_t segment) {
    enum { PER_ROW = 200, PER_FACTOR = 80, PER_LOOP = 120, WITH_BACKWARD = 4 };
    const qs_mixed_program *mixed = plan->program->mixed;
    const qs_mixed_schedule *schedule = &plan->schedule;
    const qs_state_shape shape = schedule->shape;
    const double vectors =
        (double)(plan->state_bytes / shape.cell_bytes >> shape.lane_bits) * cache_penalty(plan);
    double forward = 2 * vectors + PER_FACTOR * (double)mixed->per_row.factors.count,
           other = PER_ROW;
    for (size_t p = 0; segment && p < schedule->first_pass.items[segment]; p++) {
        const qs_mixed_pass *pass = &schedule->passes.items[p];
        for (size_t l = pass->loops.first; l < pass->loops.first + pass->loops.count; l++)
            forward += PER_LOOP + vectors * loop_work(&schedule->loops.items[l]);
        other += contractions_work(schedule, pass->forward);
        other += contractions_work(schedule, pass->backward);
    }
    return forward * (qs_mixed_has_backward(mixed) ? WITH_BACKWARD : 1) + other;
}

static qs_status mark_axial_loops(qs_mixed_plan *plan, qs_error *err) {
    bool *is_axial = NULL;
    QS_TRY(qs_find_axial_ops(plan->program, &is_axial, err));
    for (size_t l = 0; l < plan->schedule.loops.count; l++) {
        qs_mixed_loop *loop = &plan->schedule.loops.items[l];
        loop->is_axial =
            loop->fused.op && is_axial[loop->fused.op - plan->program->mixed->ops.items];
    }
    free(is_axial);
    return QS_OK;
}

/* Returns false if the loop cannot be one of those that stash. */
static bool add_to_stash(qs_mixed_plan *plan, qs_mixed_loop *loop) {
    const qs_state_shape shape = plan->schedule.shape;
    const size_t vector = (size_t)shape.cell_bytes << shape.lane_bits;
    const qs_mixed_op *op = loop->fused.op;
    if (!op || !op->trained)
        return true;
    const size_t bytes = plan->stash_bytes + QS_AXES * qs_loop_visits(loop) * vector;
    if (!loop->is_axial || !op->undone || bytes > MOST_STASH_BYTES)
        return false;
    loop->stash = (uint32_t)(plan->stash_bytes / vector);
    plan->stash_bytes = bytes;
    return true;
}

static void plan_stash(qs_mixed_plan *plan) {
    qs_mixed_schedule *schedule = &plan->schedule;
    if (qs_is_tiled(schedule->shape))
        return;
    for (size_t p = 0; p < schedule->passes.count; p++) {
        const qs_mixed_pass *pass = &schedule->passes.items[p];
        if (pass->contracts && pass->contracts->trained)
            return;
        for (; plan->n_stashing < pass->loops.first + pass->loops.count; plan->n_stashing++)
            if (!add_to_stash(plan, &schedule->loops.items[plan->n_stashing]))
                return;
    }
}

static qs_status add_schedule(qs_mixed_plan *plan, qs_error *err) {
    const qs_mixed_program *mixed = plan->program->mixed;
    QS_TRY(qs_mixed_schedule_make(mixed, plan->schedule.shape, &plan->schedule, err));
    QS_TRY(mark_axial_loops(plan, err));
    QS_TRY(qs_make_loops_sparse(plan->program, &plan->schedule, err));
    plan_stash(plan);
    const size_t term_bytes = (mixed->terms.count + 1) * sizeof *plan->term_cells;
    plan->term_cells = malloc(term_bytes);
    if (!plan->term_cells)
        return qs_fail_memory(err, "a plan");
    for (size_t t = 0; t < mixed->terms.count; t++)
        plan->term_cells[t] =
            qs_combine(plan->schedule.final_map.bits, mixed->terms.items[t].index);
    plan->own_bytes += term_bytes + qs_mixed_schedule_bytes(&plan->schedule) +
                       STEPS_PER_SEGMENT * (mixed->segments.count + 1) * sizeof(qs_sweep_step);
    return QS_OK;
}

qs_status qs_mixed_plan_create(const qs_program *program, qs_state_shape shape, bool states,
                               qs_mixed_plan **out, qs_error *err) {
    qs_mixed_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    *plan = (qs_mixed_plan){program, .schedule.shape = shape, .own_bytes = sizeof *plan};
    const qs_status status = states ? add_schedule(plan, err) : QS_OK;
    if (status != QS_OK) {
        qs_mixed_plan_destroy(plan);
        return status;
    }
    lay_out(plan, states);
    plan->work = qs_mixed_work_before(plan, states ? program->mixed->segments.count : 0) +
                 contractions_work(&plan->schedule, plan->schedule.measure) +
                 contractions_work(&plan->schedule, plan->schedule.observe);
    *out = plan;
    return QS_OK;
}

void qs_mixed_plan_destroy(qs_mixed_plan *plan) {
    if (!plan)
        return;
    qs_mixed_schedule_free(&plan->schedule);
    free(plan->term_cells);
    free(plan);
}
