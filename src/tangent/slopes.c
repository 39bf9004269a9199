/* Forward-mode differentiation of angle expressions. The slopes are those of base/operators.h,
 * written as nodes so that they can be differentiated in their turn. */
#include "tangent/builder.h"

#include <stdlib.h>

#define NUMBER(value) qs_builder_constant(self, value)
#define PLUS(a, b) qs_builder_binary(self, QS_ADD, a, b)
#define MINUS(a, b) qs_builder_binary(self, QS_SUBTRACT, a, b)
#define TIMES(a, b) qs_builder_binary(self, QS_MULTIPLY, a, b)
#define OVER(a, b) qs_builder_binary(self, QS_DIVIDE, a, b)
#define APPLY(op, a) qs_builder_unary(self, op, a)

/* 1 where `a` is zero, and 0 elsewhere. */
static uint32_t where_zero(qs_builder *self, uint32_t a) {
    const uint32_t sign = APPLY(QS_SIGN, a);
    return MINUS(NUMBER(1), TIMES(sign, sign));
}

/* The slope of a^b by `a` is 0 if b is, and that by `b` is 0 if a is. In those cases the base is
 * moved from 0 to 1, so that the zero multiplies a finite number. */
static uint32_t tangent_of_power(qs_builder *self, uint32_t value, qs_node node, uint32_t da,
                                 uint32_t db) {
    uint32_t by_a = QS_NO_NODE, by_b = QS_NO_NODE;
    if (da != QS_NO_NODE) {
        uint32_t base = node.a;
        if (self->to->nodes.items[node.b].depends)
            base = PLUS(base, TIMES(where_zero(self, node.a), where_zero(self, node.b)));
        const uint32_t exponent = MINUS(node.b, NUMBER(1));
        by_a = TIMES(da, TIMES(node.b, qs_builder_binary(self, QS_POWER, base, exponent)));
    }
    if (db != QS_NO_NODE)
        by_b = TIMES(db, TIMES(value, APPLY(QS_LOG, PLUS(node.a, where_zero(self, node.a)))));
    return PLUS(by_a, by_b);
}

/* 4 d / (1 + d)^2, where d = exp(-2 a) or exp(2 a), whichever is not above 1. */
static uint32_t slope_of_tanh(qs_builder *self, uint32_t a) {
    const uint32_t side = APPLY(QS_SIGN, PLUS(APPLY(QS_SIGN, a), NUMBER(0.5)));
    const uint32_t decay = APPLY(QS_EXP, TIMES(TIMES(side, NUMBER(-2)), a));
    const uint32_t sum = PLUS(decay, NUMBER(1));
    return OVER(TIMES(decay, NUMBER(4)), TIMES(sum, sum));
}

/* sqrt(1 - a^2), in the form that keeps its digits near 1. */
static uint32_t other_leg(qs_builder *self, uint32_t a) {
    const uint32_t one = NUMBER(1), below = MINUS(one, a);
    return APPLY(QS_SQRT, TIMES(below, PLUS(one, a)));
}

static uint32_t tangent_of(qs_builder *self, uint32_t value) {
    const qs_node node = self->to->nodes.items[value];
    const uint32_t a = node.a, b = node.b;
    const uint32_t da = qs_builder_tangent(self, a), db = qs_builder_tangent(self, b);
    switch (node.op) {
    case QS_ADD:
    case QS_SUBTRACT:
        return qs_builder_binary(self, node.op, da, db);
    case QS_MULTIPLY:
        return a == b ? TIMES(TIMES(da, a), NUMBER(2)) : PLUS(TIMES(da, b), TIMES(db, a));
    case QS_DIVIDE:
        return OVER(MINUS(da, TIMES(db, value)), b);
    case QS_POWER:
        return tangent_of_power(self, value, node, da, db);
    case QS_NEGATE:
        return APPLY(QS_NEGATE, da);
    case QS_SIN:
        return TIMES(da, APPLY(QS_COS, a));
    case QS_COS:
        return APPLY(QS_NEGATE, TIMES(da, APPLY(QS_SIN, a)));
    case QS_TAN:
        return TIMES(da, PLUS(TIMES(value, value), NUMBER(1)));
    case QS_ASIN:
        return OVER(da, other_leg(self, a));
    case QS_ACOS:
        return APPLY(QS_NEGATE, OVER(da, other_leg(self, a)));
    case QS_ATAN:
        return OVER(da, PLUS(TIMES(a, a), NUMBER(1)));
    case QS_EXP:
        return TIMES(da, value);
    case QS_LOG:
        return OVER(da, a);
    case QS_TANH:
        return TIMES(da, slope_of_tanh(self, a));
    default:
        return TIMES(OVER(da, value), NUMBER(0.5));
    }
}

void qs_builder_differentiate(qs_builder *self, uint32_t step) {
    const size_t count = self->facts.count;
    bool *needed = calloc(count + 1, sizeof *needed);
    if (QS_BUILD(self, needed ? QS_OK : qs_fail_memory(self->err, "a tangent circuit")) != QS_OK) {
        free(needed);
        return;
    }
    for (size_t i = count; i--;) {
        const qs_node *node = &self->to->nodes.items[i];
        needed[i] = self->facts.items[i].moves && (needed[i] || self->facts.items[i].uses);
        if (needed[i] && node->kind == QS_NODE_OPERATOR)
            needed[node->a] = needed[node->b] = true;
    }
    for (uint32_t i = 0; i < count && self->status == QS_OK; i++) {
        if (!needed[i])
            continue;
        uint32_t tangent = self->facts.items[i].seed;
        if (tangent == QS_NO_NODE)
            tangent = tangent_of(self, i);
        else if (step != QS_NO_NODE)
            tangent = TIMES(tangent, step);
        self->facts.items[i].tangent = tangent;
    }
    free(needed);
}
