/* Appending a gate that is given as a matrix. */
#include "circuit/circuit.h"

#include <math.h>
#include <stdlib.h>

static const double TOLERANCE = 1e-5; /* wide enough for a matrix that was made in float32 */

/* The distance from `expected` of the inner product of two rows with `size` entries. */
static double product_error(const double *a, const double *b, size_t size, double expected) {
    double re = -expected, im = 0;
    for (size_t k = 0; k < 2 * size; k += 2) {
        re += a[k] * b[k] + a[k + 1] * b[k + 1];
        im += a[k + 1] * b[k] - a[k] * b[k + 1];
    }
    return hypot(re, im);
}

static qs_status check_unitary(const double *matrix, size_t size, qs_error *err) {
    for (size_t i = 0; i < 2 * size * size; i++)
        if (!isfinite(matrix[i]))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "row %zu, column %zu of the matrix has %g; it must be finite",
                           i / 2 / size, i / 2 % size, matrix[i]);
    for (size_t a = 0; a < size; a++) {
        for (size_t b = 0; b <= a; b++) {
            const double error =
                product_error(matrix + 2 * a * size, matrix + 2 * b * size, size, a == b);
            if (!(error <= TOLERANCE))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrix is not unitary: the inner product of rows %zu and %zu "
                               "is off by %g, and must be within %g of %d",
                               b, a, error, TOLERANCE, a == b);
        }
    }
    return QS_OK;
}

/* A gate call that is being built, with the set of its wires. */
typedef struct matrix_call {
    qs_gate_call call;
    uint32_t used;
    size_t size; /* the matrix's number of rows */
} matrix_call;

static qs_status begin_call(qs_circuit *circuit, const unsigned *wires, size_t n_wires,
                            matrix_call *out, qs_error *err) {
    if (n_wires > QS_MAX_UNITARY_WIRES)
        return qs_fail(err, QS_ERR_LIMIT, "a matrix on %zu wires was given; the most is %d",
                       n_wires, QS_MAX_UNITARY_WIRES);
    qs_wire_list list;
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, &list, &out->used, err));
    out->call.gate = &qs_unitaries[n_wires - 1];
    for (size_t i = 0; i < n_wires; i++)
        out->call.targets[i] = list.at[i];
    out->size = (size_t)1 << n_wires;
    return QS_OK;
}

static qs_status append_call(qs_circuit *circuit, matrix_call *m, const qs_modifiers *modifiers,
                             qs_error *err) {
    return qs_circuit_append(circuit, &m->call, m->used, m->size * m->size / 2, modifiers, err);
}

static qs_status append_constant(qs_circuit *circuit, matrix_call *m, const double *matrix,
                                 const qs_modifiers *modifiers, qs_error *err) {
    const size_t n_parts = 2 * m->size * m->size;
    QS_TRY(check_unitary(matrix, m->size, err));
    QS_TRY(qs_array_reserve(&circuit->entries, n_parts, err));
    m->call.matrix = circuit->entries.count;
    QS_TRY(append_call(circuit, m, modifiers, err));
    return qs_array_append(&circuit->entries, matrix, n_parts, err);
}

static qs_status add_unitary(qs_circuit *circuit, const double *matrix, const unsigned *wires,
                             size_t n_wires, const qs_modifiers *modifiers, qs_error *err) {
    matrix_call m = {0};
    QS_TRY(begin_call(circuit, wires, n_wires, &m, err));
    return append_constant(circuit, &m, matrix, modifiers, err);
}

qs_status qs_circuit_unitary(qs_circuit *circuit, const double *matrix, const unsigned *wires,
                             size_t n_wires, const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(matrix);
    return qs_about("unitary", add_unitary(circuit, matrix, wires, n_wires, modifiers, err), err);
}

static qs_status append_constant_angles(qs_circuit *circuit, matrix_call *m, const qs_angle *real,
                                        const qs_angle *imag, const qs_modifiers *modifiers,
                                        qs_error *err) {
    double *matrix = calloc(m->size, m->size * 2 * sizeof *matrix);
    if (!matrix)
        return qs_fail_memory(err, "a matrix");
    for (size_t i = 0; i < m->size * m->size; i++) {
        matrix[2 * i] = circuit->nodes.items[real[i].node].value;
        matrix[2 * i + 1] = imag ? circuit->nodes.items[imag[i].node].value : 0;
    }
    const qs_status status = append_constant(circuit, m, matrix, modifiers, err);
    free(matrix);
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

static qs_status add_unitary_angles(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                    const unsigned *wires, size_t n_wires,
                                    const qs_modifiers *modifiers, qs_error *err) {
    matrix_call m = {0};
    QS_TRY(begin_call(circuit, wires, n_wires, &m, err));
    const size_t count = m.size * m.size;
    QS_TRY(check_entries(circuit, real, count, &m.call, err));
    QS_TRY(check_entries(circuit, imag, imag ? count : 0, &m.call, err));
    if (!m.call.matrix_depends)
        return append_constant_angles(circuit, &m, real, imag, modifiers, err);
    QS_TRY(qs_array_reserve(&circuit->entry_nodes, count, err));
    m.call.matrix = circuit->entry_nodes.count;
    QS_TRY(append_call(circuit, &m, modifiers, err));
    for (size_t i = 0; i < count; i++)
        circuit->entry_nodes.items[circuit->entry_nodes.count++] =
            (qs_complex_nodes){real[i].node, imag ? imag[i].node : QS_NO_NODE};
    return QS_OK;
}

qs_status qs_circuit_unitary_angles(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                    const unsigned *wires, size_t n_wires,
                                    const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(real);
    return qs_about("unitary",
                    add_unitary_angles(circuit, real, imag, wires, n_wires, modifiers, err), err);
}
