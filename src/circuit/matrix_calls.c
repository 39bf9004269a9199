#include "circuit/matrix_calls.h"

#include "base/integers.h"

#include <math.h>
#include <stdlib.h>

/* A gate call that is being built, with the set of its wires. */
typedef struct matrix_call {
    const qs_matrix_family *family;
    const qs_modifiers *modifiers;
    qs_gate_call call;
    uint32_t used;
    size_t size;      /* a matrix's number of rows */
    size_t n_entries; /* of all the matrices */
} matrix_call;

static qs_status begin_call(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                            size_t count, matrix_call *out, qs_error *err) {
    if (n_wires > QS_MAX_UNITARY_WIRES)
        return qs_fail(err, QS_ERR_LIMIT, "a matrix on %zu wires was given; the most is %d",
                       n_wires, QS_MAX_UNITARY_WIRES);
    qs_wire_list list;
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, &list, &out->used, err));
    if (out->family->is_start)
        QS_TRY(qs_circuit_check_unused(circuit, out->used, err));
    out->call.gate = &out->family->gates[n_wires - 1];
    for (size_t i = 0; i < n_wires; i++)
        out->call.targets[i] = list.at[i];
    out->size = (size_t)1 << n_wires;
    out->n_entries = qs_min(count, QS_MAX_ITEMS) * out->size * out->size;
    out->call.count = (uint32_t)count;
    return qs_circuit_check_room(circuit->n_gates, out->n_entries / 2, "gates", err);
}

static qs_status append_call(qs_circuit *circuit, matrix_call *m, qs_error *err) {
    return qs_circuit_append(circuit, &m->call, m->used, m->n_entries / 2, m->modifiers, err);
}

static qs_status append_constant(qs_circuit *circuit, matrix_call *m, const double *matrices,
                                 qs_error *err) {
    const size_t n_parts = 2 * m->n_entries;
    for (size_t i = 0; i < n_parts; i++)
        if (!isfinite(matrices[i]))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "row %zu, column %zu of %s matrix has %g; it must be finite",
                           i / 2 / m->size % m->size, i / 2 % m->size,
                           m->call.count > 1 ? "a" : "the", matrices[i]);
    QS_TRY(m->family->check(matrices, m->call.count, m->size, err));
    QS_TRY(qs_array_reserve(&circuit->entries, n_parts, err));
    m->call.matrix = circuit->entries.count;
    QS_TRY(append_call(circuit, m, err));
    return qs_array_append(&circuit->entries, matrices, n_parts, err);
}

static qs_status append_constant_angles(qs_circuit *circuit, matrix_call *m,
                                        qs_given_matrices given, qs_error *err) {
    double *matrices = calloc(m->n_entries, 2 * sizeof *matrices);
    if (!matrices)
        return qs_fail_memory(err, "a matrix");
    for (size_t i = 0; i < m->n_entries; i++) {
        matrices[2 * i] = circuit->nodes.items[given.real[i].node].value;
        matrices[2 * i + 1] = given.imag ? circuit->nodes.items[given.imag[i].node].value : 0;
    }
    const qs_status status = append_constant(circuit, m, matrices, err);
    free(matrices);
    return status;
}

/* Checks `count` angles, and adds what they depend on to the call's flags. */
static qs_status check_entries(const qs_circuit *circuit, const qs_angle *angles, size_t count,
                               qs_gate_call *call, qs_error *err) {
    for (size_t i = 0; i < count; i++) {
        QS_TRY(qs_circuit_check_angle(circuit, angles[i], err));
        call->matrix_depends |= circuit->nodes.items[angles[i].node].depends;
    }
    return QS_OK;
}

static qs_status append_angles(qs_circuit *circuit, matrix_call *m, qs_given_matrices given,
                               qs_error *err) {
    QS_TRY(check_entries(circuit, given.real, m->n_entries, &m->call, err));
    QS_TRY(check_entries(circuit, given.imag, given.imag ? m->n_entries : 0, &m->call, err));
    if (!m->call.matrix_depends)
        return append_constant_angles(circuit, m, given, err);
    QS_TRY(qs_array_reserve(&circuit->entry_nodes, m->n_entries, err));
    m->call.matrix = circuit->entry_nodes.count;
    QS_TRY(append_call(circuit, m, err));
    for (size_t i = 0; i < m->n_entries; i++)
        circuit->entry_nodes.items[circuit->entry_nodes.count++] =
            (qs_complex_nodes){given.real[i].node, given.imag ? given.imag[i].node : QS_NO_NODE};
    return QS_OK;
}

qs_status qs_circuit_add_matrices(qs_circuit *circuit, const qs_matrix_family *family,
                                  qs_given_matrices given, const unsigned *wires, size_t n_wires,
                                  const qs_modifiers *modifiers, qs_error *err) {
    matrix_call m = {.family = family, .modifiers = modifiers};
    qs_status status = begin_call(circuit, wires, n_wires, given.count, &m, err);
    if (status == QS_OK)
        status = given.constants ? append_constant(circuit, &m, given.constants, err)
                                 : append_angles(circuit, &m, given, err);
    return qs_about(family->gates->name, status, err);
}
