#include "compile/mixed/placement.h"

#include "circuit/channels.h"

#include <string.h>

static bool is_cnot(const qs_gate_call *call) {
    return call->gate->steps[0].kind == QS_STEP_FLIP && qs_bit_count(call->controls.wires) == 1 &&
           call->controls.values;
}

static bool is_swap(const qs_gate_call *call) {
    return call->gate->steps[0].kind == QS_STEP_SWAP && !call->controls.wires;
}

/* A deferred reset flips its qubit where a hidden copy is 1. That copy is only ever a control, so a
 * true reset has the same effect. */
static bool is_reset(const qs_gate_call *call) {
    return qs_call_is_channel(call, QS_RESET) ||
           (call->gate == &qs_deferred_reset && is_cnot(call));
}

/* The wires that the outputs need a digit for even if no gate acts on them. */
static uint32_t spanned_wires(const qs_circuit *circuit, qs_mode mode) {
    if (mode.shots)
        return 1U << circuit->bits.at[0];
    uint32_t wires = qs_wire_set(&circuit->density);
    for (size_t i = 0; i < circuit->probs.count; i++)
        wires |= qs_wire_set(&circuit->probs.items[i].wires);
    return wires;
}

static uint32_t observed_wires(const qs_circuit *circuit, qs_mode mode) {
    if (mode.shots)
        return qs_wire_set(&circuit->bits);
    uint32_t wires = spanned_wires(circuit, mode);
    for (size_t i = 0; i < circuit->terms.count; i++)
        wires |= circuit->terms.items[i].pauli.x | circuit->terms.items[i].pauli.z;
    return wires;
}

/* Lists a call that acts on these wires, if it is in the light cone of the `live` ones. */
static qs_status keep(qs_placement *self, qs_placed_call placed, uint32_t wires, uint32_t *live,
                      qs_error *err) {
    /* A matrix of parameters has to be checked, and has a gradient wherever it is. */
    if (!(wires & *live) && !(placed.call && placed.call->matrix_depends))
        return QS_OK;
    placed.last_used = wires & ~*live;
    *live |= wires;
    return qs_array_push(&self->calls, err, placed);
}

/* Lists the light cone, from the last call to the first. A reset is not listed: its wire dies
 * before it, and so takes a fresh digit after it. */
static qs_status list_backward(const qs_circuit *circuit, qs_mode mode, qs_placement *self,
                               qs_error *err) {
    uint32_t live = observed_wires(circuit, mode);
    const qs_gate_call *calls = circuit->calls.items;
    for (size_t i = circuit->density.count && !mode.shots ? 0 : circuit->calls.count; i--;)
        if (qs_call_is_channel(&calls[i], QS_READOUT_ERROR))
            QS_TRY(keep(self, (qs_placed_call){.call = &calls[i]}, qs_call_wires(&calls[i]), &live,
                        err));
    for (size_t i = circuit->calls.count; i--;) {
        const qs_placed_call placed = {.call = &calls[i]};
        const uint32_t wires = qs_call_wires(&calls[i]);
        if (is_reset(&calls[i])) {
            live &= ~(1U << calls[i].targets[0]);
        } else if (is_swap(&calls[i])) {
            live ^= qs_bit_count(live & wires) == 1 ? wires : 0;
            QS_TRY(qs_array_push(&self->calls, err, placed));
        } else if (!qs_call_is_channel(&calls[i], QS_READOUT_ERROR)) {
            QS_TRY(keep(self, placed, wires, &live, err));
        }
    }
    for (size_t s = circuit->starts.count; s--;) {
        const qs_amplitude_start *start = &circuit->starts.items[s];
        QS_TRY(
            keep(self, (qs_placed_call){.start = start}, qs_wire_set(&start->wires), &live, err));
    }
    return QS_OK;
}

typedef struct allocator {
    qs_digit_map digits;
    uint32_t taken;  /* the set of digits that live wires have */
    unsigned n_used; /* the digits below this have been used */
    unsigned plenty; /* up to so many digits, a new one is better than one that needs a reset */
} allocator;

/* Gives each of these wires a digit, and returns the set of those that were used before. */
static uint32_t allocate(allocator *self, uint32_t wires) {
    uint32_t reused = 0;
    for (; wires; wires &= wires - 1) {
        uint8_t *digit = &self->digits.of[qs_lowest_bit(wires)];
        if (*digit != QS_NO_DIGIT)
            continue;
        *digit =
            (uint8_t)(self->n_used < self->plenty ? self->n_used : qs_lowest_bit(~self->taken));
        self->taken |= 1U << *digit;
        if (*digit < self->n_used)
            reused |= 1U << *digit;
        else
            self->n_used++;
    }
    return reused;
}

static void exchange(allocator *self, unsigned a, unsigned b) {
    const uint8_t digit = self->digits.of[a];
    self->digits.of[a] = self->digits.of[b];
    self->digits.of[b] = digit;
}

static void place_call(allocator *self, qs_placed_call *placed) {
    const qs_gate_call *call = placed->call;
    if (call && is_swap(call)) {
        exchange(self, call->targets[0], call->targets[1]);
        return;
    }
    placed->only_dephases = call && is_cnot(call) && placed->last_used &&
                            self->digits.of[call->targets[0]] == QS_NO_DIGIT;
    placed->reused = allocate(self, !call                   ? qs_wire_set(&placed->start->wires)
                                    : placed->only_dephases ? call->controls.wires
                                                            : qs_call_wires(call));
    placed->digits = self->digits;
    if (placed->only_dephases && placed->last_used == call->controls.wires)
        exchange(self, call->targets[0], qs_lowest_bit(call->controls.wires));
    self->taken &= ~qs_digit_set(&self->digits, placed->last_used);
    for (uint32_t rest = placed->last_used; rest; rest &= rest - 1)
        self->digits.of[qs_lowest_bit(rest)] = QS_NO_DIGIT;
}

/* Returns the set of digits that the outputs need to be reset. */
static uint32_t place_all(qs_placement *self, uint32_t spanned) {
    allocator digits = {.plenty = self->n_digits};
    memset(&digits.digits, QS_NO_DIGIT, sizeof digits.digits);
    for (size_t i = 0; i < self->calls.count; i++)
        place_call(&digits, &self->calls.items[i]);
    const uint32_t reused = allocate(&digits, spanned);
    self->digits = digits.digits;
    self->n_digits = digits.n_used;
    return reused;
}

qs_status qs_place_mixed(const qs_circuit *circuit, qs_mode mode, qs_placement *out,
                         qs_error *err) {
    QS_TRY(list_backward(circuit, mode, out, err));
    qs_placed_call *calls = out->calls.items;
    for (size_t low = 0, high = out->calls.count; low + 1 < high--; low++) {
        const qs_placed_call early = calls[low];
        calls[low] = calls[high];
        calls[high] = early;
    }
    /* The first round finds how many digits are needed, and the second uses them all. */
    place_all(out, spanned_wires(circuit, mode));
    out->reused = place_all(out, spanned_wires(circuit, mode));

    size_t kept = 0;
    for (size_t i = 0; i < out->calls.count; i++)
        if (!calls[i].call || !is_swap(calls[i].call))
            calls[kept++] = calls[i];
    out->calls.count = kept;
    return QS_OK;
}
