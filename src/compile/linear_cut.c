/* The matrix stands at one position among the ops. The per-row ops stay on their side of it, and so
 * does each shared op that cannot commute past them. All other ops move into the matrix. */
#include "compile/linear_cut.h"

#include "compile/cone.h"

#include <math.h>

/* The multiply-adds of the forward sweep for each amplitude, roughly. */
static double weight_of(const qs_op *op) {
    return ldexp(4, (int)qs_max(1, op->n_targets) - (int)op->n_conditions);
}

/* Places the `count` ops on one side of a position, from the nearest outward, and returns the
 * weight of those that move into the matrix. */
static double fill_side(const qs_draft *draft, size_t position, qs_side side, size_t count,
                        qs_side *sides) {
    qs_cone staying = qs_cone_empty();
    double weight = 0;
    for (size_t step = 0; step < count; step++) {
        const size_t i = side == QS_BEFORE_MATRIX ? position - 1 - step : position + step;
        const qs_fused_op *fused = &draft->fused_ops.items[i];
        const bool stays = qs_draft_per_row(draft, fused->depends) ||
                           qs_cone_sees_op(&staying, draft->program, &fused->op);
        sides[i] = stays ? side : QS_IN_MATRIX;
        if (stays)
            qs_cone_add_op(&staying, draft->program, &fused->op);
        else
            weight += weight_of(&fused->op);
    }
    return weight;
}

static double cut_at(const qs_draft *draft, size_t position, qs_side *sides) {
    return fill_side(draft, position, QS_BEFORE_MATRIX, position, sides) +
           fill_side(draft, position, QS_AFTER_MATRIX, draft->fused_ops.count - position, sides);
}

/* The end of the heaviest run of consecutive shared ops. */
static size_t heaviest_run(const qs_draft *draft) {
    double best = 0, weight = 0;
    size_t end = 0;
    for (size_t i = 0; i < draft->fused_ops.count; i++) {
        const qs_fused_op *fused = &draft->fused_ops.items[i];
        weight = qs_draft_per_row(draft, fused->depends) ? 0 : weight + weight_of(&fused->op);
        if (weight >= best) {
            best = weight;
            end = i + 1;
        }
    }
    return end;
}

/* A matrix that comes last is the cheapest, as the rows then need no ops after it. */
bool qs_linear_cut(const qs_draft *draft, qs_side *sides) {
    const size_t position = heaviest_run(draft);
    const double within = cut_at(draft, position, sides);
    const double last = cut_at(draft, draft->fused_ops.count, sides);
    return (last >= within ? last : cut_at(draft, position, sides)) > 0;
}
