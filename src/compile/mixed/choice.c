#include "compile/mixed/choice.h"

#include "compile/draft.h"

#include <math.h>

/* A density matrix has no free CNOTs, so it must be smaller by a margin. A small pure state is fast
 * enough as it is. Only a pure program has the readouts that give tangents of probabilities. */
bool qs_mixed_beats_deferral(const qs_circuit *circuit, qs_mode mode, unsigned n_digits) {
    enum { MARGIN_BITS = 3, LEAST_BITS = 10 };
    for (size_t i = 0; i < circuit->probs.count; i++)
        if (circuit->probs.items[i].partners)
            return false;
    const unsigned pure_bits = qs_bit_count(qs_pure_wires(circuit, mode));
    return n_digits <= QS_MAX_MIXED_WIRES && !circuit->outputs_state &&
           pure_bits >= qs_max(2 * n_digits + MARGIN_BITS, LEAST_BITS);
}

/* The matrix of m wires is 8^m terms. The costs are for each amplitude of the pure state. */
bool qs_density_stays_pure(const qs_circuit *circuit, qs_mode mode) {
    enum { MOST_WIRES = 6, FOR_GATE = 4, FOR_OUTPUT = 32 };
    const unsigned m = circuit->density.count;
    if (!m)
        return false;
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (qs_gate_is_channel(circuit->calls.items[i].gate))
            return false;
    const unsigned n = qs_bit_count(circuit->used_wires | qs_wire_set(&circuit->density));
    const double gates = FOR_GATE * (double)circuit->calls.count;
    return mode.shots || (m <= MOST_WIRES &&
                          ldexp(1, 3 * (int)m) + 2 * gates < ldexp(gates + FOR_OUTPUT, (int)n));
}
