/* Appending the channels that are given as matrices: Kraus channels, and mixed starts. */
#include "circuit/channels.h"
#include "circuit/matrix_calls.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

static double complex entry_at(const double *matrices, size_t entry) {
    return matrices[2 * entry] + I * matrices[2 * entry + 1];
}

/* One above the other, the matrices must have orthonormal columns. */
static qs_status check_trace_kept(const double *matrices, size_t count, size_t size,
                                  qs_error *err) {
    for (size_t a = 0; a < size; a++) {
        double complex products[1 << QS_MAX_UNITARY_WIRES];
        for (size_t b = 0; b <= a; b++)
            products[b] = a == b ? -1 : 0;
        for (size_t first = 0; first < count * size * size; first += size)
            for (size_t b = 0; b <= a; b++)
                products[b] += conj(entry_at(matrices, first + a)) * entry_at(matrices, first + b);
        for (size_t b = 0; b <= a; b++)
            if (!(cabs(products[b]) <= QS_MATRIX_TOLERANCE))
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrices do not keep the trace: row %zu, column %zu of the sum "
                               "of adjoint(K) K is off by %g, and must be within %g of %d",
                               a, b, cabs(products[b]), QS_MATRIX_TOLERANCE, a == b);
    }
    return QS_OK;
}

/* Cholesky's factorisation of the matrix, with the tolerance added to its diagonal, succeeds just
 * if no eigenvalue is below minus the tolerance. */
static bool has_cholesky_factor(const double *matrix, size_t size, double complex *lower) {
    for (size_t r = 0; r < size; r++) {
        for (size_t c = 0; c <= r; c++) {
            double complex rest = entry_at(matrix, r * size + c);
            for (size_t k = 0; k < c; k++)
                rest -= lower[r * size + k] * conj(lower[c * size + k]);
            if (c == r && !(creal(rest) + QS_MATRIX_TOLERANCE > 0))
                return false;
            lower[r * size + c] = c == r ? sqrt(creal(rest) + QS_MATRIX_TOLERANCE)
                                         : rest / creal(lower[c * size + c]);
        }
    }
    return true;
}

static qs_status check_density(const double *matrix, size_t count, size_t size, qs_error *err) {
    (void)count;
    double trace = 0;
    for (size_t r = 0; r < size; r++) {
        trace += creal(entry_at(matrix, r * size + r));
        for (size_t c = 0; c <= r; c++)
            if (cabs(entry_at(matrix, r * size + c) - conj(entry_at(matrix, c * size + r))) >
                QS_MATRIX_TOLERANCE)
                return qs_fail(err, QS_ERR_ARGUMENT,
                               "the matrix is not Hermitian: row %zu, column %zu must be the "
                               "conjugate of row %zu, column %zu, to within %g",
                               r, c, c, r, QS_MATRIX_TOLERANCE);
    }
    if (!(fabs(trace - 1) <= QS_MATRIX_TOLERANCE))
        return qs_fail(err, QS_ERR_ARGUMENT, "the trace is %.9g; it must be within %g of 1", trace,
                       QS_MATRIX_TOLERANCE);
    double complex *lower = calloc(size * size + 1, sizeof *lower);
    if (!lower)
        return qs_fail_memory(err, "a matrix");
    const bool is_positive = has_cholesky_factor(matrix, size, lower);
    free(lower);
    if (!is_positive)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the matrix has an eigenvalue below %g; it must have none that is negative",
                       -QS_MATRIX_TOLERANCE);
    return QS_OK;
}

static qs_status add_channel(qs_circuit *circuit, const qs_matrix_family *family,
                             qs_given_matrices given, const unsigned *wires, size_t n_wires,
                             qs_error *err) {
    QS_TRY(qs_about(family->gates->name, qs_circuit_allow_channel(circuit, err), err));
    if (given.count == 0)
        return qs_fail(err, QS_ERR_ARGUMENT, "kraus: 0 matrices were given; it needs at least 1");
    return qs_circuit_add_matrices(circuit, family, given, wires, n_wires, NULL, err);
}

static const qs_matrix_family kraus = {qs_kraus_gates, check_trace_kept, false};

qs_status qs_circuit_kraus(qs_circuit *circuit, const double *matrices, size_t count,
                           const unsigned *wires, size_t n_wires, qs_error *err) {
    QS_REQUIRE(circuit);
    if (count)
        QS_REQUIRE(matrices);
    return add_channel(circuit, &kraus, (qs_given_matrices){.constants = matrices, .count = count},
                       wires, n_wires, err);
}

qs_status qs_circuit_kraus_angles(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                  size_t count, const unsigned *wires, size_t n_wires,
                                  qs_error *err) {
    QS_REQUIRE(circuit);
    if (count)
        QS_REQUIRE(real);
    return add_channel(circuit, &kraus, (qs_given_matrices){NULL, real, imag, count}, wires,
                       n_wires, err);
}

qs_status qs_circuit_mixed_state(qs_circuit *circuit, const qs_angle *real, const qs_angle *imag,
                                 const unsigned *wires, size_t n_wires, qs_error *err) {
    static const qs_matrix_family starts = {qs_mixed_states, check_density, true};
    QS_REQUIRE(circuit);
    QS_REQUIRE(real);
    return add_channel(circuit, &starts, (qs_given_matrices){NULL, real, imag, 1}, wires, n_wires,
                       err);
}
