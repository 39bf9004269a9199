/* Multiplies gates on a few wires into one matrix, and diagonalises that matrix. */
#ifndef QS_QASM_EVAL_DENSE_H
#define QS_QASM_EVAL_DENSE_H

#include "circuit/circuit.h"
#include "circuit/givens.h"

#include <complex.h>

enum { QS_DENSE_SIZE = 1 << QS_MAX_GIVENS_WIRES };

typedef struct qs_dense {
    unsigned size;
    double complex at[QS_DENSE_SIZE][QS_DENSE_SIZE]; /* row, column */
} qs_dense;

void qs_dense_identity(qs_dense *matrix, unsigned size);

/* Gives the product of the circuit's calls from `first` on. Their angles must be constants, and
 * their targets and Z strings must be in the set `wires`. The lowest wire is the lowest bit of an
 * index. Controls on wires outside the set are ignored. */
void qs_dense_product(const qs_circuit *circuit, size_t first, uint32_t wires, qs_dense *out);

/* Diagonalises a unitary in place, and gives its eigenvectors as the columns of `vectors`. Returns
 * false if the iteration does not converge. */
bool qs_dense_diagonalise(qs_dense *matrix, qs_dense *vectors);

#endif
