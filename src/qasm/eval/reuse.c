/* Lets hidden wires be used again, for a text that would otherwise need too many.
 *
 * A reset channel clears the wire, so the circuit becomes a mixed one. Its compiler holds only the
 * wires that are live at once, so it does not matter how many of the hidden wires are in use. */
#include "base/integers.h"
#include "circuit/channels.h"
#include "qasm/eval/eval.h"

/* The wires that a statement in progress may still put among a gate's controls. */
static uint32_t tested_wires(const qs_reader *r) {
    uint32_t wires = r->assumed.wires;
    for (size_t i = 0; i < r->cases.count; i++)
        wires |= r->cases.items[i].wires;
    return wires;
}

static bool holds_bit(const qs_deferral *self, unsigned wire) {
    return self->bit[wire] < self->location.count && self->location.items[self->bit[wire]] == wire;
}

/* The best wire holds no bit. Failing that, the bit that was used longest ago is given up. */
static unsigned choose_wire(const qs_reader *r) {
    const qs_deferral *self = &r->deferral;
    const uint32_t tested = tested_wires(r);
    unsigned best = QS_NO_LOCATION;
    size_t oldest = self->clock; /* the latest bit may be one that its statement still reads */
    for (unsigned wire = QS_MAX_WIRES - QS_REUSED_WIRES; wire < QS_MAX_WIRES; wire++) {
        const size_t used = holds_bit(self, wire) ? self->last_used[wire] : 0;
        if (!(tested >> wire & 1) && used < oldest) {
            best = wire;
            oldest = used;
        }
    }
    return best;
}

qs_status qs_reuse_hidden_wire(qs_reader *r, unsigned *out) {
    qs_deferral *self = &r->deferral;
    QS_TRY(qs_reader_count_operations(r, r->cases.count));
    if (++r->wires.n_reused > QS_MAX_DEFERRALS - QS_REUSED_WIRES)
        return qs_exceed(r, r->current,
                         "the text has more than %d resets and measurements that are not final, "
                         "which is the most",
                         QS_MAX_DEFERRALS);
    const unsigned wire = *out = choose_wire(r);
    if (wire == QS_NO_LOCATION)
        return qs_refuse_lost_bit(r, r->current);
    if (holds_bit(self, wire))
        self->location.items[self->bit[wire]] = QS_LOST_LOCATION;
    self->scratch &= ~(1U << wire);
    for (uint32_t rest = self->has_copy; rest; rest &= rest - 1)
        if (self->copy_wire[qs_lowest_bit(rest)] == wire)
            self->has_copy &= ~(rest & -rest);
    /* The call notes the wire's bit so far, for qs_finish_wires. */
    return qs_emit(r, (qs_gate_call){.gate = &qs_channels[QS_RESET],
                                     .targets = {wire},
                                     .bit = (uint16_t)self->bit[wire]});
}

qs_status qs_refuse_lost_bit(qs_reader *r, qs_place place) {
    return qs_exceed(r, place,
                     "the circuit needs more than %d wires to defer its resets and measurements, "
                     "and so can remember only the %d bits that it used last; this needs more",
                     QS_MAX_WIRES, QS_REUSED_WIRES - 1);
}
