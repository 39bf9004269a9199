/* Chooses the cells of the exchange buffer through which a team changes its layout. */
#ifndef QS_GPU_ENCODE_EXCHANGE_H
#define QS_GPU_ENCODE_EXCHANGE_H

#include "gpu/bytecode.h"
#include "gpu/encode/schedule.h"

/* A work-item has 2^register_bits amplitudes, a team 2^team_bits members, and a work-group
 * 2^group_bits work-items. */
typedef struct qs_gpu_shape {
    unsigned register_bits, team_bits, group_bits;
    bool real; /* whether an amplitude has no imaginary part, which halves the cells */
} qs_gpu_shape;

/* Turns member << register_bits | register into register << group_bits | member. The argument is a
 * position, or a mask of positions. */
static inline uint32_t qs_gpu_cell(qs_gpu_shape shape, uint32_t position) {
    return (position & ((1U << shape.register_bits) - 1)) << shape.group_bits |
           position >> shape.register_bits;
}

/* The map in which register bit s changes the address by registers[s], and bit b of a work-item's
 * number changes it by items[b]. Both arrays have as many entries as the largest shape has bits. */
qs_cell_map qs_gpu_cell_map(const uint32_t *registers, const uint32_t *items);

/* Returns an exchange in which neither the writes nor the reads have a bank conflict. From bit
 * max(team_bits, 5) up, a cell's work-item bits are those of the work-item that uses the cell. So a
 * team that fits in a warp shares no cell with another warp. */
qs_exchange qs_gpu_exchange(qs_gpu_shape shape, const qs_layout *from, const qs_layout *to);

#endif
