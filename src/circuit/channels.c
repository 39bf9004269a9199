/* The channel table, and appending the channels that have strengths. */
#include "circuit/channels.h"

#include "base/integers.h"

#include <math.h>
#include <string.h>

/* clang-format off */
#define CHANNEL(name, kind, strengths, targets) \
    {name, strengths, 0, targets, {{QS_STEP_CHANNEL, kind, 0}}}
#define NAMED(name, kind, strengths, targets) [kind] = CHANNEL(name, kind, strengths, targets)

const qs_gate qs_channels[] = {
    NAMED("pauli_error",                   QS_PAULI_ERROR,         0, 0),
    NAMED("depolarizing",                  QS_DEPOLARIZING,        1, 0),
    NAMED("bit_flip",                      QS_BIT_FLIP,            1, 1),
    NAMED("phase_flip",                    QS_PHASE_FLIP,          1, 1),
    NAMED("amplitude_damping",             QS_AMPLITUDE_DAMPING,   1, 1),
    NAMED("phase_damping",                 QS_PHASE_DAMPING,       1, 1),
    NAMED("generalized_amplitude_damping", QS_GENERALIZED_DAMPING, 2, 1),
    NAMED("thermal_relaxation",            QS_THERMAL_RELAXATION,  4, 1),
    NAMED("reset",                         QS_RESET,               0, 1),
    NAMED("reset_error",                   QS_RESET_ERROR,         2, 1),
    NAMED("readout_error",                 QS_READOUT_ERROR,       2, 1),
};

#define EACH_WIDTH(name, kind) { \
    CHANNEL(name, kind, 0, 1), CHANNEL(name, kind, 0, 2), CHANNEL(name, kind, 0, 3), \
    CHANNEL(name, kind, 0, 4), CHANNEL(name, kind, 0, 5), CHANNEL(name, kind, 0, 6), \
    CHANNEL(name, kind, 0, 7), CHANNEL(name, kind, 0, 8), CHANNEL(name, kind, 0, 9), \
    CHANNEL(name, kind, 0, 10)}

const qs_gate qs_kraus_gates[] = EACH_WIDTH("kraus", QS_KRAUS);
const qs_gate qs_mixed_states[] = EACH_WIDTH("mixed_state", QS_MIXED_STATE);
/* clang-format on */

/* The strengths of thermal relaxation. */
enum { EXCITED, T1, T2, TIME };

bool qs_circuit_is_mixed(const qs_circuit *circuit) {
    return circuit && circuit->mixed;
}

unsigned qs_channel_depends(const qs_circuit *circuit, const qs_gate_call *call) {
    unsigned depends = 0;
    for (size_t i = 0; i < qs_channel_n_strengths(call); i++)
        depends |= circuit->nodes.items[qs_channel_strength(circuit, call, i)].depends;
    return depends;
}

/* Gives false for a strength whose value is not known. */
static bool find_value(const qs_circuit *circuit, const qs_gate_call *call, const double *values,
                       size_t i, double *out) {
    const uint32_t node = qs_channel_strength(circuit, call, i);
    *out = values ? values[node] : circuit->nodes.items[node].value;
    return values || !circuit->nodes.items[node].depends;
}

static qs_status check_times(const qs_circuit *circuit, const qs_gate_call *call,
                             const double *values, qs_error *err) {
    double t1 = 0, t2 = 0, time = 0;
    const bool has_t1 = find_value(circuit, call, values, T1, &t1);
    const bool has_t2 = find_value(circuit, call, values, T2, &t2);
    if (has_t1 && !(t1 > 0))
        return qs_fail(err, QS_ERR_ARGUMENT, "t1 is %g; it must be above 0", t1);
    if (has_t2 && !(t2 > 0))
        return qs_fail(err, QS_ERR_ARGUMENT, "t2 is %g; it must be above 0", t2);
    if (has_t1 && has_t2 && t2 > 2 * t1 * (1 + QS_STRENGTH_TOLERANCE))
        return qs_fail(err, QS_ERR_ARGUMENT, "t2 is %g; it must be at most twice t1, which is %g",
                       t2, t1);
    if (find_value(circuit, call, values, TIME, &time) && !(time >= 0))
        return qs_fail(err, QS_ERR_ARGUMENT, "the time is %g; it must not be negative", time);
    return QS_OK;
}

qs_status qs_check_strengths(const qs_circuit *circuit, const qs_gate_call *call,
                             const double *values, qs_error *err) {
    const qs_channel_kind kind = qs_channel_kind_of(call);
    const bool is_thermal = kind == QS_THERMAL_RELAXATION;
    double sum = 0, value = 0;
    for (size_t i = 0; i < (is_thermal ? T1 : qs_channel_n_strengths(call)); i++) {
        if (!find_value(circuit, call, values, i, &value))
            continue;
        if (!(value >= 0 && value <= 1))
            return qs_fail(err, QS_ERR_ARGUMENT, "a strength is %.9g; it must be from 0 to 1",
                           isnan(value) ? NAN : value);
        sum += value;
    }
    if (qs_channel_adds_up(kind) && sum > 1 + QS_STRENGTH_TOLERANCE)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the probabilities add up to %.9g; that must be at most 1", sum);
    return is_thermal ? check_times(circuit, call, values, err) : QS_OK;
}

/* With probability p of an event, no coefficient shrinks by more than 2p. Damping by g shrinks by
 * at most g, and its shift adds at most as much again. */
