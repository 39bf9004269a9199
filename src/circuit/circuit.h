/* What the user described, validated and otherwise as it was given.
 *
 * The number by which a caller names a wire is its label, and may be in the thousands. Inside the
 * library, wires are numbered from 0 to at most 31, so that a set of them is a 32-bit mask. */
#ifndef QS_CIRCUIT_CIRCUIT_H
#define QS_CIRCUIT_CIRCUIT_H

#include "base/array.h"
#include "circuit/gates.h"
#include "circuit/pauli.h"

/* The most angles, gates, terms or amplitudes of a circuit, and the most output columns. Within
 * these limits, a program can use 32-bit indices. */
enum { QS_MAX_ITEMS = 1 << 24 };
#define QS_MAX_OUTPUTS ((size_t)1 << 31)

/* The flags of `depends`, which say what an angle depends on. A constant has neither. */
enum { QS_ON_INPUTS = 1, QS_ON_WEIGHTS = 2 };

typedef enum qs_node_kind {
    QS_NODE_CONSTANT,
    QS_NODE_INPUT,
    QS_NODE_WEIGHT,
    QS_NODE_OPERATOR
} qs_node_kind;

/* One node of the circuit's angle expressions. An operator's arguments are earlier nodes, and at
 * least one of them is not a constant. */
typedef struct qs_node {
    qs_node_kind kind;
    unsigned depends;
    double value;    /* of a constant */
    uint32_t column; /* of an input or a weight; for QS_BIT, its wire's label */
    unsigned op;     /* a qs_operator, or QS_BIT */
    uint32_t a, b;   /* the arguments; a unary operator has the same node twice */
    bool is_scale;   /* a column that a tangent circuit adds for itself, which has no gradient */
    bool is_tangent; /* a twin's angle or a part of one, which each call has found finite */
} qs_node;

/* Wire q is a control if bit q of `wires` is set, and must then equal bit q of `values`. */
typedef struct qs_controls {
    uint32_t wires, values;
} qs_controls;

static inline qs_controls qs_with_control(qs_controls controls, unsigned wire) {
    return (qs_controls){controls.wires | 1U << wire, controls.values | 1U << wire};
}

/* A gate call: one use of a gate, with its angles, wires and modifiers. */
typedef struct qs_gate_call {
    const qs_gate *gate;
    uint32_t angles[QS_MAX_ANGLES]; /* indices of nodes */
    uint8_t targets[QS_MAX_TARGETS];
    uint8_t matrix_depends; /* what the entries of its matrices depend on, as for a node */
    qs_pauli pauli; /* for qs_pauli_rotation; a fermionic excitation has its Z string here */
    /* For a gate or a channel of matrices: their offset in the circuit's `entries` if they are
     * constant, and otherwise in `entry_nodes`. For a Pauli error: its offset in `pauli_errors`. */
    size_t matrix;
    uint32_t count;       /* for a channel: the number of those matrices or strings */
    qs_controls controls; /* the gate's own controls, and those of modifiers */
    bool inverse;
    uint16_t bit; /* if it measures into or assigns to a bit: that bit's number */
} qs_gate_call;

static inline uint32_t qs_call_targets(const qs_gate_call *call) {
    uint32_t wires = 0;
    for (unsigned i = 0; i < call->gate->n_targets; i++)
        wires |= 1U << call->targets[i];
    return wires;
}

/* The set of wires that a gate call acts on or is controlled by. */
static inline uint32_t qs_call_wires(const qs_gate_call *call) {
    return qs_call_targets(call) | call->controls.wires | call->pauli.x | call->pauli.z;
}

/* The gate call's controls, and further ones that hold where its targets are in the basis state
 * `state`. Bit 0 of `state` is the last target. The target of bit `skipped` gets no control. */
static inline qs_controls qs_call_in_state(const qs_gate_call *call, unsigned state,
                                           unsigned skipped) {
    qs_controls controls = call->controls;
    for (unsigned bit = 0; bit < call->gate->n_targets; bit++) {
        const unsigned wire = call->targets[call->gate->n_targets - 1 - bit];
        if (bit != skipped) {
            controls.wires |= 1U << wire;
            controls.values |= (state >> bit & 1) << wire;
        }
    }
    return controls;
}

/* After a CNOT from an excitation's first target onto each other target, the two states that it
 * mixes differ only in the first. These are the controls under which it is then a rotation of that
 * wire. */
static inline qs_controls qs_excitation_controls(const qs_gate_call *call) {
    const unsigned n_targets = call->gate->n_targets;
    return qs_call_in_state(call, (1U << n_targets / 2) - 1, n_targets - 1);
}

typedef struct qs_output_term {
    qs_pauli pauli;
    double coefficient;
    uint32_t output;
} qs_output_term;

/* One string of a Pauli error, with the node of its probability. */
typedef struct qs_pauli_event {
    qs_pauli pauli;
    uint32_t node;
} qs_pauli_event;

typedef struct qs_wire_list {
    unsigned count;
    uint8_t at[QS_MAX_WIRES];
} qs_wire_list;

static inline uint32_t qs_wire_set(const qs_wire_list *list) {
    uint32_t set = 0;
    for (unsigned i = 0; i < list->count; i++)
        set |= 1U << list->at[i];
    return set;
}

#define QS_NO_NODE UINT32_MAX

typedef struct qs_complex_nodes {
    uint32_t re, im; /* nodes; `im` is QS_NO_NODE for a real number */
} qs_complex_nodes;

/* Wires that start from the `count` entries of the circuit's `amplitudes` from `first` on. */
typedef struct qs_amplitude_start {
    qs_wire_list wires;
    size_t first, count;
} qs_amplitude_start;

