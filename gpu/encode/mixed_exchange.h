/* Chooses the cells of local memory for the exchange with which a stage of a mixed program begins.
 *
 * A position numbers the coefficients in one set of a work-group's registers. Its low digits are
 * those of the tile (qs_mixed_rows), and the others give the team. */
#ifndef QS_GPU_ENCODE_MIXED_EXCHANGE_H
#define QS_GPU_ENCODE_MIXED_EXCHANGE_H

#include "base/gf2.h"
#include "gpu/driver.h"
#include "gpu/mixed_records.h"

/* Register k of work-item i has the position qs_combine(of_bit, k << group_bits | i). */
typedef struct qs_mixed_layout {
    unsigned group_bits;
    uint32_t of_bit[QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_REGISTER_BITS];
} qs_mixed_layout;

/* The layout whose registers have these two digits. A work-item's number spells the others. */
qs_mixed_layout qs_gpu_mixed_layout(unsigned group_bits, unsigned first, unsigned second);

/* Sets a stage's cells, so that each register reads the position that it has in `after`. A cell has
 * `size` bytes. The cells that a warp reads or writes at once then lie in different banks, and a
 * warp keeps to the same cells in every exchange if it has whole teams. */
void qs_gpu_place_mixed_exchange(const qs_mixed_layout *before, const qs_mixed_layout *after,
                                 size_t size, qs_mixed_stage *stage);

#endif
