/* Factors a small unitary into Givens rotations, each of which mixes two basis states. */
#ifndef QS_CIRCUIT_GIVENS_H
#define QS_CIRCUIT_GIVENS_H

#include "qshard.h"

/* The widest matrix that is factored. It is also the widest that OpenQASM texts can have. */
enum { QS_MAX_GIVENS_WIRES = 4, QS_MAX_GIVENS_SIZE = 1 << QS_MAX_GIVENS_WIRES };

/* RZ, RY and RZ by these angles, in that order, on bit `bit` of the matrix's index. They act where
 * the other bits are those of `state`. */
typedef struct qs_givens {
    unsigned bit, state;
    double angles[3];
} qs_givens;

/* The rotations act in order, and then basis state `last_state` is multiplied by exp(i phase). */
typedef struct qs_givens_product {
    qs_givens rotations[QS_MAX_GIVENS_SIZE * (QS_MAX_GIVENS_SIZE - 1) / 2];
    size_t count;
    unsigned last_state;
    double phase;
} qs_givens_product;

/* Factors a matrix, laid out as qs_circuit_unitary takes it, or its inverse. */
void qs_givens_factor(const double *matrix, unsigned n_bits, bool inverse, qs_givens_product *out);

#endif
