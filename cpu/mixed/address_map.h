/* Where the coefficients of a mixed state lie in the CPU's memory.
 *
 * A state is an array of reals, its cells, and a vector is 2^lane_bits consecutive cells. The
 * coefficient of an index is in cell qs_combine(map.bits, index). The map is linear over GF(2), as
 * CNOT and CZ are on the indices, so a permutation op changes the map and moves no data.
 *
 * In a narrow plan each lane holds another row, so no mask of the map has a lane bit, and the
 * number of the row's lane is added to the cell. In a wide plan the lanes hold one row. Each lane
 * bit is then the mask of one bit of a wire, which is said to be parked, and is in no other mask.
 * With an odd number of lane bits, the last parked wire has only its lower bit in the lanes. */
#ifndef QS_CPU_MIXED_ADDRESS_MAP_H
#define QS_CPU_MIXED_ADDRESS_MAP_H

#include "compile/mixed/mixed.h"

typedef struct qs_address_map {
    uint32_t bits[2 * QS_MAX_MIXED_WIRES];
} qs_address_map;

/* How a plan lays states into the vectors of one SIMD body. */
typedef struct qs_state_shape {
    unsigned n_wires, lane_bits;
    unsigned cell_bytes;
    bool wide;
    unsigned tile_wires; /* the wires of a tile; n_wires if the state is not tiled */
} qs_state_shape;

static inline unsigned qs_parked_wires(qs_state_shape shape) {
    return shape.wide ? (shape.lane_bits + 1) / 2 : 0;
}

/* The low bits of a cell's number that tell rows apart. */
static inline unsigned qs_row_bits(qs_state_shape shape) {
    return shape.wide ? 0 : shape.lane_bits;
}

/* The vectors that hold the coefficients of this many wires, which include the parked ones. */
static inline size_t qs_vectors_of_wires(qs_state_shape shape, unsigned wires) {
    return (size_t)1 << (2 * wires + qs_row_bits(shape) - shape.lane_bits);
}

#endif
