/* Finds the eigenvalues and eigenvectors of a small unitary. */
#include "qasm/eval/dense.h"

#include <math.h>

static void rotate_columns(qs_dense *matrix, unsigned p, unsigned q, double c, double complex s) {
    for (unsigned i = 0; i < matrix->size; i++) {
        const double complex left = matrix->at[i][p], right = matrix->at[i][q];
        matrix->at[i][p] = c * left + conj(s) * right;
        matrix->at[i][q] = c * right - s * left;
    }
}

/* Applies the Jacobi rotation that zeroes entry (p, q) of the Hermitian part of turn * m. */
static void rotate(qs_dense *m, qs_dense *vectors, unsigned p, unsigned q, double complex turn) {
    const double complex off = (turn * m->at[p][q] + conj(turn * m->at[q][p])) / 2;
    const double gap = creal(turn * (m->at[p][p] - m->at[q][q]));
    if (cabs(off) < 1e-15)
        return;
    const double angle = copysign(atan2(2 * cabs(off), fabs(gap)) / 2, gap);
    const double c = cos(angle);
    const double complex s = sin(angle) * off / cabs(off);
    rotate_columns(vectors, p, q, c, s);
    rotate_columns(m, p, q, c, s);
    for (unsigned i = 0; i < m->size; i++) {
        const double complex upper = m->at[p][i], lower = m->at[q][i];
        m->at[p][i] = c * upper + s * lower;
        m->at[q][i] = c * lower - conj(s) * upper;
    }
}

static double largest_off_diagonal(const qs_dense *matrix) {
    double largest = 0;
    for (unsigned p = 0; p < matrix->size; p++)
        for (unsigned q = 0; q < matrix->size; q++)
            largest = p == q ? largest : fmax(largest, cabs(matrix->at[p][q]));
    return largest;
}

/* Uses the cyclic Jacobi method on the Hermitian part of exp(i turn) U. That part has the
 * eigenvectors of U, but two different eigenvalues of U may become equal in it. The next value of
 * `turn` then separates them. */
bool qs_dense_diagonalise(qs_dense *matrix, qs_dense *vectors) {
    enum { TURNS = 4, SWEEPS_PER_TURN = 12 };
    qs_dense_identity(vectors, matrix->size);
    for (unsigned turn = 1; turn <= TURNS; turn++)
        for (unsigned sweep = 0; sweep < SWEEPS_PER_TURN && largest_off_diagonal(matrix) > 1e-14;
             sweep++)
            for (unsigned q = 1; q < matrix->size; q++)
                for (unsigned p = 0; p < q; p++)
                    rotate(matrix, vectors, p, q, cexp(I * (double)turn));
    return largest_off_diagonal(matrix) < 1e-11;
}
