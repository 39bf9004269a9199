/* Orders the ops of a pass for a device that can pair amplitudes along only a few directions at a
 * time. */
#ifndef QS_GPU_ENCODE_SCHEDULE_H
#define QS_GPU_ENCODE_SCHEDULE_H

#include "compile/tile.h"

/* A way to number a state's amplitudes. Position k holds the index that combines `pair` by the bits
 * of k, and bit b of the position of index i is dot(side[b], i). The lowest bits of a position are
 * its slots: a rotation can act where its pair and side are those of a slot. */
typedef struct qs_layout {
    uint32_t x_mask[QS_NARROW_BITS], z_mask[QS_NARROW_BITS];
} qs_layout;

/* The layout in which positions are indices. */
qs_layout qs_layout_plain(void);

/* The bits of a position whose parity is dot(mask, its index). */
uint32_t qs_layout_mask(const qs_layout *layout, uint32_t mask);

uint32_t qs_layout_position(const qs_layout *layout, uint32_t index);

typedef struct qs_placed_op {
    uint32_t op, slot; /* a phase has no use for its slot */
} qs_placed_op;

/* Ops that run in one layout: those of the schedule before `end`, after the stage before. */
typedef struct qs_stage {
    qs_layout layout;
    size_t end;
} qs_stage;

typedef struct qs_schedule {
    QS_ARRAY(qs_placed_op) ops;
    QS_ARRAY(qs_stage) stages;
} qs_schedule;

/* Replaces what a schedule holds; the caller frees it even after a failure. The first stage is in
 * the layout `first`, and may be empty. The ops act on at most QS_NARROW_BITS. */
qs_status qs_schedule_ops(qs_op_list list, unsigned n_slots, const qs_layout *first,
                          qs_schedule *schedule, qs_error *err);

void qs_schedule_free(qs_schedule *schedule);

#endif
