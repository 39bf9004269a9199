/* Turns the probabilities and the density matrix of a mixed circuit into sums of Pauli terms. The
 * tangents of terms are terms again, and a pure state has terms too. With P = i^|x & z| X^x Z^z on
 * k wires,
 *
 *     rho[r][c] = 2^-k * the sum over z of <P> i^|x & z| (-1)^|z & c|,     where x = r ^ c,
 *
 * and the probabilities are its diagonal. */
#include "base/gf2.h"
#include "circuit/channels.h"

#include <math.h>
#include <stdlib.h>

/* The set of wires for the bits of an index, of which the first wire is the most significant. */
static uint32_t wires_of(const qs_wire_list *wires, uint32_t bits) {
    uint32_t set = 0;
    for (unsigned i = 0; i < wires->count; i++)
        set |= (bits >> (wires->count - 1 - i) & 1) << wires->at[i];
    return set;
}

/* Appends the terms of rho[r][c], with the real part in `column` and the imaginary part in the
 * next. The caller has reserved room. */
static void add_entry(qs_circuit *circuit, const qs_wire_list *wires, uint32_t r, uint32_t c,
                      uint32_t column) {
    for (uint32_t z = 0; !(z >> wires->count); z++) {
        const unsigned power = qs_bit_count((r ^ c) & z) + 2 * qs_dot(z, c);
        circuit->terms.items[circuit->terms.count++] =
            (qs_output_term){{wires_of(wires, r ^ c), wires_of(wires, z)},
                             ldexp(power & 2 ? -1 : 1, -(int)wires->count),
                             column + power % 2};
    }
}

static qs_status reserve_terms(qs_circuit *circuit, const char *output, unsigned n_wires,
                               size_t count, qs_error *err) {
    if (count > QS_MAX_ITEMS - circuit->terms.count)
        return qs_fail(err, QS_ERR_LIMIT,
                       "in a mixed circuit, the %s of %u wires would take %zu Pauli terms; the "
                       "most is %d",
                       output, n_wires, count, QS_MAX_ITEMS);
    return qs_array_reserve(&circuit->terms, count, err);
}

static qs_status expand_probs(qs_circuit *circuit, const qs_probs_output *probs, qs_error *err) {
    const unsigned k = probs->wires.count;
    QS_TRY(reserve_terms(circuit, "probabilities", k, (size_t)1 << 2 * qs_min(k, 31), err));
    for (uint32_t outcome = 0; !(outcome >> k); outcome++)
        add_entry(circuit, &probs->wires, outcome, outcome, probs->column + outcome);
    return QS_OK;
}

/* Readout errors would act on the terms, but they leave a density matrix as it is. */
static qs_status expand_density(qs_circuit *circuit, qs_error *err) {
    const qs_wire_list wires = circuit->density;
    const uint32_t size = 1U << wires.count;
    QS_TRY(reserve_terms(circuit, "density matrix", wires.count,
                         ((size_t)1 << 3 * wires.count) + size, err));
    for (uint32_t entry = 0; entry < size * size; entry++)
        add_entry(circuit, &wires, entry / size, entry % size, 2 * entry);
    for (uint32_t r = 0; r < size; r++) /* the diagonal's imaginary parts */
        circuit->terms.items[circuit->terms.count++] =
            (qs_output_term){.output = 2 * r * (size + 1) + 1};
    size_t kept = 0;
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (!qs_call_is_channel(&circuit->calls.items[i], QS_READOUT_ERROR))
            circuit->calls.items[kept++] = circuit->calls.items[i];
    circuit->calls.count = kept;
    return QS_OK;
}

static int compare_terms(const void *first, const void *second) {
    const qs_output_term *a = first, *b = second;
    if (a->output != b->output)
        return a->output < b->output ? -1 : 1;
    if (a->pauli.x != b->pauli.x)
        return a->pauli.x < b->pauli.x ? -1 : 1;
    if (a->pauli.z != b->pauli.z)
        return a->pauli.z < b->pauli.z ? -1 : 1;
    return (a->coefficient > b->coefficient) - (a->coefficient < b->coefficient);
}

qs_status qs_expand_mixed_outputs(qs_circuit *circuit, qs_error *err) {
    for (size_t i = 0; i < circuit->probs.count; i++)
        QS_TRY(expand_probs(circuit, &circuit->probs.items[i], err));
    if (circuit->density.count)
        QS_TRY(expand_density(circuit, err));
    circuit->probs.count = circuit->density.count = 0;
    if (circuit->terms.count)
        qsort(circuit->terms.items, circuit->terms.count, sizeof *circuit->terms.items,
              compare_terms);
    return QS_OK;
}
