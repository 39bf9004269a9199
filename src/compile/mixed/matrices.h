/* Constant transfer matrices on one or two wires, on the host. */
#ifndef QS_COMPILE_MIXED_MATRICES_H
#define QS_COMPILE_MIXED_MATRICES_H

#include "compile/mixed/mixed.h"

#include <complex.h>

/* Entry (r, c) is at[r * size + c], and `size` is 4 or 16. */
typedef struct qs_square {
    unsigned size;
    double at[QS_TWO_WIRE_ENTRIES];
} qs_square;

/* Entry (row, column) of the Pauli matrix of a digit. */
double complex qs_pauli_entry(unsigned digit, unsigned row, unsigned column);

/* The transfer matrix of `count` Kraus matrices on one or two wires, which are laid out as the
 * circuit has them. Bit w of their rows and columns belongs to digit w of its own. */
qs_square qs_square_of_kraus(const double *matrices, size_t count, unsigned n_wires);

/* The same matrix for the two wires in the other order. */
qs_square qs_square_exchanged(const qs_square *m);

qs_square qs_square_product(const qs_square *later, const qs_square *earlier);

/* Inverts a matrix, and returns a bound on the factor by which the inverse lengthens a vector. That
 * is infinite if there is no inverse. */
double qs_square_invert(const qs_square *m, qs_square *inverse);

#endif
