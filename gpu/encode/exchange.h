/* Where amplitudes meet in local memory when a team changes its layout. */
#ifndef QS_GPU_ENCODE_EXCHANGE_H
#define QS_GPU_ENCODE_EXCHANGE_H

#include "gpu/encode/schedule.h"
#include "gpu/records.h"

/* The bits of a register's number, of a member's in its team, and of an item's in its group. */
typedef struct qs_gpu_shape {
    unsigned register_bits, team_bits, group_bits;
} qs_gpu_shape;

/* Renumbers a position, or a mask over positions, with the slot bits above the item's. */
static inline uint32_t qs_gpu_cell(qs_gpu_shape shape, uint32_t position) {
    return (position & ((1U << shape.register_bits) - 1)) << shape.group_bits |
           position >> shape.register_bits;
}

/* Neither the writes nor the reads have a bank conflict. An item's bits above both its team's and
 * the lowest four are the same in every address that it uses. */
qs_exchange qs_gpu_exchange(qs_gpu_shape shape, const qs_layout *from, const qs_layout *to);

#endif
