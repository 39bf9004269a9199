/* A model as calls of the library. */
#include "support/channel.h"
#include "support/expect.h"
#include "support/model.h"
#include "support/textbook.h"

#include <stdlib.h>

static qs_status build_node(qs_circuit *circuit, const node *n, const qs_angle *built,
                            qs_angle *out, qs_error *err) {
    switch (n->kind) {
    case INPUT:
        return qs_circuit_inputs(circuit, 1, out, err);
    case WEIGHT:
        return qs_circuit_weights(circuit, 1, out, err);
    case UNARY:
        return qs_angle_unary(circuit, n->op, built[n->a], out, err);
    case BINARY:
        return qs_angle_binary(circuit, n->op, built[n->a], built[n->b], out, err);
    default:
        return qs_angle_constant(circuit, n->low, out, err);
    }
}

static qs_status build_start(qs_circuit *circuit, const start *s, const qs_angle *built,
                             qs_error *err) {
    const size_t count = s->is_complex ? 2 * s->count : s->count;
    qs_angle *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = built[s->values[i]];
    const qs_angle *imag = s->is_complex ? values + s->count : NULL;
    const wire_list *wires = &s->wires;
    const qs_status status =
        s->of_bits
            ? qs_circuit_basis_state(circuit, values, wires->at, wires->count, err)
            : qs_circuit_amplitudes(circuit, values, imag, s->count, wires->at, wires->count, err);
    free(values);
    return status;
}

static qs_status build_unitary(qs_circuit *circuit, const step *s, const qs_modifiers *modifiers,
                               qs_error *err) {
    const unitary *u = s->unitary;
    const size_t size = (size_t)1 << u->n_wires;
    double *entries = allocate(2 * size * size, sizeof *entries);
    for (size_t i = 0; i < size * size; i++) {
        entries[2 * i] = creal(u->at[i / size][i % size]);
        entries[2 * i + 1] = cimag(u->at[i / size][i % size]);
    }
    const qs_status status =
        qs_circuit_unitary(circuit, entries, s->wires, u->n_wires, modifiers, err);
    free(entries);
    return status;
}

static qs_status build_matrix(qs_circuit *circuit, const step *s, const qs_angle *built,
                              const qs_modifiers *modifiers, qs_error *err) {
    const angle_matrix *u = s->matrix;
    const size_t count = (size_t)1 << 2 * u->n_wires;
    qs_angle *parts = allocate(2 * count, sizeof *parts);
    for (size_t i = 0; i < (u->is_complex ? 2 : 1) * count; i++)
        parts[i] = built[u->entries[i]];
    const qs_status status = qs_circuit_unitary_angles(
        circuit, parts, u->is_complex ? parts + count : NULL, s->wires, u->n_wires, modifiers, err);
    free(parts);
    return status;
}

static qs_status build_excitation(qs_circuit *circuit, const step *s, qs_angle by,
                                  const qs_modifiers *modifiers, qs_error *err) {
    wire_list wires = {0};
    for (unsigned i = 0; i < s->excitation->n_targets; i++)
        wires.at[wires.count++] = s->wires[i];
    for (unsigned i = 0; i < s->z_wires.count; i++)
        wires.at[wires.count++] = s->z_wires.at[i];
    return qs_circuit_gate(circuit, s->excitation->name, &by, 1, wires.at, wires.count, modifiers,
                           err);
}

static qs_status build_step(qs_circuit *circuit, const step *s, const qs_angle *built,
                            qs_error *err) {
    const qs_modifiers given = {
        .controls = s->controls, .n_controls = s->n_controls, .inverse = s->inverse};
    const qs_modifiers *modifiers = s->n_controls || s->inverse ? &given : NULL;
    if (s->channel)
        return channel_build(circuit, s->channel, built, err);
    if (s->start)
        return build_start(circuit, s->start, built, err);
    if (s->unitary)
        return build_unitary(circuit, s, modifiers, err);
    if (s->matrix)
        return build_matrix(circuit, s, built, modifiers, err);
    if (s->excitation)
        return build_excitation(circuit, s, built[s->angles[0]], modifiers, err);
    if (!s->gate)
        return qs_circuit_pauli_rotation(circuit, built[s->angles[0]], s->paulis.text, modifiers,
                                         err);

    const textbook_gate *gate = textbook_find(s->gate);
    const unsigned n_wires = textbook_n_wires(gate);
    qs_angle angles[COUNT(s->angles)];
    for (unsigned i = 0; i < gate->n_angles; i++)
        angles[i] = built[s->angles[i]];
    return qs_circuit_gate(circuit, s->gate, gate->n_angles ? angles : NULL, gate->n_angles,
                           n_wires ? s->wires : NULL, n_wires, modifiers, err);
}

static qs_status build_sum(qs_circuit *circuit, const model *m, size_t output, qs_error *err) {
    qs_term *terms = allocate(m->n_terms, sizeof *terms);
    size_t count = 0;
    for (const term *t = m->terms; t < m->terms + m->n_terms; t++)
        if (t->output == output)
            terms[count++] = (qs_term){.paulis = t->paulis.text, .coefficient = t->coefficient};
    const qs_status status = count == 1 && terms[0].coefficient == 1
                                 ? qs_circuit_expval(circuit, terms[0].paulis, err)
                                 : qs_circuit_expval_sum(circuit, terms, count, err);
    free(terms);
    return status;
}

static qs_status build_reading(qs_circuit *circuit, const model *m, const reading *r,
                               qs_error *err) {
    if (r->kind == PROBABILITIES)
        return qs_circuit_probs(circuit, r->wires.at, r->wires.count, err);
    if (r->kind == DENSITY_MATRIX)
        return qs_circuit_density_matrix(circuit, r->wires.at, r->wires.count, err);
    return r->kind == STATE ? qs_circuit_state(circuit, err)
                            : build_sum(circuit, m, r->column, err);
}

qs_circuit *model_circuit(const model *m) {
    qs_error err = {""};
    qs_circuit *circuit = NULL;
    qs_angle *built = allocate(m->n_nodes, sizeof *built);
    qs_status status = qs_circuit_create(m->n_wires, &circuit, &err);
    for (size_t i = 0; i < m->n_nodes && status == QS_OK; i++)
        status = build_node(circuit, &m->nodes[i], built, &built[i], &err);
    for (size_t i = 0; i < m->n_steps && status == QS_OK; i++)
        status = build_step(circuit, &m->steps[i], built, &err);
    for (size_t i = 0; i < m->n_readings && status == QS_OK; i++)
        status = build_reading(circuit, m, &m->readings[i], &err);
    free(built);
    expect(status == QS_OK, "%s is refused with status %d: %s", m->name, status, err.message);
    assert_int_equal(qs_circuit_n_outputs(circuit), m->n_outputs);
    return circuit;
}
