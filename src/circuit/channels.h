/* The channel table, and the rules that a channel's strengths must keep. A circuit holds a channel
 * as a gate call, whose gate has the single step QS_STEP_CHANNEL. */
#ifndef QS_CIRCUIT_CHANNELS_H
#define QS_CIRCUIT_CHANNELS_H

#include "circuit/circuit.h"

/* qshard.h defines these. The first two have no targets: their wires are the Z mask of the gate
 * call's `pauli`. */
typedef enum qs_channel_kind {
    QS_PAULI_ERROR,
    QS_DEPOLARIZING,
    QS_BIT_FLIP,
    QS_PHASE_FLIP,
    QS_AMPLITUDE_DAMPING,
    QS_PHASE_DAMPING,
    QS_GENERALIZED_DAMPING,
    QS_THERMAL_RELAXATION,
    QS_RESET,
    QS_RESET_ERROR,
    QS_READOUT_ERROR,
    QS_KRAUS,
    QS_MIXED_STATE /* it replaces its wires' state, so it counts as a channel */
} qs_channel_kind;

/* The gates of the kinds before QS_KRAUS. The last two kinds have a gate for each number of wires,
 * as unitaries do. */
extern const qs_gate qs_channels[QS_KRAUS];
extern const qs_gate qs_kraus_gates[QS_MAX_UNITARY_WIRES], qs_mixed_states[QS_MAX_UNITARY_WIRES];

static inline qs_channel_kind qs_channel_kind_of(const qs_gate_call *call) {
    return (qs_channel_kind)call->gate->steps[0].angle;
}

static inline bool qs_call_is_channel(const qs_gate_call *call, qs_channel_kind kind) {
    return qs_gate_is_channel(call->gate) && qs_channel_kind_of(call) == kind;
}

/* The number of a channel's strengths, and the node of one. */
static inline size_t qs_channel_n_strengths(const qs_gate_call *call) {
    return qs_channel_kind_of(call) == QS_PAULI_ERROR ? call->count : call->gate->n_angles;
}

static inline uint32_t qs_channel_strength(const qs_circuit *circuit, const qs_gate_call *call,
                                           size_t i) {
    return qs_channel_kind_of(call) == QS_PAULI_ERROR
               ? circuit->pauli_errors.items[call->matrix + i].node
               : call->angles[i];
}

/* What a channel's strengths depend on, as for a node. */
unsigned qs_channel_depends(const qs_circuit *circuit, const qs_gate_call *call);

/* Whether the strengths are probabilities of events that exclude each other. */
static inline bool qs_channel_adds_up(qs_channel_kind kind) {
    return kind == QS_PAULI_ERROR || kind == QS_RESET_ERROR;
}

/* A sum of probabilities may pass 1, and t2 / (2 t1) too, by this much rounding. */
#define QS_STRENGTH_TOLERANCE 1e-6

/* Refuses strengths that are out of range. `values` has the value of each node of the circuit. If
 * it is NULL, only the strengths that are constants are checked. */
qs_status qs_check_strengths(const qs_circuit *circuit, const qs_gate_call *call,
                             const double *values, qs_error *err);

/* Gives a channel's loss, for valid strengths: undoing the channel lengthens no vector of Pauli
 * coefficients by more than 1 / (1 - loss). */
double qs_channel_loss(const qs_circuit *circuit, const qs_gate_call *call, const double *values);

/* Refuses a channel in a circuit whose output is its state. */
qs_status qs_circuit_allow_channel(const qs_circuit *circuit, qs_error *err);

#endif
