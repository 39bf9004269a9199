/* The policy for checkpoints.
 *
 * Noise shrinks coefficients, so undoing it magnifies their rounding errors, and a reset cannot be
 * undone at all. The backward sweep therefore undoes ops only until the product of their
 * amplifications would pass a budget. It then lets the ket go, until the next trained op needs it
 * from a checkpoint. The amplifications are bounds, so this holds for every state. */
#include "compile/mixed/draft.h"

#include <math.h>

/* With this, float32 keeps five digits of a gradient. */
static const double BUDGET = 32;

static void describe_ops(qs_mixed_draft *draft) {
    for (size_t i = 0; i < draft->ops.count; i++) {
        qs_draft_op *op = &draft->ops.items[i];
        op->op.table = qs_mixed_table_for(draft, op->depends);
        if (op->op.kind == QS_MIXED_CONTRACTIONS && op->depends)
            op->op.table = QS_ROW_TABLE;
        op->op.trained = qs_mode_trains(draft->program->mode, op->depends);
    }
}

static double amplification_of(const qs_mixed_draft *draft, const qs_draft_op *op) {
    if (op->op.kind != QS_MIXED_TWO_WIRE)
        return op->amplification;
    const qs_square m = qs_draft_op_square(draft, op);
    qs_square inverse;
    return qs_square_invert(&m, &inverse);
}

/* Gives each op a segment of its own. */
static void choose_uses(qs_mixed_draft *draft, qs_segment *segments, size_t first_trained) {
    /* This is the amplification of the ket's errors so far, or infinite once the ket is let go. */
    double spent = 1;
    size_t unneeded =
        draft->ops.count; /* the nearest trained op; the undoing of earlier ones may be in vain */
    for (size_t i = draft->ops.count; i--;) {
        const qs_draft_op *op = &draft->ops.items[i];
        const double own = i < first_trained ? INFINITY : amplification_of(draft, op);
        segments[i] = (qs_segment){.first = (uint32_t)i, .count = 1, .ket = QS_KET_UNDONE};
        spent *= own;
        if (!(spent <= BUDGET)) {
            while (unneeded > i)
                segments[--unneeded].ket = QS_KET_UNUSED;
            spent = INFINITY;
        }
        if (op->op.trained && spent > BUDGET) {
            segments[i].ket = own <= BUDGET ? QS_KET_UNDONE : QS_KET_BEFORE;
            segments[i].restores = true;
            spent = own <= BUDGET ? own : 1;
        }
        unneeded = op->op.trained ? i : unneeded;
    }
}

static bool continues(const qs_mixed_draft *draft, const qs_segment *earlier,
                      const qs_segment *later) {
    const qs_draft_op *ops = draft->ops.items + later->first;
    return earlier->ket == later->ket && later->ket != QS_KET_BEFORE && !earlier->restores &&
           ops[-1].op.kind != QS_MIXED_CONTRACTIONS && ops->op.kind != QS_MIXED_CONTRACTIONS;
}

qs_status qs_mixed_write_segments(qs_mixed_draft *draft) {
    qs_mixed_program *mixed = draft->mixed;
    const size_t count = draft->ops.count;
    describe_ops(draft);
    size_t first_trained = 0, first_shared = count;
    while (first_trained < count && !draft->ops.items[first_trained].op.trained)
        first_trained++;
    while (first_shared && draft->ops.items[first_shared - 1].op.table != QS_ROW_TABLE)
        first_shared--;
    const size_t first_visited = mixed->trains_start ? 0 : first_trained;
    /* A segment ends there only where linearity may use that. */
    if (draft->program->mode.linear == QS_LINEAR_NEVER && first_shared)
        first_shared = count;

    QS_TRY(qs_array_reserve(&mixed->segments, count, draft->err));
    qs_segment *segments = mixed->segments.items;
    choose_uses(draft, segments, first_trained);
    size_t n_segments = 0;
    for (size_t i = 0; i < count; i++) {
        const qs_segment own = segments[i];
        draft->ops.items[i].op.undone = own.ket == QS_KET_UNDONE;
        if (i && i != first_shared && continues(draft, &segments[n_segments - 1], &own)) {
            segments[n_segments - 1].count++;
            segments[n_segments - 1].restores = own.restores;
        } else {
            segments[n_segments++] = own;
        }
        mixed->first_visited = i < first_visited ? n_segments : mixed->first_visited;
        mixed->first_shared = i < first_shared ? n_segments : mixed->first_shared;
    }
    mixed->segments.count = n_segments;
    return QS_OK;
}
