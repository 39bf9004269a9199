/* Creates, copies and destroys circuits, and reports their sizes. */
#include "circuit/circuit.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static uint32_t next_id(void) {
    static atomic_uint made;
    return atomic_fetch_add(&made, 1) % UINT32_MAX + 1;
}

qs_status qs_circuit_create(unsigned n_wires, qs_circuit **out, qs_error *err) {
    QS_REQUIRE(out);
    *out = NULL;
    if (n_wires < 1 || n_wires > QS_MAX_DECLARED_WIRES)
        return qs_fail(err, n_wires ? QS_ERR_LIMIT : QS_ERR_ARGUMENT,
                       "a circuit of %u wires was asked for; it must have from 1 to %d", n_wires,
                       QS_MAX_DECLARED_WIRES);
    qs_circuit *circuit = malloc(sizeof *circuit);
    if (!circuit)
        return qs_fail_memory(err, "a circuit");
    const unsigned numbered = n_wires <= QS_MAX_WIRES ? n_wires : 0;
    *circuit = (qs_circuit){.id = next_id(), .n_wires = numbered, .n_labels = n_wires};
    for (unsigned wire = 0; wire < numbered; wire++) {
        circuit->labels[wire] = wire;
        circuit->bits.at[circuit->bits.count++] = (uint8_t)wire;
    }
    *out = circuit;
    return QS_OK;
}

/* The names of the columns are not copied, since a simulator does not need them. */
static qs_status copy_contents(qs_circuit *to, const qs_circuit *from, qs_error *err) {
    to->n_wires = from->n_wires;
    memcpy(to->labels, from->labels, sizeof to->labels);
    to->bits = from->bits;
    to->measures = from->measures;
    to->n_inputs = from->n_inputs;
    to->n_weights = from->n_weights;
    to->n_outputs = from->n_outputs;
    to->n_gates = from->n_gates;
    to->used_wires = from->used_wires;
    to->outputs_state = from->outputs_state;
    to->density = from->density;
    to->mixed = from->mixed;
#define COPY(array) qs_array_append(&to->array, from->array.items, from->array.count, err)
    QS_TRY(COPY(nodes));
    QS_TRY(COPY(starts));
    QS_TRY(COPY(amplitudes));
    QS_TRY(COPY(calls));
    QS_TRY(COPY(entries));
    QS_TRY(COPY(entry_nodes));
    QS_TRY(COPY(pauli_errors));
    QS_TRY(COPY(terms));
    return COPY(probs);
}

qs_status qs_circuit_copy(const qs_circuit *circuit, qs_circuit **out, qs_error *err) {
    QS_TRY(qs_circuit_create(circuit->n_labels, out, err));
    const qs_status status = copy_contents(*out, circuit, err);
    if (status != QS_OK) {
        qs_circuit_destroy(*out);
        *out = NULL;
    }
    return status;
}

void qs_circuit_destroy(qs_circuit *circuit) {
    if (!circuit)
        return;
    free(circuit->nodes.items);
    free(circuit->starts.items);
    free(circuit->amplitudes.items);
    free(circuit->calls.items);
    free(circuit->entries.items);
    free(circuit->entry_nodes.items);
    free(circuit->pauli_errors.items);
    free(circuit->terms.items);
    free(circuit->probs.items);
    free(circuit->spellings.items);
    free(circuit->input_names.items);
    free(circuit->weight_names.items);
    free(circuit);
}

unsigned qs_circuit_n_wires(const qs_circuit *circuit) {
    return circuit ? circuit->n_labels : 0;
}

unsigned qs_circuit_n_bits(const qs_circuit *circuit) {
    return circuit ? circuit->bits.count : 0;
}

unsigned qs_circuit_bit_wire(const qs_circuit *circuit, unsigned bit) {
    if (bit >= qs_circuit_n_bits(circuit))
        return QS_NO_WIRE;
    const unsigned label = circuit->labels[circuit->bits.at[bit]];
    return label < circuit->n_labels ? label : QS_NO_WIRE;
}

size_t qs_circuit_n_inputs(const qs_circuit *circuit) {
    return circuit ? circuit->n_inputs : 0;
}

size_t qs_circuit_n_weights(const qs_circuit *circuit) {
    return circuit ? circuit->n_weights : 0;
}

size_t qs_circuit_n_outputs(const qs_circuit *circuit) {
    return circuit ? circuit->n_outputs : 0;
}

static const char *name_of(const qs_circuit *circuit, const qs_names *names, size_t index) {
    return index < names->count ? circuit->spellings.items + names->items[index] : NULL;
}

const char *qs_circuit_input_name(const qs_circuit *circuit, size_t column) {
    return circuit ? name_of(circuit, &circuit->input_names, column) : NULL;
}

const char *qs_circuit_weight_name(const qs_circuit *circuit, size_t column) {
    return circuit ? name_of(circuit, &circuit->weight_names, column) : NULL;
}

qs_status qs_circuit_check_room(size_t count, size_t extra, const char *what, qs_error *err) {
    if (extra > QS_MAX_ITEMS - count)
        return qs_fail(err, QS_ERR_LIMIT,
                       "cannot add %zu %s to the circuit's %zu; it may have %d at most", extra,
                       what, count, QS_MAX_ITEMS);
    return QS_OK;
}
