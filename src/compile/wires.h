/* Where the wires are in the state's indices. X, CNOT and SWAP change this map and move no data. */
#ifndef QS_COMPILE_WIRES_H
#define QS_COMPILE_WIRES_H

#include "base/gf2.h"
#include "circuit/pauli.h"

/* At index i, wire q reads dot(side[q], i), inverted if bit q of `flips` is set. Going to index
 * i ^ pair[q] changes that wire and no other. */
typedef struct qs_wires {
    uint32_t x_mask[QS_MAX_WIRES], z_mask[QS_MAX_WIRES], flips;
} qs_wires;

static inline void qs_wires_flip(qs_wires *wires, unsigned wire) {
    wires->flips ^= 1U << wire;
}

static inline void qs_wires_cnot(qs_wires *wires, unsigned control, unsigned target) {
    wires->z_mask[target] ^= wires->z_mask[control];
    wires->x_mask[control] ^= wires->x_mask[target];
    wires->flips ^= (wires->flips >> control & 1) << target;
}

/* A Pauli string as it acts on indices: sign * X^x Z^z, times the imaginary unit if `imaginary`.
 * Z^z acts first. It is imaginary just when dot(x, z) is 1. */
typedef struct qs_placed_pauli {
    uint32_t x, z;
    bool imaginary;
    double sign;
} qs_placed_pauli;

static inline qs_placed_pauli qs_wires_place(const qs_wires *wires, qs_pauli pauli) {
    const unsigned n_y = qs_bit_count(pauli.x & pauli.z); /* each Y is i X Z */
    const bool negative = qs_dot(pauli.z, wires->flips) ^ (n_y >> 1 & 1);
    return (qs_placed_pauli){.x = qs_combine(wires->x_mask, pauli.x),
                             .z = qs_combine(wires->z_mask, pauli.z),
                             .imaginary = n_y & 1,
                             .sign = negative ? -1 : 1};
}

#endif
