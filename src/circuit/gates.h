/* The gate table, which defines every named gate as a few elementary steps, with its global phase.
 * The compiler knows only the steps, so a new gate needs no code in the compiler or a backend. */
#ifndef QS_CIRCUIT_GATES_H
#define QS_CIRCUIT_GATES_H

#include "qshard.h"

enum { QS_MAX_ANGLES = 4, QS_MAX_TARGETS = QS_MAX_UNITARY_WIRES, QS_MAX_STEPS = 6 };

/* The most bytes of a gate's name, with the zero that ends it. */
enum { QS_GATE_NAME_BYTES = 32 };

/* What a step does to the gate's targets, under all of the gate's controls, with the angle t. */
typedef enum qs_step_kind {
    QS_STEP_END,
    QS_STEP_RX,        /* exp(-i t P / 2), where P has X on every target */
    QS_STEP_RY,        /* exp(-i t P / 2), where P has Y on every target */
    QS_STEP_RZ,        /* exp(-i t P / 2), where P has Z on every target */
    QS_STEP_PAULI,     /* exp(-i t P / 2), where P is the gate call's Pauli string */
    QS_STEP_PHASE,     /* exp(i t) */
    QS_STEP_PHASE_ONE, /* exp(i t) where the first target is 1 */
    QS_STEP_FLIP,      /* X on the first target */
    QS_STEP_SWAP,      /* of a gate with two targets */
    /* RY(t) between two basis states of the targets, and the identity on all others. The state in
     * which just the last half of the targets are 1 stands for |0>, and its complement for |1>. */
    QS_STEP_EXCITATION,
    /* An excitation by t where the gate call's Z string has even parity, and by -t elsewhere. */
    QS_STEP_FERMIONIC,
    QS_STEP_MATRIX, /* the gate call's matrix */
    QS_STEP_CHANNEL /* the only step of a channel; `angle` is its qs_channel_kind (channels.h) */
} qs_step_kind;

enum { QS_FIXED_ANGLE = -1 };

/* The step's angle t is `scale` times the gate's angle number `angle`. For QS_FIXED_ANGLE, t is
 * `scale` itself. */
typedef struct qs_step {
    qs_step_kind kind;
    int angle;
    double scale;
} qs_step;

typedef struct qs_gate {
    const char *name;
    unsigned n_angles, n_controls, n_targets;
    qs_step steps[QS_MAX_STEPS]; /* in the order that they act */
} qs_gate;

/* Whether any number of further wires may follow the gate's targets, as its Z string. */
static inline bool qs_gate_takes_z_string(const qs_gate *gate) {
    return gate->steps[0].kind == QS_STEP_FERMIONIC;
}

static inline bool qs_gate_is_excitation(const qs_gate *gate) {
    return gate->steps[0].kind == QS_STEP_EXCITATION || qs_gate_takes_z_string(gate);
}

static inline bool qs_gate_is_channel(const qs_gate *gate) {
    return gate->steps[0].kind == QS_STEP_CHANNEL;
}

/* Refuses a call that was given the wrong number of something, such as a "wire". */
qs_status qs_gate_check_count(const qs_gate *gate, const char *noun, unsigned needed, size_t given,
                              qs_error *err);

/* NULL for an unknown name. */
const qs_gate *qs_gate_find(const char *name);

/* The gates that have a function of their own in the API. qs_gate_find does not find them. The
 * unitary on n wires is qs_unitaries[n - 1]. */
extern const qs_gate qs_pauli_rotation, qs_basis_bit, qs_unitaries[QS_MAX_UNITARY_WIRES];

/* The gates that defer a measurement or a reset. Each is a CNOT onto its first target from its
 * second, which is among its controls too. They differ only in how they are listed and written as
 * OpenQASM: the first as a measurement into a hidden wire, the second as a reset, which uses a
 * hidden wire that equals the qubit, and the third not at all. */
extern const qs_gate qs_deferred_measure, qs_deferred_reset, qs_deferred_copy;

#endif
