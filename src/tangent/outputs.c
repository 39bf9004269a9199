/* The outputs of a tangent circuit. An observable O becomes O X_a, and so does the projector onto
 * an outcome. The state stays the output, and a call picks the half that it wants. */
#include "tangent/builder.h"

uint32_t qs_output_wires(const qs_circuit *circuit) {
    uint32_t wires = 0;
    for (size_t i = 0; i < circuit->terms.count; i++)
        wires |= circuit->terms.items[i].pauli.x | circuit->terms.items[i].pauli.z;
    for (size_t i = 0; i < circuit->probs.count; i++)
        wires |= qs_wire_set(&circuit->probs.items[i].wires) | circuit->probs.items[i].partners;
    return wires;
}

static bool has_matrix_of_parameters(const qs_circuit *circuit) {
    for (size_t i = 0; i < circuit->calls.count; i++)
        if (circuit->calls.items[i].matrix_depends)
            return true;
    return false;
}

/* The identity would add only rounding errors, unless a matrix can change the state's norm. */
static void add_terms(qs_builder *self, uint32_t first_column) {
    const bool keeps_identity = has_matrix_of_parameters(self->from);
    for (size_t i = 0; i < self->from->terms.count; i++) {
        qs_output_term term = self->from->terms.items[i];
        if (!term.pauli.x && !term.pauli.z && !keeps_identity)
            term.coefficient = 0;
        term.pauli.x |= 1U << self->wire;
        term.output += first_column;
        QS_BUILD(self, qs_array_push(&self->to->terms, self->err, term));
    }
}

static void add_probs(qs_builder *self, uint32_t first_column) {
    for (size_t i = 0; i < self->from->probs.count; i++) {
        qs_probs_output probs = self->from->probs.items[i];
        probs.partners |= 1U << self->wire;
        probs.column += first_column;
        QS_BUILD(self, qs_array_push(&self->to->probs, self->err, probs));
    }
}

void qs_builder_write_outputs(qs_builder *self, bool keeps_outputs) {
    const qs_circuit *from = self->from;
    qs_circuit *to = self->to;
    if (keeps_outputs || from->outputs_state)
        to->n_outputs *= 2;
    if (to->n_outputs > QS_MAX_OUTPUTS)
        QS_BUILD(self, qs_fail(self->err, QS_ERR_LIMIT,
                               "the outputs and their tangents take %zu columns; the most is %zu",
                               to->n_outputs, QS_MAX_OUTPUTS));
    if (!keeps_outputs)
        to->terms.count = to->probs.count = 0;
    QS_BUILD(self, qs_circuit_check_room(to->terms.count, from->terms.count, "terms", self->err));
    add_terms(self, keeps_outputs ? (uint32_t)from->n_outputs : 0);
    add_probs(self, keeps_outputs ? (uint32_t)from->n_outputs : 0);
}
