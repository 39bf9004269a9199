/* Appends a gate call that is given by matrices: a unitary, a Kraus channel or a mixed start. */
#ifndef QS_CIRCUIT_MATRIX_CALLS_H
#define QS_CIRCUIT_MATRIX_CALLS_H

#include "circuit/circuit.h"

typedef struct qs_matrix_family {
    const qs_gate *gates; /* one for each number of wires, from 1 */
    /* Checks `count` constant matrices of `size` rows, whose entries are finite. */
    qs_status (*check)(const double *matrices, size_t count, size_t size, qs_error *err);
    bool is_start;
} qs_matrix_family;

/* The caller's matrices, either as `constants` or as angles. `imag` may be NULL. */
typedef struct qs_given_matrices {
    const double *constants;
    const qs_angle *real, *imag;
    size_t count;
} qs_given_matrices;

/* Constants may be this far from their rule, which is enough for a matrix made in float32. */
#define QS_MATRIX_TOLERANCE 1e-5

/* A message begins with the name of the family's gates. */
qs_status qs_circuit_add_matrices(qs_circuit *circuit, const qs_matrix_family *family,
                                  qs_given_matrices given, const unsigned *wires, size_t n_wires,
                                  const qs_modifiers *modifiers, qs_error *err);

#endif
