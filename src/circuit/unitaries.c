/* Appending a gate that is given as a matrix. */
#include "circuit/matrix_calls.h"

#include <math.h>

/* The distance from `expected` of the inner product of two rows with `size` entries. */
static double product_error(const double *a, const double *b, size_t size, double expected) {
    double re = -expected, im = 0;
    for (size_t k = 0; k < 2 * size; k += 2) {
        re += a[k] * b[k] + a[k + 1] * b[k + 1];
        im += a[k + 1] * b[k] - a[k] * b[k + 1];
    }
    return hypot(re, im);
}

static qs_status check_unitary(const double *matrix, size_t count, size_t size, qs_error *err) {
    (void)count;
    for (size_t a = 0; a < size; a++) {
        for (size_t b = 0; b <= a; b++) {
            const double error =
                product_error(matrix + 2 * a * size, matrix + 2 * b * size, size, a == b);
            if (!(error <= QS_MATRIX_TOLERANCE))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrix is not unitary: the inner product of rows %zu and %zu "
                               "is off by %g, and must be within %g of %d",
                               b, a, error, QS_MATRIX_TOLERANCE, a == b);
        }
    }
    return QS_OK;
}

static const qs_matrix_family unitaries = {qs_unitaries, check_unitary, false};

qs_status qs_circuit_unitary(qs_circuit *circuit, const double *matrix, const unsigned *wires,
                             size_t n_wires, const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(matrix);
    return qs_circuit_add_matrices(circuit, &unitaries,
                                   (qs_given_matrices){.constants = matrix, .count = 1}, wires,
                                   n_wires, modifiers, err);
}

qs_status qs_circuit_unitary_angles(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                    const unsigned *wires, size_t n_wires,
                                    const qs_modifiers *modifiers, qs_error *err) {
    QS_REQUIRE(circuit);
    QS_REQUIRE(real);
    return qs_circuit_add_matrices(circuit, &unitaries, (qs_given_matrices){NULL, real, imag, 1},
                                   wires, n_wires, modifiers, err);
}
