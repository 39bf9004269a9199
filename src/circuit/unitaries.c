/* Appending a gate that is given as a matrix. */
#include "circuit/circuit.h"

#include <complex.h>
#include <math.h>

static const double TOLERANCE = 1e-5; /* wide enough for a matrix that was made in float32 */

static double complex entry(const double *matrix, size_t index) {
    return matrix[2 * index] + I * matrix[2 * index + 1];
}

static qs_status check_unitary(const double *matrix, size_t size, qs_error *err) {
    for (size_t i = 0; i < 2 * size * size; i++)
        if (!isfinite(matrix[i]))
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "row %zu, column %zu of the matrix has %g; it must be finite",
                           i / 2 / size, i / 2 % size, matrix[i]);
    for (size_t a = 0; a < size; a++) {
        for (size_t b = 0; b <= a; b++) {
            double complex product = 0;
            for (size_t k = 0; k < size; k++)
                product += entry(matrix, a * size + k) * conj(entry(matrix, b * size + k));
            const double error = cabs(product - (a == b));
            if (!(error <= TOLERANCE))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrix is not unitary: the inner product of rows %zu and %zu "
                               "is off by %g, and must be within %g of %d",
                               b, a, error, TOLERANCE, a == b);
        }
    }
    return QS_OK;
}

static qs_status add_unitary(qs_circuit *circuit, const double *matrix, const unsigned *wires,
                             size_t n_wires, const qs_modifiers *modifiers, qs_error *err) {
    if (n_wires > QS_MAX_UNITARY_WIRES)
        return qs_fail(err, QS_ERR_LIMIT, "a matrix on %zu wires was given; the most is %d",
                       n_wires, QS_MAX_UNITARY_WIRES);
    qs_wire_list list;
    uint32_t used = 0;
    QS_TRY(qs_circuit_list_wires(circuit, wires, n_wires, &list, &used, err));
    const size_t size = (size_t)1 << n_wires, n_entries = 2 * size * size;
    QS_TRY(check_unitary(matrix, size, err));

    qs_gate_call call = {.gate = &qs_unitaries[n_wires - 1], .matrix = circuit->entries.count};
    for (size_t i = 0; i < n_wires; i++)
        call.targets[i] = list.at[i];
    QS_TRY(qs_array_reserve(&circuit->entries, n_entries, err));
    QS_TRY(qs_circuit_append(circuit, &call, used, size * size / 2, modifiers, err));
    return qs_array_append(&circuit->entries, matrix, n_entries, err);
}

qs_status qs_circuit_unitary(qs_circuit *circuit, const double *matrix, const unsigned *wires,
                             size_t n_wires, const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(matrix);
    return qs_about("unitary", add_unitary(circuit, matrix, wires, n_wires, modifiers, err), err);
}
