/* Turns measurements, resets and assignments into gates on hidden wires, by the principle of
 * deferred measurement.
 *
 * A measurement is pending until something uses its qubit or its bit, and is final if that never
 * happens. Otherwise a CNOT copies the qubit to a new hidden wire, which nothing changes after
 * that. The copy collapses the qubit, and is the control for conditions on the bit. A reset is such
 * a copy, and then a CNOT from the copy back to the qubit. A pending measurement of an idle qubit
 * gives that qubit no wire. */
#include "base/integers.h"
#include "qasm/eval/eval.h"

static qs_status emit_cnot(qs_reader *r, const qs_gate *gate, unsigned from, unsigned to) {
    return qs_emit(
        r,
        (qs_gate_call){.gate = gate, .targets = {to, from}, .controls = {1U << from, 1U << from}});
}

/* Whether the current statement is under a condition on a measured bit. */
static bool is_conditional(const qs_reader *r) {
    return r->cases.items[r->active.first].wires;
}

/* If the qubit has a pending measurement, copies the qubit to a hidden wire for that bit. */
static qs_status collapse(qs_reader *r, unsigned qubit) {
    qs_deferral *self = &r->deferral;
    if (!(self->pending >> qubit & 1))
        return QS_OK;
    const size_t bit = self->bit[qubit];
    unsigned wire = 0;
    QS_TRY(qs_new_hidden_wire(r, &wire));
    self->pending &= ~(1U << qubit);
    self->has_copy |= 1U << qubit;
    r->circuit->used_wires |= 1U << qubit;
    self->location.items[bit] = self->copy_wire[qubit] = (uint8_t)wire;
    self->bit[wire] = bit;
    return emit_cnot(r, &qs_deferred_measure, qubit, wire);
}

void qs_defer_set_pending(qs_reader *r, unsigned wire, size_t bit) {
    r->deferral.location.items[bit] = (uint16_t)wire;
    r->deferral.bit[wire] = bit;
    r->deferral.pending |= 1U << wire;
}

qs_status qs_defer_touch(qs_reader *r, uint32_t wires) {
    for (uint32_t rest = wires & r->deferral.pending; rest; rest &= rest - 1)
        QS_TRY(collapse(r, qs_lowest_bit(rest)));
    r->deferral.has_copy &= ~wires;
    r->deferral.maybe_nonzero |= wires;
    r->circuit->used_wires |= wires;
    return QS_OK;
}

qs_status qs_defer_read(qs_reader *r, size_t bit, unsigned *wire) {
    const uint16_t *location = &r->deferral.location.items[bit];
    if (*location >= QS_FIRST_IDLE_LOCATION)
        QS_TRY(qs_use_qubit(r, *location - QS_FIRST_IDLE_LOCATION, wire));
    if (*location < QS_MAX_WIRES) {
        QS_TRY(collapse(r, *location));
        r->deferral.last_used[*location] = ++r->deferral.clock;
    }
    *wire = *location;
    return QS_OK;
}

/* Moves a bit to a new hidden wire, which is 0 in the active cases and has the bit's old value in
 * all others. Under a condition, one CNOT copies the old value and a conditional one undoes
 * that. */
static qs_status renew_bit(qs_reader *r, size_t bit, unsigned *wire) {
    unsigned old = 0;
    QS_TRY(qs_defer_read(r, bit, &old));
    const bool keeps_old = old != QS_NO_LOCATION && is_conditional(r);
    if (keeps_old && old >= QS_MAX_WIRES)
        return qs_refuse_lost_bit(r, r->current);
    QS_TRY(qs_new_hidden_wire(r, wire));
    r->deferral.location.items[bit] = (uint16_t)*wire;
    r->deferral.bit[*wire] = bit;
    if (!keeps_old)
        return QS_OK;
    QS_TRY(emit_cnot(r, &qs_deferred_copy, old, *wire));
    const size_t first = r->circuit->calls.count;
    QS_TRY(emit_cnot(r, &qs_deferred_copy, old, *wire));
    return qs_rewrite_conditional(r, first);
}