typedef struct qs_probs_output {
    qs_wire_list wires;
    uint32_t column; /* the output column of outcome 0 */
    /* In a tangent circuit, the output is the expectation of an outcome's projector times X on each
     * of these wires. */
    uint32_t partners;
} qs_probs_output;

/* The offset of each name in a circuit's `spellings`. */
typedef QS_ARRAY(size_t) qs_names;

struct qs_circuit {
    uint32_t id; /* copied into its qs_angles, to tell them from others; never zero */
    /* Callers may give any label below n_labels. Where all of those fit, wire q has label q.
     * Otherwise a label gets the next wire when it is first named. A wire whose label is n_labels
     * or more is hidden: it holds a deferred measurement, and no caller can name it. */
    unsigned n_wires, n_labels;
    unsigned labels[QS_MAX_WIRES];
    /* The wire of each bit of an outcome; they all differ. The list is empty if the bits would be
     * all the labels, and those do not fit. */
    qs_wire_list bits;
    bool measures;     /* whether OpenQASM's measurements chose the bits */
    bool assigns_bits; /* whether its OpenQASM sets a bit other than by a measurement */
    size_t n_inputs, n_weights, n_outputs;
    size_t n_gates;      /* a unitary counts as the rotations that it may become */
    uint32_t used_wires; /* the set of wires that a gate or a start has used */
    bool outputs_state;
    qs_wire_list density; /* the wires whose density matrix is the only output, if there are any */
    bool mixed;           /* as qs_circuit_is_mixed says */
    QS_ARRAY(qs_node) nodes;
    QS_ARRAY(qs_amplitude_start) starts;
    QS_ARRAY(qs_complex_nodes) amplitudes;
    QS_ARRAY(qs_gate_call) calls; /* the gates, the channels and the bits of basis states */
    QS_ARRAY(double) entries;     /* the constant matrices, as qs_circuit_unitary takes them */
    QS_ARRAY(qs_complex_nodes) entry_nodes; /* the other matrices, row-major */
    QS_ARRAY(qs_pauli_event) pauli_errors;
    QS_ARRAY(qs_output_term) terms; /* in order of output */
    QS_ARRAY(qs_probs_output) probs;
    QS_ARRAY(char) spellings;           /* the text of the names, each ended by a zero */
    qs_names input_names, weight_names; /* columns after these have no name */
};

/* The node of the real part of a start's amplitude part / 2 if `part` is even, and otherwise that
 * of its imaginary part. */
static inline uint32_t qs_start_node(const qs_circuit *circuit, const qs_amplitude_start *start,
                                     size_t part) {
    const qs_complex_nodes nodes = circuit->amplitudes.items[start->first + part / 2];
    return part % 2 ? nodes.im : nodes.re;
}

/* Whether the circuit has hidden wires, which defer measurements or resets. */
static inline bool qs_circuit_defers(const qs_circuit *circuit) {
    for (unsigned wire = 0; wire < circuit->n_wires; wire++)
        if (circuit->labels[wire] >= circuit->n_labels)
            return true;
    return false;
}

qs_status qs_circuit_copy(const qs_circuit *circuit, qs_circuit **out, qs_error *err);

/* Refuses to add `extra` items to the `count` that a circuit has, if that would pass QS_MAX_ITEMS.
 * `what` names the items in the message. */
qs_status qs_circuit_check_room(size_t count, size_t extra, const char *what, qs_error *err);

/* Refuses an angle that this circuit did not make. */
qs_status qs_circuit_check_angle(const qs_circuit *circuit, qs_angle angle, qs_error *err);

/* Makes room for `count` more nodes. */
qs_status qs_circuit_reserve_nodes(qs_circuit *circuit, size_t count, qs_error *err);

/* Gives the wire of a label, and adds it to `named`, the set of wires that the gate, start or
 * output being built has named so far. A label that has no wire yet gets the next free one, but
 * only for as long as `named` is passed on: a call that fails thus leaves the circuit as it was. */
qs_status qs_circuit_find_wire(qs_circuit *circuit, unsigned label, uint32_t *named, unsigned *wire,
                               qs_error *err);

/* Makes the new wires in `named` permanent, once the call that named them has succeeded. */
void qs_circuit_keep_wires(qs_circuit *circuit, uint32_t named);

/* As qs_circuit_find_wire, but refuses a wire that is in `named` already. */
qs_status qs_circuit_claim_wire(qs_circuit *circuit, unsigned label, uint32_t *named,
                                unsigned *wire, qs_error *err);

/* Checks a caller's list of labels, and gives their wires as a list and as a set. */
qs_status qs_circuit_list_wires(qs_circuit *circuit, const unsigned *labels, size_t count,
                                qs_wire_list *list, uint32_t *set, qs_error *err);

/* Refuses a start on a set of wires if any of them is used already. */
qs_status qs_circuit_check_unused(const qs_circuit *circuit, uint32_t set, qs_error *err);

/* Reads a string such as "X0 Y2". `named` is as for qs_circuit_find_wire. */
qs_status qs_circuit_parse_pauli(qs_circuit *circuit, const char *text, uint32_t *named,
                                 qs_pauli *out, qs_error *err);

/* Rewrites all outputs of a mixed circuit as sums of Pauli terms. */
qs_status qs_expand_mixed_outputs(qs_circuit *circuit, qs_error *err);

/* Refuses a circuit that has no bits, because it has too many wires to measure them all. */
qs_status qs_circuit_require_bits(const qs_circuit *circuit, qs_error *err);

/* Adds the modifiers to a gate call that acts on the set of wires `used`, and appends the call. It
 * counts as `n_gates` gates toward the limit. */
qs_status qs_circuit_append(qs_circuit *circuit, qs_gate_call *call, uint32_t used, size_t n_gates,
                            const qs_modifiers *modifiers, qs_error *err);

#endif
