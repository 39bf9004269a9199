/* Appending nodes to a tangent circuit. */
#include "base/integers.h"
#include "tangent/builder.h"

/* Of a sum, the term with fewer step sizes counts, as the other is negligible. */
static uint8_t levels_of(const qs_node *node, qs_node_facts a, qs_node_facts b) {
    switch (node->op) {
    case QS_ADD:
    case QS_SUBTRACT:
        return qs_bit_count(a.levels) < qs_bit_count(b.levels) ? a.levels : b.levels;
    case QS_MULTIPLY:
        return a.levels | b.levels;
    case QS_DIVIDE: /* no divisor has a step size as a factor */
    case QS_NEGATE:
        return a.levels;
    default:
        return 0;
    }
}

static uint8_t levels_of_scale(const qs_tangent_circuit *made, size_t node) {
    for (size_t s = 0; s < made->scales.count; s++)
        if (made->scales.items[s].node == node && made->scales.items[s].is_step)
            return (uint8_t)(1U << made->scales.items[s].level);
    return 0;
}

void qs_builder_learn(qs_builder *self, uint32_t seed) {
    qs_node *node = &self->to->nodes.items[self->facts.count];
    qs_node_facts facts = {.seed = seed,
                           .tangent = QS_NO_NODE,
                           .levels =
                               node->is_scale ? levels_of_scale(self->made, self->facts.count) : 0,
                           .moves = seed != QS_NO_NODE};
    if (node->kind == QS_NODE_OPERATOR && !qs_node_is_flat(node)) {
        const qs_node_facts a = self->facts.items[node->a], b = self->facts.items[node->b];
        facts.levels = levels_of(node, a, b);
        facts.moves = a.moves || b.moves;
        node->is_tangent = facts.levels != 0;
    }
    QS_BUILD(self, qs_array_push(&self->facts, self->err, facts));
}

uint32_t qs_builder_node(qs_builder *self, qs_node node) {
    if (QS_BUILD(self, qs_circuit_reserve_nodes(self->to, 1, self->err)) != QS_OK)
        return QS_NO_NODE;
    self->to->nodes.items[self->to->nodes.count++] = node;
    qs_builder_learn(self, QS_NO_NODE);
    return self->status == QS_OK ? (uint32_t)self->to->nodes.count - 1 : QS_NO_NODE;
}

uint32_t qs_builder_constant(qs_builder *self, double value) {
    return qs_builder_node(self, (qs_node){.kind = QS_NODE_CONSTANT, .value = value});
}

/* A constant that is not finite is kept. It then fails the calls, as the gradient would. */
static uint32_t operate(qs_builder *self, unsigned op, uint32_t a, uint32_t b) {
    if (self->status != QS_OK)
        return QS_NO_NODE;
    const qs_node left = self->to->nodes.items[a], right = self->to->nodes.items[b];
    const unsigned depends = left.depends | right.depends;
    if (!depends)
        return qs_builder_constant(self, qs_operator_value(op, left.value, right.value));
    return qs_builder_node(
        self, (qs_node){.kind = QS_NODE_OPERATOR, .depends = depends, .op = op, .a = a, .b = b});
}

static bool equals(const qs_builder *self, uint32_t node, double value) {
    if (node == QS_NO_NODE)
        return value == 0;
    return !self->to->nodes.items[node].depends && self->to->nodes.items[node].value == value;
}

uint32_t qs_builder_unary(qs_builder *self, unsigned op, uint32_t a) {
    return op == QS_NEGATE && equals(self, a, 0) ? QS_NO_NODE : operate(self, op, a, a);
}

uint32_t qs_builder_binary(qs_builder *self, unsigned op, uint32_t a, uint32_t b) {
    const bool no_a = equals(self, a, 0), no_b = equals(self, b, 0);
    if (op <= QS_SUBTRACT && no_b)
        return a;
    if (op <= QS_SUBTRACT && no_a)
        return op == QS_ADD ? b : qs_builder_unary(self, QS_NEGATE, b);
    if ((op == QS_MULTIPLY && (no_a || no_b)) || (op == QS_DIVIDE && no_a))
        return QS_NO_NODE;
    if (op >= QS_MULTIPLY && equals(self, b, 1))
        return a;
    return op == QS_MULTIPLY && equals(self, a, 1) ? b : operate(self, op, a, b);
}
