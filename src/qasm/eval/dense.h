/* A few gates on a few wires as one matrix, and its eigenvectors. */
#ifndef QS_QASM_EVAL_DENSE_H
#define QS_QASM_EVAL_DENSE_H

#include "circuit/circuit.h"

#include <complex.h>

enum { QS_DENSE_SIZE = 1 << QS_MAX_UNITARY_WIRES };

typedef struct qs_dense {
    unsigned size;
    double complex at[QS_DENSE_SIZE][QS_DENSE_SIZE]; /* row, column */
} qs_dense;

/* The product of the circuit's calls from `first` on, whose angles are constants and whose targets
 * are among `wires`. The lowest wire is the lowest bit of an index. Controls on others are ignored.
 */
void qs_dense_product(const qs_circuit *circuit, size_t first, uint32_t wires, qs_dense *out);

/* Makes a unitary diagonal, and gives its eigenvectors as columns. False if they do not settle. */
bool qs_dense_diagonalise(qs_dense *matrix, qs_dense *vectors);

#endif
