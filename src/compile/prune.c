/* Drops the fused ops outside the outputs' light cone. An op that commutes with the outputs, and
 * with all later ops that stay, changes no output and has no gradient. This finds more than the
 * light cone of wires in place.c does, as it knows which ops commute. */
#include "base/gf2.h"
#include "compile/draft.h"

/* The spans of the X masks, and of the Z masks and conditions, of the outputs and of the ops that
 * stay. An op commutes with them all if its X mask is orthogonal to the second span, and its other
 * masks to the first. */
typedef struct cone {
    qs_span x_masks, masks;
} cone;

static void widen(cone *self, uint32_t x_mask, uint32_t mask) {
    qs_span_include(&self->x_masks, x_mask);
    qs_span_include(&self->masks, mask);
}

static bool is_seen(const cone *seen, uint32_t x_mask, uint32_t z_mask) {
    return !qs_span_is_orthogonal(&seen->masks, x_mask) ||
           !qs_span_is_orthogonal(&seen->x_masks, z_mask);
}

/* A matrix of parameters always stays. It has to be checked, and its entries have a gradient
 * wherever it is, since they can change the state's norm. */
static bool stays(const qs_draft *draft, const cone *seen, const qs_fused_op *fused) {
    const qs_op *op = &fused->op;
    if (is_seen(seen, op->x_mask, op->z_mask) || (op->n_targets && !op->constant))
        return true;
    for (uint32_t t = 0; t < op->n_targets; t++) {
        const qs_target target = draft->program->targets.items[op->first_target + t];
        if (is_seen(seen, target.x_mask, target.z_mask))
            return true;
    }
    for (uint32_t c = 0; c < op->n_conditions; c++)
        if (is_seen(seen, 0, draft->program->conditions.items[op->first_condition + c].mask))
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
    cone seen = {{.capacity = QS_MAX_WIRES}, {.capacity = QS_MAX_WIRES}};
    for (size_t t = 0; t < program->terms.count; t++)
        widen(&seen, program->terms.items[t].x, program->terms.items[t].z);
    for (size_t r = 0; r < program->readouts.count; r++)
        for (unsigned b = 0; b < program->readouts.items[r].bits; b++)
            widen(&seen, 0, program->readouts.items[r].z_masks[b]);

    qs_fused_op *fused_ops = draft->fused_ops.items;
    size_t first_kept = draft->fused_ops.count;
    for (size_t i = draft->fused_ops.count; i--;) {
        if (!stays(draft, &seen, &fused_ops[i]))
            continue;
        const qs_op op = fused_ops[i].op;
        widen(&seen, op.x_mask, op.z_mask);
        for (uint32_t c = 0; c < op.n_conditions; c++)
            widen(&seen, 0, program->conditions.items[op.first_condition + c].mask);
        for (uint32_t t = op.first_target; t < op.first_target + op.n_targets; t++)
            widen(&seen, program->targets.items[t].x_mask, program->targets.items[t].z_mask);
        fused_ops[--first_kept] = fused_ops[i];
    }
    draft->fused_ops.count -= first_kept;
    for (size_t i = 0; i < draft->fused_ops.count; i++)
        fused_ops[i] = fused_ops[first_kept + i];
}
