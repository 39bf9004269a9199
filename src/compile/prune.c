/* Drops the fused ops outside the outputs' light cone. An op that commutes with the outputs, and
 * with all later ops that stay, changes no output and has no gradient. This finds more than the
 * light cone of wires in place.c does, as it knows which ops commute. */
#include "compile/cone.h"
#include "compile/draft.h"

/* A matrix of parameters always stays. It has to be checked, and its entries have a gradient
 * wherever it is, since they can change the state's norm. */
static bool stays(const qs_draft *draft, const qs_cone *seen, const qs_fused_op *fused) {
    const qs_op *op = &fused->op;
    if (qs_cone_sees_op(seen, draft->program, op) || (op->n_targets && !op->constant))
        return true;
    for (uint32_t f = fused->first; f != QS_NONE; f = draft->factors.items[f].next)
        if (qs_factor_may_fail(draft, draft->factors.items[f]))
            return true;
    return false;
}

void qs_draft_prune(qs_draft *draft) {
    const qs_program *program = draft->program;
    if (program->outputs_state)
        return;
    qs_cone seen = qs_cone_empty();
    for (size_t t = 0; t < program->terms.count; t++)
        qs_cone_add(&seen, program->terms.items[t].x, program->terms.items[t].z);
    for (size_t r = 0; r < program->readouts.count; r++)
        for (unsigned b = 0; b < program->readouts.items[r].bits; b++)
            qs_cone_add(&seen, program->readouts.items[r].partner,
                        program->readouts.items[r].z_masks[b]);

    qs_fused_op *fused_ops = draft->fused_ops.items;
    size_t first_kept = draft->fused_ops.count;
    for (size_t i = draft->fused_ops.count; i--;) {
        if (!stays(draft, &seen, &fused_ops[i]))
            continue;
        qs_cone_add_op(&seen, program, &fused_ops[i].op);
        fused_ops[--first_kept] = fused_ops[i];
    }
    draft->fused_ops.count -= first_kept;
    for (size_t i = 0; i < draft->fused_ops.count; i++)
        fused_ops[i] = fused_ops[first_kept + i];
}
