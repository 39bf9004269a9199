/* What the user described, validated and otherwise as it was given. */
#ifndef QS_CIRCUIT_CIRCUIT_H
#define QS_CIRCUIT_CIRCUIT_H

#include "base/array.h"
#include "circuit/gates.h"
#include "circuit/pauli.h"

/* The most angles, gates, terms or outputs of a circuit. Programs then index with 32 bits. */
enum { QS_MAX_ITEMS = 1 << 24 };

/* What an angle depends on, as a set. A constant has neither. */
enum { QS_ON_INPUTS = 1, QS_ON_WEIGHTS = 2 };

typedef enum qs_node_kind {
    QS_NODE_CONSTANT,
    QS_NODE_INPUT,
    QS_NODE_WEIGHT,
    QS_NODE_OPERATOR
} qs_node_kind;

/* One angle. An operator's arguments are earlier nodes, and not all constants. */
typedef struct qs_node {
    qs_node_kind kind;
    unsigned depends;
    double value;    /* of a constant */
    uint32_t column; /* of an input or a weight */
    qs_operator op;
    uint32_t a, b; /* the same node twice for an operator of one argument */
} qs_node;

/* Wire q is a control if bit q of `wires` is set, and must then equal bit q of `values`. */
typedef struct qs_controls {
    uint32_t wires, values;
} qs_controls;

typedef struct qs_gate_call {
    const qs_gate *gate;
    uint32_t angles[QS_MAX_ANGLES]; /* nodes */
    unsigned targets[QS_MAX_TARGETS];
    qs_pauli pauli;       /* for qs_pauli_rotation */
    qs_controls controls; /* the gate's own, and those added to it */
    bool inverse;
} qs_gate_call;

typedef struct qs_output_term {
    qs_pauli pauli;
    double coefficient;
    uint32_t output;
} qs_output_term;

struct qs_circuit {
    uint32_t id; /* marks its angles; never zero */
    unsigned n_wires;
    size_t n_inputs, n_weights, n_outputs;
    QS_ARRAY(qs_node) nodes;
    QS_ARRAY(qs_gate_call) calls;
    QS_ARRAY(qs_output_term) terms; /* in order of output */
};

qs_status qs_circuit_copy(const qs_circuit *circuit, qs_circuit **out, qs_error *err);

/* Refuses to add `extra` to the `count` of `what` that a circuit has, if that passes the limit. */
qs_status qs_circuit_check_room(size_t count, size_t extra, const char *what, qs_error *err);

/* Refuses an angle that this circuit did not make. */
qs_status qs_circuit_check_angle(const qs_circuit *circuit, qs_angle angle, qs_error *err);

#endif
