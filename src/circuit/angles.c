/* Building angle expressions. */
#include "base/operators.h"
#include "circuit/circuit.h"

static const char *const operator_names[] = {"+",   "-",   "*",    "/",    "**",   "negation",
                                             "sin", "cos", "tan",  "asin", "acos", "atan",
                                             "exp", "log", "sqrt", "tanh"};

qs_status qs_circuit_check_angle(const qs_circuit *circuit, qs_angle angle, qs_error *err) {
    if (angle.circuit != circuit->id || angle.node >= circuit->nodes.count)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "angle {%u, %u} is unset or belongs to another circuit; "
                       "an angle must be made by the circuit that uses it",
                       angle.circuit, angle.node);
    return QS_OK;
}

qs_status qs_circuit_reserve_nodes(qs_circuit *circuit, size_t count, qs_error *err) {
    QS_TRY(qs_circuit_check_room(circuit->nodes.count, count, "angles", err));
    return qs_array_reserve(&circuit->nodes, count, err);
}

/* The caller has reserved room for the node. */
static qs_angle add_node(qs_circuit *circuit, qs_node node) {
    circuit->nodes.items[circuit->nodes.count] = node;
    return (qs_angle){.circuit = circuit->id, .node = (uint32_t)circuit->nodes.count++};
}

static qs_status add_columns(qs_circuit *circuit, qs_node node, size_t *n_columns, size_t count,
                             qs_angle *out, qs_error *err) {
    QS_TRY(qs_circuit_reserve_nodes(circuit, count, err));
    for (size_t i = 0; i < count; i++) {
        node.column = (uint32_t)(*n_columns)++;
        out[i] = add_node(circuit, node);
    }
    return QS_OK;
}

qs_status qs_circuit_inputs(qs_circuit *circuit, size_t count, qs_angle *out, qs_error *err) {
    QS_REQUIRE(circuit);
    if (count)
        QS_REQUIRE(out);
    const qs_node input = {.kind = QS_NODE_INPUT, .depends = QS_ON_INPUTS};
    return add_columns(circuit, input, &circuit->n_inputs, count, out, err);
}

qs_status qs_circuit_weights(qs_circuit *circuit, size_t count, qs_angle *out, qs_error *err) {
    QS_REQUIRE(circuit);
    if (count)
        QS_REQUIRE(out);
    const qs_node weight = {.kind = QS_NODE_WEIGHT, .depends = QS_ON_WEIGHTS};
    return add_columns(circuit, weight, &circuit->n_weights, count, out, err);
}

qs_status qs_angle_constant(qs_circuit *circuit, double value, qs_angle *out, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(out);
    if (!isfinite(value))
        return qs_fail(err, QS_ERR_ARGUMENT, "a constant angle is %g; it must be finite", value);
    QS_TRY(qs_circuit_reserve_nodes(circuit, 1, err));
    *out = add_node(circuit, (qs_node){.kind = QS_NODE_CONSTANT, .value = value});
    return QS_OK;
}

static qs_status fold(qs_circuit *circuit, qs_operator op, double a, double b, qs_angle *out,
                      qs_error *err) {
    const double value = qs_operator_value(op, a, b);
    if (isfinite(value))
        return qs_angle_constant(circuit, value, out, err);
    if (op <= QS_POWER)
        return qs_fail(err, QS_ERR_ARGUMENT, "%g %s %g is %g; an angle must be finite", a,
                       operator_names[op], b, value);
    return qs_fail(err, QS_ERR_ARGUMENT, "%s of %g is %g; an angle must be finite",
                   operator_names[op], a, value);
}

static qs_status add_operator(qs_circuit *circuit, qs_operator op, qs_angle a, qs_angle b,
                              qs_angle *out, qs_error *err) {
    QS_TRY(qs_circuit_check_angle(circuit, a, err));
    QS_TRY(qs_circuit_check_angle(circuit, b, err));
    const qs_node left = circuit->nodes.items[a.node], right = circuit->nodes.items[b.node];
    const unsigned depends = left.depends | right.depends;
    if (!depends)
        return fold(circuit, op, left.value, right.value, out, err);
    if (op == QS_DIVIDE && !right.depends && right.value == 0)
        return qs_fail(err, QS_ERR_ARGUMENT, "division by the constant 0; an angle must be finite");
    QS_TRY(qs_circuit_reserve_nodes(circuit, 1, err));
    const qs_node node = {
        .kind = QS_NODE_OPERATOR, .depends = depends, .op = op, .a = a.node, .b = b.node};
    *out = add_node(circuit, node);
    return QS_OK;
}

static qs_status check_operator(qs_operator op, qs_operator first, qs_operator last,
                                const char *function, qs_error *err) {
    if (op < first || op > last)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "%s: operator %d is not one of those that it takes, %d to %d", function,
                       (int)op, (int)first, (int)last);
    return QS_OK;
}

qs_status qs_angle_unary(qs_circuit *circuit, qs_operator op, qs_angle a, qs_angle *out,
                         qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(out);
    QS_TRY(check_operator(op, QS_NEGATE, QS_TANH, __func__, err));
    return add_operator(circuit, op, a, a, out, err);
}

qs_status qs_angle_binary(qs_circuit *circuit, qs_operator op, qs_angle a, qs_angle b,
                          qs_angle *out, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(out);
    QS_TRY(check_operator(op, QS_ADD, QS_POWER, __func__, err));
    return add_operator(circuit, op, a, b, out, err);
}
