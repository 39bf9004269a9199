/* The wire map: an affine map over GF(2) between the values of the wires and the index of the
 * state. X, CNOT and SWAP permute basis states, so the compiler applies them to this map and moves
 * no data. Later Pauli strings are conjugated through it, as in a Pauli frame. */
#ifndef QS_COMPILE_WIRE_MAP_H
#define QS_COMPILE_WIRE_MAP_H

#include "base/gf2.h"
#include "circuit/pauli.h"

/* At index i, wire q has the value dot(z_mask[q], i), inverted if bit q of `flips` is set. Going
 * from index i to i ^ x_mask[q] changes that wire and no other. */
typedef struct qs_wire_map {
    uint32_t x_mask[QS_MAX_WIRES], z_mask[QS_MAX_WIRES], flips;
    /* A real program leaves its Zs out of the ops too: the circuit's amplitude at index i is theirs
     * times (-1)^dot(signs, i). The functions below take no account of that. */
    uint32_t signs;
} qs_wire_map;

static inline void qs_wire_map_flip(qs_wire_map *wires, unsigned wire) {
    wires->flips ^= 1U << wire;
}

static inline void qs_wire_map_cnot(qs_wire_map *wires, unsigned control, unsigned target) {
    wires->z_mask[target] ^= wires->z_mask[control];
    wires->x_mask[control] ^= wires->x_mask[target];
    wires->flips ^= (wires->flips >> control & 1) << target;
}

/* A Pauli string as it acts on indices: sign * X^x Z^z, times i if `imaginary`. Z^z acts first.
 * `imaginary` is true just when dot(x, z) is 1. */
typedef struct qs_placed_pauli {
    uint32_t x, z;
    bool imaginary;
    double sign;
} qs_placed_pauli;

static inline qs_placed_pauli qs_wire_map_place(const qs_wire_map *wires, qs_pauli pauli) {
    const unsigned n_y = qs_bit_count(pauli.x & pauli.z); /* each Y is i X Z */
    const bool negative = qs_dot(pauli.z, wires->flips) ^ (n_y >> 1 & 1);
    return (qs_placed_pauli){.x = qs_combine(wires->x_mask, pauli.x),
                             .z = qs_combine(wires->z_mask, pauli.z),
                             .imaginary = n_y & 1,
                             .sign = negative ? -1 : 1};
}

#endif
