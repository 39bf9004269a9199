/* Gives qubits and deferred measurements their wires, so that idle qubits take none.
 *
 * While the text is read, a qubit takes the next wire from 0 up when it is first used, and hidden
 * wires count down from the last. At the end the wires are put in order: the qubits by their
 * numbers, and then the hidden wires. */
#include "base/integers.h"
#include "qasm/eval/eval.h"

bool qs_qubit_is_idle(const qs_reader *r, unsigned qubit) {
    return !r->wires.wire_plus_one[qubit] && !r->wires.idle_bit_plus_one[qubit];
}

static void give_wire(qs_reader *r, unsigned qubit) {
    qs_wires *self = &r->wires;
    const unsigned wire = self->n_used++;
    self->wire_plus_one[qubit] = (uint8_t)(wire + 1);
    if (!self->idle_bit_plus_one[qubit])
        return;
    qs_defer_set_pending(r, wire, self->idle_bit_plus_one[qubit] - 1U);
    self->idle_bit_plus_one[qubit] = 0;
    self->n_idle_measured--;
}

static void note_overflow(qs_reader *r) {
    qs_wires *self = &r->wires;
    if (self->n_used + self->n_hidden > QS_MAX_WIRES && !self->overflow.line)
        self->overflow = r->current;
}

qs_status qs_use_qubit(qs_reader *r, unsigned qubit, unsigned *wire) {
    if (!r->wires.wire_plus_one[qubit]) {
        if (r->wires.n_used == QS_MAX_WIRES)
            return qs_exceed(r, r->current,
                             "with qubit %u there are %d qubits in use; the most is %d", qubit,
                             QS_MAX_WIRES + 1, QS_MAX_WIRES);
        if (r->wires.reuses && r->wires.n_used == QS_MAX_MIXED_WIRES)
            return qs_exceed(r, r->current,
                             "with qubit %u there are %d qubits in use; the most is %d in a "
                             "circuit that needs more than %d wires to defer its resets and "
                             "measurements",
                             qubit, QS_MAX_MIXED_WIRES + 1, QS_MAX_MIXED_WIRES, QS_MAX_WIRES);
        give_wire(r, qubit);
        note_overflow(r);
    }
    *wire = qs_wire_of(r, qubit);
    return QS_OK;
}

qs_status qs_new_hidden_wire(qs_reader *r, unsigned *wire) {
    qs_wires *self = &r->wires;
    if (self->reuses && self->n_hidden == QS_REUSED_WIRES) {
        QS_TRY(qs_reuse_hidden_wire(r, wire));
    } else {
        self->n_hidden++;
        note_overflow(r);
        *wire = self->overflow.line ? QS_MAX_WIRES - 1 : QS_MAX_WIRES - (unsigned)self->n_hidden;
    }
    r->deferral.last_used[*wire] = ++r->deferral.clock;
    return QS_OK;
}

qs_status qs_check_wires(qs_reader *r, size_t most) {
    const qs_wires *self = &r->wires;
    if (self->n_used + self->n_hidden > most)
        return qs_exceed(
            r, self->overflow,
            "the circuit needs %zu wires%s: %u for the qubits that it uses, and %zu to "
            "defer its resets and the measurements that are not final; the most is %d, unless it "
            "uses at most %d qubits",
            self->n_used + self->n_hidden, most > QS_MAX_WIRES ? " or more" : "", self->n_used,
            self->n_hidden, QS_MAX_WIRES, QS_MAX_MIXED_WIRES);
    return QS_OK;
}

/* Gives idle qubits wires, so that outputs can span them: all idle qubits if they fit, or else the
 * measured ones if those fit. The compiler drops the wires that no output spans. */
static void give_wires_to_idle_qubits(qs_reader *r) {
    const qs_wires *self = &r->wires;
    const bool all_fit = r->n_qubits + self->n_hidden <= QS_MAX_WIRES;
    const bool measured_fit = self->n_used + self->n_idle_measured + self->n_hidden <= QS_MAX_WIRES;
    for (unsigned qubit = 0; qubit < r->n_qubits; qubit++)
        if (!self->wire_plus_one[qubit] &&
            (all_fit || (measured_fit && self->idle_bit_plus_one[qubit])))
            give_wire(r, qubit);
}

