/* Complex tensors, and the change between Pauli coefficients and the entries of a density matrix.
 *
 * A wire's two bits hold either its digit or, in the matrix basis, its bit of the column and then
 * that of the row. A complex tensor has one more label, QS_PART, which is 1 for imaginary parts. */
#ifndef QS_COMPILE_MIXED_BASIS_H
#define QS_COMPILE_MIXED_BASIS_H

#include "compile/mixed/tensors.h"

enum { QS_PART = QS_FREE_LABEL - 1 };

/* A temporary complex tensor with the labels below `bits`. */
qs_view qs_complex_temporary(qs_tensors *self, unsigned bits);

/* Makes a complex matrix, whose parts are given as the circuit has them, into a real one of twice
 * the size. From the lowest, its labels are the part of the column, the part of the row,
 * `column_bits` of the column and `row_bits` of the row. */
qs_view qs_real_form(qs_tensors *self, const qs_formula *parts, unsigned row_bits,
                     unsigned column_bits);

typedef enum qs_matrix_form { QS_AS_GIVEN, QS_CONJUGATED, QS_ADJOINT } qs_matrix_form;

/* Adds M times `in` to `result`, where M is a square matrix in its real form. Bit b of its rows and
 * columns is labels[b] of both tensors. Either may be real: the result then gets the real part. */
void qs_multiply(qs_tensors *self, const qs_view *result, const qs_view *in, const qs_view *matrix,
                 const unsigned *labels, unsigned count, qs_matrix_form form);

/* Adds `in`, with a set of wires changed to the matrix basis or back, to `result`. Both have the
 * labels below `bits`. */
void qs_change_basis(qs_tensors *self, const qs_view *result, const qs_view *in, unsigned bits,
                     uint32_t wires, bool to_matrix);

#endif
