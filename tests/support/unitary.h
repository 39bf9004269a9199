/* Seeded constant matrices. */
#ifndef TESTS_UNITARY_H
#define TESTS_UNITARY_H

#include "qshard.h"
#include "support/rng.h"

#include <complex.h>

/* The widest matrix that the library may factor into rotations. */
enum { UNITARY_WIRES = 4, UNITARY_SIZE = 1 << UNITARY_WIRES };

typedef enum unitary_kind { DENSE, DIAGONAL, PERMUTATION, N_UNITARY_KINDS } unitary_kind;

/* The first wire is the high bit of an index. A matrix on fewer wires has the top left corner. */
typedef struct unitary {
    unsigned n_wires;
    unitary_kind kind;
    double complex at[UNITARY_SIZE][UNITARY_SIZE];
} unitary;

unitary unitary_random(rng *r, unsigned n_wires, unitary_kind kind);

const char *unitary_kind_name(unitary_kind kind);

#endif