/* Labels the circuit's wires in their final order. moved[w] gets the final number of wire w. */
static void label_wires(qs_reader *r, uint8_t *moved) {
    qs_circuit *circuit = r->circuit;
    circuit->n_labels = r->n_qubits;
    circuit->n_wires = 0;
    for (unsigned qubit = 0; qubit < r->n_qubits; qubit++) {
        if (!r->wires.wire_plus_one[qubit])
            continue;
        moved[qs_wire_of(r, qubit)] = (uint8_t)circuit->n_wires;
        circuit->labels[circuit->n_wires++] = qubit;
    }
    for (size_t i = 0; i < r->wires.n_hidden; i++) {
        moved[QS_MAX_WIRES - 1 - i] = (uint8_t)circuit->n_wires;
        circuit->labels[circuit->n_wires++] = QS_NO_WIRE;
    }
}

/* The numbers by which a circuit knows the text's bits. The bits of an outcome come first. */
typedef struct bit_numbers {
    uint16_t count;
    uint16_t plus_one[QS_MAX_BITS]; /* 0 for a bit that has no number yet */
} bit_numbers;

static uint16_t number_bit(bit_numbers *numbers, size_t bit) {
    if (!numbers->plus_one[bit])
        numbers->plus_one[bit] = ++numbers->count;
    return numbers->plus_one[bit] - 1;
}

/* Whether a call measures into a bit or assigns to one. Hidden wires still count down from 31. */
static bool writes_bit(const qs_reader *r, const qs_gate_call *call) {
    return call->gate->n_targets && call->gate != &qs_deferred_copy &&
           !qs_gate_is_channel(call->gate) && call->targets[0] >= QS_MAX_WIRES - r->wires.n_hidden;
}

/* Gives each call that writes a bit the text's number of that bit. */
static void note_written_bits(qs_reader *r) {
    size_t *bit_of = r->deferral.bit;
    for (size_t i = r->circuit->calls.count; i--;) {
        qs_gate_call *call = &r->circuit->calls.items[i];
        if (qs_gate_is_channel(call->gate))
            bit_of[call->targets[0]] = call->bit;
        else if (writes_bit(r, call))
            call->bit = (uint16_t)bit_of[call->targets[0]];
    }
}

/* Lists the bits of an outcome: those that were written, in the order declared, without pytket's
 * scratch bits. There is no outcome if a bit has no wire. */
static void choose_bits(qs_reader *r, const uint8_t *moved, bit_numbers *numbers) {
    const qs_deferral *deferral = &r->deferral;
    qs_circuit *circuit = r->circuit;
    qs_wire_list measured = {0};
    bool lacks_wires = r->wires.n_idle_measured;
    for (size_t bit = 0; bit < deferral->location.count; bit++)
        lacks_wires |= deferral->location.items[bit] == QS_LOST_LOCATION;
    for (size_t bit = 0; bit < deferral->location.count && !lacks_wires; bit++) {
        const unsigned location = deferral->location.items[bit];
        if (location == QS_NO_LOCATION || deferral->scratch >> location & 1)
            continue;
        number_bit(numbers, bit);
        measured.at[measured.count++] = moved[location];
    }
    circuit->measures = measured.count || lacks_wires;
    if (circuit->measures)
        circuit->bits = measured;
    else
        circuit->bits.count = r->wires.n_used == r->n_qubits ? r->n_qubits : 0;
}

/* Renumbers a set of wires. */
static uint32_t moved_set(const uint8_t *moved, uint32_t wires) {
    uint32_t set = 0;
    for (; wires; wires &= wires - 1)
        set |= 1U << moved[qs_lowest_bit(wires)];
    return set;
}

qs_status qs_finish_wires(qs_reader *r) {
    qs_circuit *circuit = r->circuit;
    if (!r->n_qubits)
        return qs_refuse(r, r->current, "the text ends without a qubit; a circuit needs one");
    QS_TRY(qs_check_wires(r, QS_MAX_WIRES));
    uint8_t moved[QS_MAX_WIRES] = {0};
    bit_numbers numbers = {0};
    give_wires_to_idle_qubits(r);
    label_wires(r, moved);
    choose_bits(r, moved, &numbers);
    note_written_bits(r);
    circuit->used_wires = moved_set(moved, circuit->used_wires);
    for (size_t i = 0; i < circuit->calls.count; i++) {
        qs_gate_call *call = &circuit->calls.items[i];
        if (writes_bit(r, call))
            call->bit = number_bit(&numbers, call->bit);
        for (unsigned t = 0; t < call->gate->n_targets; t++)
            call->targets[t] = moved[call->targets[t]];
        call->pauli.z = moved_set(moved, call->pauli.z);
        call->controls = (qs_controls){moved_set(moved, call->controls.wires),
                                       moved_set(moved, call->controls.values)};
    }
    return QS_OK;
}
