/* Writes the program's ops, and marks those that the backward sweep undoes. */
#include "compile/draft.h"

qs_status qs_draft_write_ops(qs_draft *draft, qs_error *err) {
    qs_program *program = draft->program;
    for (size_t i = 0; i < draft->fused_ops.count; i++)
        QS_TRY(qs_array_push(&program->ops, err, draft->fused_ops.items[i].op));
    size_t first_trained = 0;
    while (first_trained < program->ops.count && !program->ops.items[first_trained].trained)
        first_trained++;
    program->backward =
        qs_backward_range_of(first_trained, program->n_product_ops, program->trains_embeddings);
    for (size_t i = program->backward.first_undone; i < program->ops.count; i++)
        program->ops.items[i].undone = true;
    return QS_OK;
}
