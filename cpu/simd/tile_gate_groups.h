/* Part of the SIMD body: applies a gate group to a tile, forward or backward. tile_layout.h gives
 * the layout.
 *
 * A walk gives a local index i for lane 0, and the lane bits of i need not be zero. Lane l works on
 * the index i ^ l, which a rotation pairs with i ^ l ^ x_mask.
 *
 * The walk keeps dot(z_mask, i) at 0, but with the lane and the tile's origin the parity may be 1.
 * Such a lane holds |1> where the arithmetic expects |0>. It therefore gets the quaternion of X U
 * X, which is (w, x, -y, -z), and its Y and Z overlaps are negated. Conditions may differ from
 * lane to lane too, and a lane that fails one gets the identity; see schedule/tile_conditions.h. */
#ifndef QS_CPU_SIMD_TILE_GATE_GROUPS_H
#define QS_CPU_SIMD_TILE_GATE_GROUPS_H

#include "cpu/simd/rotation_block.h"
#include "cpu/simd/tile_layout.h"
#include "cpu/simd/tile_single_op.h"

#if QS_PARTS == 2 /* a real program has no dense ops */
#include "cpu/simd/tile_dense.h"
#endif

QS_INLINE const qs_op *local_op(const tile *self, const qs_grouped_op *grouped) {
    return &self->task->tiling->ops.items[grouped->op];
}

QS_INLINE const qs_op *whole_op(const tile *self, const qs_grouped_op *grouped) {
    return &self->task->program->ops.items[self->task->tiling->whole_ops.items[grouped->op]];
}

/* Returns -1 in the lanes that hold |1> in place of |0>, and 1 in the others. */
QS_INLINE real z_mask_signs(const tile *self, const qs_grouped_op *grouped) {
    return signs_of(
        odd_lanes(self, local_op(self, grouped)->z_mask, whole_op(self, grouped)->z_mask, 0));
}

static qs_quaternion lane_quaternion(const tile *self, const qs_grouped_op *grouped,
                                     bool backward) {
    const qs_quaternion u = tile_quaternion(self, local_op(self, grouped));
    const real signs = z_mask_signs(self, grouped);
    const qs_quaternion conjugated = {u.w, u.x, signs * u.y, signs * u.z};
    return backward ? qs_inverse(conjugated) : conjugated;
}

static void keep_tile_overlaps(const tile *self, const qs_grouped_op *grouped, qs_overlaps lanes) {
    const qs_op *op = local_op(self, grouped);
    if (!op->trained)
        return;
    const real signs = z_mask_signs(self, grouped);
    double *overlaps = self->task->overlaps[op->per_row] + QS_AXES * (size_t)op->quaternion;
    overlaps[QS_AXIS_Y] += add_lanes(signs * lanes.y);
    if (REAL_STATE)
        return;
    overlaps[QS_AXIS_X] += add_lanes(lanes.x);
    overlaps[QS_AXIS_Z] += add_lanes(signs * lanes.z);
}

/* Bit c is the parity that the op's condition c asks of the local indices of this tile. */
static uint32_t wanted_parities(const tile *self, const qs_grouped_op *grouped) {
    const qs_op *op = whole_op(self, grouped);
    uint32_t parities = 0;
    for (uint32_t c = 0; c < op->n_conditions; c++) {
        const qs_condition condition =
            self->task->program->conditions.items[op->first_condition + c];
        parities |= (condition.value ^ qs_dot(condition.mask, self->origin)) << c;
    }
    return parities;
}

/* 1 if the index i fails a condition, and 0 if it meets it. */
QS_INLINE unsigned fails(const qs_tile_condition *condition, uint32_t wanted, uint32_t i) {
    return qs_dot(condition->mask, i) ^ qs_dot(condition->summands, wanted);
}

/* An op goes along its walk once for each set of active lanes, which is one turn. */
typedef struct lane_turns {
    const qs_tile_condition *conditions; /* those that have lane bits */
    uint32_t n_conditions, wanted;
    uint32_t shift; /* this is XORed into each index of the walk, in the present turn */
    uint32_t shifts[LANE_BITS + 1], n_shifts;
} lane_turns;

#define EACH_TURN(turns)                                                                           \
    for (uint32_t turn = 0; !(turn >> (turns).n_shifts);                                           \
         (turns).shift ^= (turns).shifts[qs_lowest_bit(++turn)])

/* Sets up the first turn, or returns false if no index of this tile meets the op's conditions. */
QS_INLINE bool begin_turns(const tile *self, const qs_grouped_op *grouped, lane_turns *turns) {
    *turns = (lane_turns){.wanted = wanted_parities(self, grouped)};
    uint32_t left = local_op(self, grouped)->n_conditions;
    const qs_tile_condition *condition =
        left ? &self->task->groups->conditions.items[grouped->first_condition] : NULL;
    for (; left && condition->mask % QS_LANES == 0; condition++, left--) {
        if (!fails(condition, turns->wanted, turns->shift))
            continue;
        if (!condition->shift)
            return false;
        turns->shift ^= condition->shift;
    }
    turns->conditions = condition;
    turns->n_conditions = left;
    for (uint32_t c = 0; c < left; c++)
        if (condition[c].shift)
            turns->shifts[turns->n_shifts++] = condition[c].shift;
    return true;
}

