/* Drops the runs outside the outputs' light cone. A run that commutes with the outputs, and with
 * all later runs that stay, changes no output and has no gradient. */
#include "base/gf2.h"
#include "compile/draft.h"

/* What the runs that stay, and the outputs, pair and tell apart. */
typedef struct cone {
    qs_span x_masks, masks;
} cone;

static void widen(cone *self, uint32_t x_mask, uint32_t mask) {
    qs_span_include(&self->x_masks, x_mask);
    qs_span_include(&self->masks, mask);
}

static bool stays(const qs_draft *draft, const cone *seen, const qs_fused_op *run) {
    const qs_op *op = &run->op;
    if (!qs_span_is_orthogonal(&seen->masks, op->x_mask) ||
        !qs_span_is_orthogonal(&seen->x_masks, op->z_mask))
        return true;
    for (uint32_t c = 0; c < op->n_conditions; c++)
        if (!qs_span_is_orthogonal(&seen->x_masks,
                                   draft->program->conditions.items[op->first_condition + c].mask))
            return true;
    for (uint32_t f = run->first; f != QS_NONE; f = draft->factors.items[f].next)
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

    qs_fused_op *runs = draft->runs.items;
    size_t first_kept = draft->runs.count;
    for (size_t i = draft->runs.count; i--;) {
        if (!stays(draft, &seen, &runs[i]))
            continue;
        const qs_op op = runs[i].op;
        widen(&seen, op.x_mask, op.z_mask);
        for (uint32_t c = 0; c < op.n_conditions; c++)
            widen(&seen, 0, program->conditions.items[op.first_condition + c].mask);
        runs[--first_kept] = runs[i];
    }
    draft->runs.count -= first_kept;
    for (size_t i = 0; i < draft->runs.count; i++)
        runs[i] = runs[first_kept + i];
}
