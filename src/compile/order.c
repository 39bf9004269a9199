/* Turns the diagonal ops into phases, and puts the product ops first. */
#include "compile/draft.h"

#include <math.h>
#include <stdlib.h>

/* Appends the phase that a fused op of Z factors gives to the indices where dot(z_mask, i) is
 * `value`. Its angles are multiplied by `multiple`. */
static qs_status add_phase(qs_draft *draft, qs_fused_op fused, unsigned value, double multiple,
                           qs_error *err) {
    qs_program *program = draft->program;
    const uint32_t first = (uint32_t)program->conditions.count;
    for (uint32_t i = 0; i < fused.op.n_conditions; i++)
        QS_TRY(qs_array_push(&program->conditions, err,
                             program->conditions.items[fused.op.first_condition + i]));
    QS_TRY(qs_array_push(&program->conditions, err, (qs_condition){fused.op.z_mask, value}));
    fused.op = (qs_op){
        .kind = QS_OP_PHASE, .first_condition = first, .n_conditions = fused.op.n_conditions + 1};
    fused.multiple = multiple;
    return qs_array_push(&draft->fused_ops, err, fused);
}

/* Lowering has made every op of factors a rotation. One without an X mask is diagonal. It is a
 * phase as it stands if it has no Z mask either, and otherwise becomes one or two phases. */
static qs_status add_diagonal_op(qs_draft *draft, qs_fused_op fused, qs_error *err) {
    fused.op.kind = QS_OP_PHASE;
    /* The sign flips of a real program have fused into one factor, and may have cancelled. */
    if (draft->program->real && cos(draft->factors.items[fused.first].offset / 2) > 0)
        return QS_OK;
    if (!fused.op.z_mask)
        return qs_array_push(&draft->fused_ops, err, fused);
    /* Without conditions, RZ(t) is exp(-i t) on |0> times the global phase exp(i t / 2), so one op
     * on half of the indices is enough. */
    if (!fused.op.n_conditions) {
        for (uint32_t f = fused.first; f != QS_NONE; f = draft->factors.items[f].next)
            QS_TRY(qs_draft_shift_global(
                draft, qs_factor_about(QS_AXIS_Z, -1, draft->factors.items[f]), err));
        return add_phase(draft, fused, 0, 2, err);
    }
    QS_TRY(add_phase(draft, fused, 0, 1, err));
    return add_phase(draft, fused, 1, -1, err);
}

static qs_status add_op(qs_draft *draft, qs_fused_op fused, qs_error *err) {
    switch (fused.op.kind) {
    case QS_OP_ROTATION:
        if (!fused.op.x_mask)
            return add_diagonal_op(draft, fused, err);
        break;
    case QS_OP_PHASE:
    case QS_OP_DENSE:
        break;
    }
    return qs_array_push(&draft->fused_ops, err, fused);
}

/* Appends either the product ops or all the others. A product op is a rotation without conditions
 * on a single bit that no earlier op has used. There are none if the circuit has an embedding. */
static qs_status add_ops(qs_draft *draft, const qs_fused_op *fused_ops, size_t count,
                         bool product_ops, qs_error *err) {
    uint32_t touched = draft->program->embeddings.count ? UINT32_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        const qs_op *op = &fused_ops[i].op;
        const bool is_product_op = !op->n_conditions && op->x_mask == op->z_mask &&
                                   qs_bit_count(op->x_mask) == 1 && !(touched & op->x_mask);
        touched |= op->x_mask | op->z_mask;
        for (uint32_t c = 0; c < op->n_conditions; c++)
            touched |= draft->program->conditions.items[op->first_condition + c].mask;
        for (uint32_t t = 0; t < op->n_targets; t++) {
            const qs_target target = draft->program->targets.items[op->first_target + t];
            touched |= target.x_mask | target.z_mask;
        }
        if (is_product_op == product_ops)
            QS_TRY(add_op(draft, fused_ops[i], err));
    }
    return QS_OK;
}

qs_status qs_draft_order(qs_draft *draft, qs_error *err) {
    qs_fused_op *fused_ops = draft->fused_ops.items;
    const size_t count = draft->fused_ops.count;
    draft->fused_ops.items = NULL;
    draft->fused_ops.count = draft->fused_ops.capacity = 0;

    qs_status status = add_ops(draft, fused_ops, count, true, err);
    draft->program->n_product_ops = draft->fused_ops.count;
    if (status == QS_OK)
        status = add_ops(draft, fused_ops, count, false, err);
    if (status == QS_OK && qs_draft_has_global(draft))
        status = add_op(draft, draft->global, err);
    free(fused_ops);
    return status;
}