double qs_channel_loss(const qs_circuit *circuit, const qs_gate_call *call, const double *values) {
    const qs_channel_kind kind = qs_channel_kind_of(call);
    if (kind == QS_THERMAL_RELAXATION)
        return 2 * values[call->angles[TIME]] /
               fmin(values[call->angles[T1]], values[call->angles[T2]]);
    double sum = 0;
    for (size_t i = 0; i < (kind == QS_GENERALIZED_DAMPING ? 1 : qs_channel_n_strengths(call)); i++)
        sum += values[qs_channel_strength(circuit, call, i)];
    return 2 * sum;
}

qs_status qs_circuit_allow_channel(const qs_circuit *circuit, qs_error *err) {
    if (circuit->outputs_state)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit's output is its state, which would not be pure; ask for the "
                       "density matrix");
    return QS_OK;
}

static qs_status append_channel(qs_circuit *circuit, qs_gate_call *call, uint32_t used,
                                qs_error *err) {
    QS_TRY(qs_circuit_allow_channel(circuit, err));
    if (qs_bit_count(used) > QS_MAX_UNITARY_WIRES)
        return qs_fail(err, QS_ERR_LIMIT, "it acts on %u wires; the most is %d", qs_bit_count(used),
                       QS_MAX_UNITARY_WIRES);
    QS_TRY(qs_check_strengths(circuit, call, NULL, err));
    const uint32_t used_before = circuit->used_wires;
    QS_TRY(qs_circuit_append(circuit, call, used, qs_max(1, call->count), NULL, err));
    if (qs_channel_kind_of(call) == QS_READOUT_ERROR) /* it acts last, so a start may follow it */
        circuit->used_wires = used_before;
    return QS_OK;
}

static qs_status add_named(qs_circuit *circuit, const qs_gate *gate, const qs_angle *strengths,
                           const unsigned *wires, size_t n_wires, qs_error *err) {
    qs_gate_call call = {.gate = gate};
    qs_wire_list list;
    uint32_t used = 0;
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, &list, &used, err));
    if (gate->n_targets)
        call.targets[0] = list.at[0];
    else
        call.pauli.z = used;
    for (unsigned i = 0; i < gate->n_angles; i++) {
        QS_TRY(qs_circuit_check_angle(circuit, strengths[i], err));
        call.angles[i] = strengths[i].node;
    }
    return append_channel(circuit, &call, used, err);
}

qs_status qs_circuit_channel(qs_circuit *circuit, const char *name, const qs_angle *strengths,
                             size_t n_strengths, const unsigned *wires, size_t n_wires,
                             qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(name);
    const qs_gate *gate = &qs_channels[QS_DEPOLARIZING], *end = qs_channels + QS_COUNT(qs_channels);
    while (gate < end && strcmp(gate->name, name) != 0)
        gate++;
    if (gate == end)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "unknown channel \"%.100s\"; the channels are depolarizing, bit_flip, "
                       "phase_flip, amplitude_damping, phase_damping, "
                       "generalized_amplitude_damping, thermal_relaxation, reset, reset_error and "
                       "readout_error",
                       name);
    QS_TRY(qs_gate_check_count(gate, "strength", gate->n_angles, n_strengths, err));
    if (gate->n_targets)
        QS_TRY(qs_gate_check_count(gate, "wire", gate->n_targets, n_wires, err));
    if (gate->n_angles)
        QS_REQUIRE(strengths);
    return qs_about(gate->name, add_named(circuit, gate, strengths, wires, n_wires, err), err);
}

static qs_status add_pauli_error(qs_circuit *circuit, const char *const *paulis,
                                 const qs_angle *probabilities, size_t count, qs_error *err) {
    QS_TRY(qs_circuit_check_room(circuit->n_gates, count, "gates", err));
    QS_TRY(qs_array_reserve(&circuit->pauli_errors, count, err));
    qs_gate_call call = {.gate = &qs_channels[QS_PAULI_ERROR],
                         .matrix = circuit->pauli_errors.count,
                         .count = (uint32_t)count};

    /* The strings are written past the end of the array, and become part of it only once all of
     * them have passed their checks. */
    qs_pauli_event *added = circuit->pauli_errors.items + call.matrix;
    for (size_t i = 0; i < count; i++) {
        if (!paulis[i])
            return qs_fail(err, QS_ERR_ARGUMENT, "string %zu is NULL; it must be a valid pointer",
                           i);
        QS_TRY(qs_circuit_parse_pauli(circuit, paulis[i], &call.pauli.z, &added[i].pauli, err));
        QS_TRY(qs_circuit_check_angle(circuit, probabilities[i], err));
        added[i].node = probabilities[i].node;
    }
    QS_TRY(append_channel(circuit, &call, call.pauli.z, err));
    circuit->pauli_errors.count += count;
    return QS_OK;
}

qs_status qs_circuit_pauli_error(qs_circuit *circuit, const char *const *paulis,
                                 const qs_angle *probabilities, size_t count, qs_error *err) {
    QS_REQUIRE(circuit);
    if (count == 0)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "pauli_error: 0 strings were given; it needs at least 1");
    QS_REQUIRE(paulis);
    QS_REQUIRE(probabilities);
    return qs_about("pauli_error", add_pauli_error(circuit, paulis, probabilities, count, err),
                    err);
}
