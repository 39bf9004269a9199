#include "compile/mixed/formulas.h"

#include "base/operators.h"

#include <stdlib.h>
#include <string.h>

qs_status qs_formulas_begin(qs_formulas *self, const qs_circuit *circuit, qs_error *err) {
    *self = (qs_formulas){
        .circuit = {.n_inputs = circuit->n_inputs, .n_weights = circuit->n_weights}, .err = err};
    return qs_array_append(&self->circuit.nodes, circuit->nodes.items, circuit->nodes.count, err);
}

void qs_formulas_free(qs_formulas *self) {
    free(self->circuit.nodes.items);
    free(self->table);
}

qs_formula qs_node_formula(const qs_formulas *self, uint32_t node) {
    if (node == QS_NO_NODE)
        return qs_number_formula(0);
    const qs_node *own = &self->circuit.nodes.items[node];
    return own->depends ? (qs_formula){node, 1, 0} : qs_number_formula(own->value);
}

/* The cell that has an equal node, or the free one where it belongs. */
static uint32_t *find_cell(const qs_formulas *self, const qs_node *node) {
    uint64_t hash = 0;
    memcpy(&hash, &node->value, sizeof hash);
    hash ^= hash >> 32 ^ ((uint64_t)node->op << 56 | (uint64_t)node->a << 28 | node->b);
    for (size_t at = hash * 0x9e3779b97f4a7c15U >> 32;; at++) {
        uint32_t *cell = &self->table[at % self->table_size];
        if (*cell == QS_NONE)
            return cell;
        const qs_node *other = &self->circuit.nodes.items[*cell];
        if (other->kind == node->kind && other->op == node->op && other->a == node->a &&
            other->b == node->b && other->value == node->value)
            return cell;
    }
}

static qs_status make_room(qs_formulas *self) {
    enum { LEAST_SIZE = 64 };
    QS_TRY(qs_circuit_reserve_nodes(&self->circuit, 1, self->err));
    if (2 * self->n_new < self->table_size)
        return QS_OK;
    const size_t size = 2 * self->table_size + LEAST_SIZE, count = self->circuit.nodes.count;
    uint32_t *table = malloc(size * sizeof *table);
    if (!table)
        return qs_fail_memory(self->err, "a program's angles");
    free(self->table);
    self->table = memset(table, 0xff, size * sizeof *table);
    self->table_size = size;
    for (size_t i = count - self->n_new; i < count; i++)
        *find_cell(self, &self->circuit.nodes.items[i]) = (uint32_t)i;
    return QS_OK;
}

/* Gives QS_NONE after a failure. */
static uint32_t add_node(qs_formulas *self, qs_node node) {
    self->status = self->status == QS_OK ? make_room(self) : self->status;
    if (self->status != QS_OK)
        return QS_NONE;
    uint32_t *cell = find_cell(self, &node);
    if (*cell == QS_NONE) {
        *cell = (uint32_t)self->circuit.nodes.count++;
        self->circuit.nodes.items[*cell] = node;
        self->n_new++;
    }
    return *cell;
}

static uint32_t add_constant(qs_formulas *self, double value) {
    return add_node(self, (qs_node){.kind = QS_NODE_CONSTANT, .value = value});
}

static uint32_t add_operator(qs_formulas *self, unsigned op, uint32_t a, uint32_t b) {
    if (self->status != QS_OK)
        return QS_NONE;
    const unsigned depends =
        self->circuit.nodes.items[a].depends | self->circuit.nodes.items[b].depends;
    return add_node(
        self, (qs_node){.kind = QS_NODE_OPERATOR, .depends = depends, .op = op, .a = a, .b = b});
}

static uint32_t node_of(qs_formulas *self, qs_formula a) {
    if (a.node == QS_NONE)
        return add_constant(self, a.offset);
    if (a.scale != 1)
        a.node = add_operator(self, QS_MULTIPLY, a.node, add_constant(self, a.scale));
    return a.offset == 0 ? a.node
                         : add_operator(self, QS_ADD, a.node, add_constant(self, a.offset));
}

qs_formula qs_formula_binary(qs_formulas *self, unsigned op, qs_formula a, qs_formula b) {
    if (a.node == QS_NONE && b.node == QS_NONE)
        return qs_number_formula(qs_operator_value(op, a.offset, b.offset));
    const uint32_t first = node_of(self, a);
    return (qs_formula){add_operator(self, op, first, node_of(self, b)), 1, 0};
}

qs_formula qs_formula_sum(qs_formulas *self, qs_formula a, qs_formula b) {
    const double offset = a.offset + b.offset;
    if (a.node == QS_NONE || b.node == QS_NONE)
        return a.node == QS_NONE ? (qs_formula){b.node, b.scale, offset}
                                 : (qs_formula){a.node, a.scale, offset};
    if (a.node == b.node)
        return (qs_formula){a.node, a.scale + b.scale, offset};
    a.offset = b.offset = 0;
    return qs_formula_scaled(qs_formula_binary(self, QS_ADD, a, b), 1, offset);
}

qs_formula qs_formula_product(qs_formulas *self, qs_formula a, qs_formula b) {
    if (a.node == QS_NONE || b.node == QS_NONE)
        return a.node == QS_NONE ? qs_formula_scaled(b, a.offset, 0)
                                 : qs_formula_scaled(a, b.offset, 0);
    return qs_formula_binary(self, QS_MULTIPLY, a, b);
}
