/* Brings the angle of a gate's step into the form scale * node + offset. A factor evaluates that
 * form itself, so the commonest expressions need no node in an angle program. */
#include "compile/draft.h"

#include <float.h>
#include <math.h>

/* Moves the outermost operation of an angle's node into the angle's scale or offset, and returns
 * whether it could. The operation must be a negation, or have an operator from `first` to `last`
 * and a constant argument. A scale that float32 could not hold is not formed. */
static bool fold_operation(const qs_circuit *circuit, qs_factor *angle, qs_operator first,
                           qs_operator last) {
    const qs_node *node = &circuit->nodes.items[angle->node];
    if (node->kind != QS_NODE_OPERATOR)
        return false;
    if (node->op == QS_NEGATE) {
        angle->scale = -angle->scale;
        angle->node = node->a;
        return true;
    }
    const qs_node *a = &circuit->nodes.items[node->a], *b = &circuit->nodes.items[node->b];
    if (node->op < first || node->op > last ||
        (b->depends && (a->depends || node->op == QS_DIVIDE)))
        return false;
    const double constant = b->depends ? a->value : b->value;
    if (node->op >= QS_MULTIPLY) {
        const double scale =
            node->op == QS_MULTIPLY ? angle->scale * constant : angle->scale / constant;
        if (fabs(scale) < 4 * FLT_MIN || fabs(scale) > FLT_MAX / 4)
            return false;
        angle->scale = scale;
    } else if (node->op == QS_SUBTRACT && !b->depends) {
        angle->offset -= angle->scale * constant;
    } else {
        angle->offset += angle->scale * constant;
        angle->scale = node->op == QS_SUBTRACT ? -angle->scale : angle->scale;
    }
    angle->node = b->depends ? node->b : node->a;
    return true;
}

/* This folds k * x + c, but leaves the sum in k * (x + c) as a node. Multiplying that out would
 * lose the digits that x + c cancels. */
qs_factor qs_step_angle(const qs_circuit *circuit, const qs_gate_call *call, const qs_step *step) {
    const double scale = call->inverse ? -step->scale : step->scale;
    if (step->angle == QS_FIXED_ANGLE)
        return qs_fixed_angle(scale);
    qs_factor angle = {.node = call->angles[step->angle], .scale = scale};
    if (circuit->nodes.items[angle.node].kind == QS_NODE_CONSTANT)
        return qs_fixed_angle(scale * circuit->nodes.items[angle.node].value);
    /* Without a limit, gates on every node of one long expression would cost its length squared. */
    enum { MOST = 8 };
    unsigned n_folded = 0;
    while (n_folded < MOST && fold_operation(circuit, &angle, QS_ADD, QS_SUBTRACT))
        n_folded++;
    while (n_folded < MOST && fold_operation(circuit, &angle, QS_MULTIPLY, QS_DIVIDE))
        n_folded++;
    return angle;
}
