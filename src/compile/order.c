/* Gives the runs their last form and order. */
#include "compile/draft.h"

#include <stdlib.h>

/* Appends the phase that a run of Z factors gives to one of its sides, with its angles scaled. */
static qs_status add_phase(qs_draft *draft, qs_fused_op run, unsigned value, double multiple,
                           qs_error *err) {
    qs_program *program = draft->program;
    const uint32_t first = (uint32_t)program->conditions.count;
    for (uint32_t i = 0; i < run.op.n_conditions; i++)
        QS_TRY(qs_array_push(&program->conditions, err,
                             program->conditions.items[run.op.first_condition + i]));
    QS_TRY(qs_array_push(&program->conditions, err, (qs_condition){run.op.z_mask, value}));
    run.op = (qs_op){
        .kind = QS_OP_PHASE, .first_condition = first, .n_conditions = run.op.n_conditions + 1};
    run.multiple = multiple;
    return qs_array_push(&draft->runs, err, run);
}

static qs_status add_run(qs_draft *draft, qs_fused_op run, qs_error *err) {
    run.op.kind = run.op.x_mask ? QS_OP_ROTATION : QS_OP_PHASE;
    if (run.op.x_mask || !run.op.z_mask)
        return qs_array_push(&draft->runs, err, run);
    /* Without conditions, one side can take both phases: the rest is a global phase. */
    if (!run.op.n_conditions) {
        for (uint32_t f = run.first; f != QS_NONE; f = draft->factors.items[f].next)
            QS_TRY(qs_draft_shift_global(
                draft, qs_factor_about(QS_AXIS_Z, -1, draft->factors.items[f]), err));
        return add_phase(draft, run, 0, 2, err);
    }
    QS_TRY(add_phase(draft, run, 0, 1, err));
    return add_phase(draft, run, 1, -1, err);
}

/* Adds either the starts or all other runs. A start has its bit to itself until it acts. */
static qs_status add_runs(qs_draft *draft, const qs_fused_op *runs, size_t count, bool starts,
                          qs_error *err) {
    uint32_t touched = draft->program->embeddings.count ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        const qs_op *op = &runs[i].op;
        const bool start = !op->n_conditions && op->x_mask == op->z_mask &&
                           qs_bit_count(op->x_mask) == 1 && !(touched & op->x_mask);
        touched |= op->x_mask | op->z_mask;
        for (uint32_t c = 0; c < op->n_conditions; c++)
            touched |= draft->program->conditions.items[op->first_condition + c].mask;
        if (start == starts)
            QS_TRY(add_run(draft, runs[i], err));
    }
    return QS_OK;
}

qs_status qs_draft_order(qs_draft *draft, qs_error *err) {
    qs_fused_op *runs = draft->runs.items;
    const size_t count = draft->runs.count;
    draft->runs.items = NULL;
    draft->runs.count = draft->runs.capacity = 0;

    qs_status status = add_runs(draft, runs, count, true, err);
    draft->program->n_product_ops = draft->runs.count;
    if (status == QS_OK)
        status = add_runs(draft, runs, count, false, err);
    if (status == QS_OK && qs_draft_has_global(draft))
        status = add_run(draft, draft->global, err);
    free(runs);
    return status;
}