qs_status qs_defer_assign(qs_reader *r, size_t bit, qs_subarray ones, bool scratch) {
    unsigned wire = 0;
    QS_TRY(qs_check_wires(r, QS_MAX_COUNTED_WIRES));
    QS_TRY(qs_reader_count_statements(r, (double)ones.count));
    /* pytket's scratch registers can be wide, so a scratch bit that stays 0 takes no wire. */
    if (scratch && !ones.count && r->deferral.location.items[bit] == QS_NO_LOCATION)
        return QS_OK;
    QS_TRY(renew_bit(r, bit, &wire));
    r->deferral.scratch |= (uint32_t)scratch << wire;
    r->circuit->assigns_bits = true;
    /* An id gate records where the bit is cleared, for qs_circuit_operations. */
    if (ones.count != 1 || r->cases.items[ones.first].wires) {
        const size_t first = r->circuit->calls.count;
        QS_TRY(qs_emit(r, (qs_gate_call){.gate = qs_gate_find("id"), .targets = {wire}}));
        QS_TRY(qs_rewrite_conditional(r, first));
    }
    qs_gate_call flip = {.gate = qs_gate_find("x"), .targets = {wire}};
    for (size_t i = 0; i < ones.count; i++) {
        flip.controls = r->cases.items[ones.first + i];
        QS_TRY(qs_emit(r, flip));
    }
    return QS_OK;
}

qs_status qs_defer_measure(qs_reader *r, unsigned number, size_t bit) {
    qs_deferral *self = &r->deferral;
    unsigned qubit = 0, old = 0;
    QS_TRY(qs_check_wires(r, QS_MAX_COUNTED_WIRES));
    if (qs_qubit_is_idle(r, number) && !is_conditional(r)) {
        QS_TRY(qs_defer_read(r, bit, &old));
        self->location.items[bit] = (uint16_t)(QS_FIRST_IDLE_LOCATION + number);
        r->wires.idle_bit_plus_one[number] = (uint16_t)(bit + 1);
        r->wires.n_idle_measured++;
        return QS_OK;
    }
    QS_TRY(qs_use_qubit(r, number, &qubit));
    QS_TRY(collapse(r, qubit));
    QS_TRY(qs_defer_read(r, bit, &old));
    if (!is_conditional(r)) {
        qs_defer_set_pending(r, qubit, bit);
        return QS_OK;
    }
    unsigned wire = 0;
    QS_TRY(renew_bit(r, bit, &wire));
    r->circuit->used_wires |= 1U << qubit;
    const size_t first = r->circuit->calls.count;
    QS_TRY(emit_cnot(r, &qs_deferred_measure, qubit, wire));
    return qs_rewrite_conditional(r, first);
}

qs_status qs_defer_reset(qs_reader *r, unsigned number) {
    qs_deferral *self = &r->deferral;
    unsigned qubit = 0;
    if (qs_qubit_is_idle(r, number))
        return QS_OK;
    QS_TRY(qs_check_wires(r, QS_MAX_COUNTED_WIRES));
    QS_TRY(qs_use_qubit(r, number, &qubit));
    const uint32_t mask = 1U << qubit;
    QS_TRY(collapse(r, qubit));
    r->circuit->used_wires |= mask;
    if (!(self->maybe_nonzero & mask))
        return QS_OK;
    const bool has_copy = self->has_copy & mask;
    unsigned copy = self->copy_wire[qubit];
    if (!has_copy)
        QS_TRY(qs_new_hidden_wire(r, &copy));
    const size_t first = r->circuit->calls.count;
    if (!has_copy)
        QS_TRY(emit_cnot(r, &qs_deferred_copy, qubit, copy));
    QS_TRY(emit_cnot(r, &qs_deferred_reset, copy, qubit));
    self->has_copy &= ~mask;
    if (!is_conditional(r))
        self->maybe_nonzero &= ~mask;
    return qs_rewrite_conditional(r, first);
}
