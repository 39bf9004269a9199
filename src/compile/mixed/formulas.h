/* Arithmetic on angles, for the entries of a mixed program's matrices. It appends nodes to a copy
 * of the circuit's, so the angle programs evaluate and differentiate the entries as any angles. */
#ifndef QS_COMPILE_MIXED_FORMULAS_H
#define QS_COMPILE_MIXED_FORMULAS_H

#include "circuit/circuit.h"
#include "compile/angle_records.h"

/* Stands for scale * node + offset, or for `offset` if `node` is QS_NONE. The node is never a
 * constant. */
typedef struct qs_formula {
    uint32_t node;
    double scale, offset;
} qs_formula;

/* Equal nodes are made once, so a strength that many channels share is evaluated once. The
 * functions that return a formula cannot report a failure, so they note the first in `status`. */
typedef struct qs_formulas {
    qs_circuit circuit; /* it owns only its nodes */
    uint32_t *table;    /* a hash table of the new nodes; a free cell is QS_NONE */
    size_t table_size, n_new;
    qs_status status;
    qs_error *err;
} qs_formulas;

/* The caller frees the formulas even after a failure. */
qs_status qs_formulas_begin(qs_formulas *self, const qs_circuit *circuit, qs_error *err);
void qs_formulas_free(qs_formulas *self);

static inline qs_formula qs_number_formula(double value) {
    return (qs_formula){QS_NONE, 0, value};
}

static inline bool qs_formula_is(qs_formula a, double value) {
    return a.node == QS_NONE && a.offset == value;
}

/* Returns scale * a + offset. */
static inline qs_formula qs_formula_scaled(qs_formula a, double scale, double offset) {
    return (qs_formula){scale == 0 ? QS_NONE : a.node, scale * a.scale, scale * a.offset + offset};
}

static inline unsigned qs_formula_depends(const qs_formulas *self, qs_formula a) {
    return a.node == QS_NONE ? 0 : self->circuit.nodes.items[a.node].depends;
}

/* The formula of any node of the circuit. QS_NO_NODE stands for 0. */
qs_formula qs_node_formula(const qs_formulas *self, uint32_t node);

qs_formula qs_formula_sum(qs_formulas *self, qs_formula a, qs_formula b);
qs_formula qs_formula_product(qs_formulas *self, qs_formula a, qs_formula b);
qs_formula qs_formula_binary(qs_formulas *self, unsigned op, qs_formula a, qs_formula b);

static inline qs_formula qs_formula_unary(qs_formulas *self, unsigned op, qs_formula a) {
    return qs_formula_binary(self, op, a, a);
}

#endif
