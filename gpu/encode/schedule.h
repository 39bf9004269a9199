/* Divides the ops of a pass into stages. A work-item can mix only the amplitudes in its own
 * registers, so each stage has a layout in which all its rotations and dense ops act on register
 * bits. */
#ifndef QS_GPU_ENCODE_SCHEDULE_H
#define QS_GPU_ENCODE_SCHEDULE_H

#include "compile/tile.h"

/* A layout is an invertible linear map over GF(2) between positions and the indices of a tile:
 *
 *     index              = qs_combine(x_mask, position)
 *     bit b of position  = qs_dot(z_mask[b], index)
 *
 * The lowest bits of a position are the register bits. A rotation can run on register bit b if its
 * X mask and Z mask are x_mask[b] and z_mask[b]. */
typedef struct qs_layout {
    uint32_t x_mask[QS_NARROW_BITS], z_mask[QS_NARROW_BITS];
} qs_layout;

/* The layout in which positions are indices. */
qs_layout qs_layout_plain(void);

/* Returns the mask m for which qs_dot(m, position) is qs_dot(mask, index). */
uint32_t qs_layout_mask(const qs_layout *layout, uint32_t mask);

/* Returns the position that holds an index. The map is linear, so it also converts X masks. */
uint32_t qs_layout_position(const qs_layout *layout, uint32_t index);

typedef struct qs_placed_op {
    uint32_t op;
    /* A phase ignores its register bit. A dense op has its first target there, and its second in
     * `second_bit`, which is any other register bit if it has only one. */
    uint32_t register_bit, second_bit;
} qs_placed_op;

/* A stage has the schedule's ops from the `end` of the stage before it up to its own `end`. */
typedef struct qs_stage {
    qs_layout layout;
    size_t end;
    unsigned n_taken; /* the ops need only the lowest so many register bits as they are */
} qs_stage;

typedef struct qs_schedule {
    QS_ARRAY(qs_placed_op) ops;
    QS_ARRAY(qs_stage) stages;
    /* Set by the caller. If true, a phase waits for all earlier ops, even those that it commutes
     * with. A layer of phases then stays together, and so do the layers of rotations around it. */
    bool delays_phases;
} qs_schedule;

/* Replaces the contents of `schedule`, which the caller frees even after a failure. Unless `first`
 * is NULL, the first stage has that layout, and may be empty. The ops act on at most QS_NARROW_BITS
 * bits, and have at most two targets. */
qs_status qs_schedule_ops(qs_op_list list, unsigned register_bits, const qs_layout *first,
                          qs_schedule *schedule, qs_error *err);

/* The first stage that qs_schedule_ops gives where `first` is NULL, without its `end`. */
qs_stage qs_first_stage(qs_op_list list, unsigned register_bits);

/* Changes a stage's layout so that the lowest bits of a member's number stand for the basis of
 * `low`. Returns false, and changes nothing, if the stage's ops mix indices that differ by a vector
 * of `low`. Afterwards the Z mask of an op may differ from its register bit's in the member's bits,
 * which only the kernels for wide circuits allow. */
bool qs_stage_fit_members(qs_stage *stage, unsigned register_bits, unsigned team_bits,
                          const qs_span *low);

void qs_schedule_free(qs_schedule *schedule);

#endif