QS_INLINE real_bits idle_lanes(const tile *self, const lane_turns *turns) {
    real_bits idle = {0};
    for (uint32_t c = 0; c < turns->n_conditions; c++)
        idle |= self->odd[turns->conditions[c].mask % QS_LANES] ^
                -(scalar_bits)fails(&turns->conditions[c], turns->wanted, turns->shift);
    return idle;
}

/* Runs one op of a group: on the phase table if the group is one, and otherwise on the tile. */
static void run_op(const tile *self, const qs_gate_group *group, const qs_grouped_op *grouped,
                   effects does) {
    lane_turns turns;
    if (!begin_turns(self, grouped, &turns))
        return;
    const bool on_table = group->kind == QS_PHASE_TABLE;
    tile_op op = {.local = local_op(self, grouped),
                  .ket = on_table ? self->table.ket : self->ket,
                  .bra = on_table ? self->table.bra : self->bra,
                  .orders = self->orders,
                  .walk = &grouped->walk};
    const qs_quaternion u = lane_quaternion(self, grouped, self->task->pass->kind == QS_BACKWARD);
    const real zero = {0};
    qs_overlaps total = {0};
    EACH_TURN (turns) {
        const real_bits idle = idle_lanes(self, &turns);
        op.shift = turns.shift;
        op.u = (qs_quaternion){blend(idle, qs_splat(1), u.w), blend(idle, zero, u.x),
                               blend(idle, zero, u.y), blend(idle, zero, u.z)};
        const qs_overlaps lanes = walk_op(&op, does);
        add_overlaps(&total, (qs_overlaps){blend(idle, zero, lanes.x), blend(idle, zero, lanes.y),
                                           blend(idle, zero, lanes.z)});
    }
    if (does.overlaps)
        keep_tile_overlaps(self, grouped, total);
}

#if QS_PARTS == 2
__attribute__((noinline)) static void run_tile_dense(const tile *self, const qs_gate_group *group,
                                                     const qs_grouped_op *grouped) {
    lane_turns turns;
    if (!begin_turns(self, grouped, &turns))
        return;
    tile_dense op;
    begin_tile_dense(self, group, local_op(self, grouped), whole_op(self, grouped), &op);
    op.job.walk = &grouped->walk;
    EACH_TURN (turns) {
        walk_tile_dense(self, &op, turns.shift, idle_lanes(self, &turns));
    }
}
#endif

static void run_table(const tile *self, const qs_gate_group *group, const qs_grouped_op *ops,
                      bool backward) {
    fill_table(self->table.ket, group, 1);
    for (uint32_t m = 0; m < group->count; m++)
        run_op(self, group, &ops[m], (effects){.ket = true});
    if (!backward) {
        apply_table(&self->table, group, self->ket);
        return;
    }
    undo_table(&self->table, group, self->ket, self->bra);
    for (uint32_t m = 0; m < group->count; m++)
        if (local_op(self, &ops[m])->trained)
            run_op(self, group, &ops[m], (effects){.overlaps = true});
}

static effects effects_of(const tile *self, const qs_gate_group *group) {
    const bool backward = self->task->pass->kind == QS_BACKWARD;
    return (effects){!backward || group->undone, backward && group->undone,
                     backward && group->trained};
}

static void run_tile_block(const tile *self, const qs_gate_group *group, const qs_grouped_op *ops) {
    const effects does = effects_of(self, group);
    block_job job; /* an initialiser would clear a kilobyte for every block */
    job.group = group;
    job.lane_bits = LANE_BITS;
    job.unfactored = false;
    job.states[0] = self->ket;
    job.states[1] = self->bra;
    job.n_rotated = does.ket + does.bra;
    job.overlaps_wanted = does.overlaps;
    for (uint32_t m = 0; m < group->count; m++) {
        job.x_masks[m] = local_op(self, &ops[m])->x_mask;
        job.quaternions[m] = lane_quaternion(self, &ops[m], does.bra);
    }
    run_block(&job);
    for (uint32_t m = 0; does.overlaps && m < group->count; m++)
        keep_tile_overlaps(self, &ops[m], job.overlaps[m]);
}

static void run_gate_group(const tile *self, const qs_gate_group *group) {
    const qs_grouped_op *ops = self->task->groups->ops.items + group->first;
    if (group->kind == QS_SINGLE_OP)
        run_op(self, group, ops, effects_of(self, group));
    else if (group->kind == QS_PHASE_TABLE)
        run_table(self, group, ops, self->task->pass->kind == QS_BACKWARD);
#if QS_PARTS == 2
    else if (group->kind == QS_DENSE_OP)
        run_tile_dense(self, group, ops);
#endif
    else
        run_tile_block(self, group, ops);
}

#endif
