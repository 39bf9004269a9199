/* Pauli strings on up to 32 wires, in the symplectic form of two bit masks. */
#ifndef QS_CIRCUIT_PAULI_H
#define QS_CIRCUIT_PAULI_H

#include "qshard.h"

/* Bit q of `x` is set where wire q has X or Y, and of `z` where it has Z or Y. */
typedef struct qs_pauli {
    uint32_t x, z;
} qs_pauli;

#endif
