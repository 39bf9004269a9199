/* Writes the program's ops and constant matrices, and marks the ops that the backward sweep undoes.
 */
#include "compile/draft.h"

static qs_status add_constant_matrix(qs_draft *draft, qs_fused_op *fused, qs_error *err) {
    qs_program *program = draft->program;
    const qs_gate_call *call = &draft->circuit->calls.items[fused->call];
    const double *given = draft->circuit->entries.items + call->matrix;
    const size_t count = (size_t)1 << 2 * fused->op.n_targets;
    QS_TRY(qs_array_reserve(&program->entries, 2 * count, err));
    fused->op.first_entry = (uint32_t)(program->entries.count / 2);
    for (size_t e = 0; e < count; e++) {
        const qs_entry_source from = qs_draft_entry_source(call, fused->flips, e);
        program->entries.items[program->entries.count++] = given[2 * from.entry];
        program->entries.items[program->entries.count++] = from.sign * given[2 * from.entry + 1];
    }
    if (fused->op.n_targets <= QS_MAX_GIVENS_WIRES)
        qs_make_unitary(program->entries.items + 2 * (size_t)fused->op.first_entry,
                        fused->op.n_targets);
    return QS_OK;
}

qs_status qs_draft_write_ops(qs_draft *draft, qs_error *err) {
    qs_program *program = draft->program;
    for (size_t i = 0; i < draft->fused_ops.count; i++) {
        qs_fused_op *fused = &draft->fused_ops.items[i];
        if (fused->op.constant)
            QS_TRY(add_constant_matrix(draft, fused, err));
        program->most_targets = (unsigned)qs_max(program->most_targets, fused->op.n_targets);
        QS_TRY(qs_array_push(&program->ops, err, fused->op));
    }
    size_t first_trained = 0;
    while (first_trained < program->ops.count && !program->ops.items[first_trained].trained)
        first_trained++;
    program->backward =
        qs_backward_range_of(first_trained, program->n_product_ops, program->trains_embeddings);
    for (size_t i = program->backward.first_undone; i < program->ops.count; i++)
        program->ops.items[i].undone = true;
    return QS_OK;
}
