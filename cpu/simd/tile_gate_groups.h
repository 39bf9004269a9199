/* Part of the SIMD body: applies a gate group to a tile, forward or backward. tile_layout.h gives
 * the layout.
 *
 * A walk gives a local index i for lane 0, and the lane bits of i need not be zero. Lane l works on
 * the index i ^ l, which a rotation pairs with i ^ l ^ x_mask.
 *
 * The walk keeps dot(z_mask, i) at 0, but with the lane and the tile's origin the parity may be 1.
 * Such a lane holds |1> where the arithmetic expects |0>. It therefore gets the quaternion of X U
 * X, which is (w, x, -y, -z), and its Y and Z overlaps are negated. Conditions also differ from
 * lane to lane, so an op with conditions visits every vector and keeps the old values in the lanes
 * where one fails. */
#ifndef QS_CPU_SIMD_TILE_GATE_GROUPS_H
#define QS_CPU_SIMD_TILE_GATE_GROUPS_H

#include "cpu/simd/rotation_block.h"
#include "cpu/simd/tile_layout.h"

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
    overlaps[QS_AXIS_X] += add_lanes(lanes.x);
    overlaps[QS_AXIS_Y] += add_lanes(signs * lanes.y);
    overlaps[QS_AXIS_Z] += add_lanes(signs * lanes.z);
}

/* One op, in the form that acts on a tile or on a phase table. */
typedef struct tile_op {
    qs_op_kind kind;
    qs_amplitude *ket, *bra;
    const qs_walk *walk;
    const real_bits *orders;
    uint32_t x_mask;
    qs_quaternion u;
    uint32_t n_conditions, masks[QS_MAX_WIRES];
    /* failing[c] selects the lanes that fail condition c at an index i where dot(masks[c], i) is 0.
     * At the other indices, the other lanes fail. */
    real_bits failing[QS_MAX_WIRES];
} tile_op;

/* Selects the lanes that meet all the conditions when lane 0 has the index i. */
QS_INLINE real_bits active_lanes(const tile_op *op, uint32_t i) {
    real_bits failing = {0};
    for (uint32_t c = 0; c < op->n_conditions; c++)
        failing |= op->failing[c] ^ -(scalar_bits)qs_dot(op->masks[c], i);
    return ~failing;
}

/* Whether an op changes the ket, whether it changes the bra, and whether it takes overlaps. */
typedef struct effects {
    bool ket, bra, overlaps;
} effects;

QS_INLINE void rotate_pair(const tile_op *op, qs_amplitude *state, uint32_t i, qs_amplitude p,
                           qs_amplitude q, qs_quaternion u, real_bits active, bool crosses) {
    const uint32_t j = i ^ op->x_mask;
    qs_amplitude new_p = p, new_q = q;
    qs_rotate(&new_p, &new_q, u);
    state[j >> LANE_BITS] = reorder_lanes(op->orders, choose(active, new_q, q), j, crosses);
    state[i >> LANE_BITS] = reorder_lanes(op->orders, choose(active, new_p, p), i, crosses);
}

QS_INLINE qs_overlaps walk_pairs(const tile_op *op, effects does, bool crosses) {
    qs_amplitude *ket = op->ket, *bra = op->bra;
    const qs_amplitude zero = {{0}, {0}};
    const qs_quaternion u = op->u;
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (op->walk) {
        const uint32_t j = i ^ op->x_mask;
        const real_bits active = active_lanes(op, i);
        const qs_amplitude p = reorder_lanes(op->orders, ket[i >> LANE_BITS], i, crosses);
        const qs_amplitude q = reorder_lanes(op->orders, ket[j >> LANE_BITS], j, crosses);
        if (does.bra || does.overlaps) {
            const qs_amplitude r = reorder_lanes(op->orders, bra[i >> LANE_BITS], i, crosses);
            const qs_amplitude s = reorder_lanes(op->orders, bra[j >> LANE_BITS], j, crosses);
            if (does.overlaps) {
                qs_add_pair_overlaps(&partial, p, q, choose(active, r, zero),
                                     choose(active, s, zero));
                carry_at(visit, &total, &partial);
            }
            if (does.bra)
                rotate_pair(op, bra, i, r, s, u, active, crosses);
        }
        if (does.ket)
            rotate_pair(op, ket, i, p, q, u, active, crosses);
    }
    add_overlaps(&total, partial);
    /* A pair that lies within one vector has been counted in both of its lanes. */
    const real share = qs_splat(op->x_mask < QS_LANES ? 0.5 : 1);
    return (qs_overlaps){share * total.x, share * total.y, share * total.z};
}

static qs_overlaps walk_phases(const tile_op *op, effects does) {
    const real w = op->u.w, z = op->u.z;
    qs_overlaps total = {0}, partial = {0};
    EACH_INDEX (op->walk) {
        qs_amplitude *ket = &op->ket[i >> LANE_BITS], *bra = &op->bra[i >> LANE_BITS];
        const real_bits active = active_lanes(op, i);
        const qs_quaternion u = {.w = blend(active, w, qs_splat(1)),
                                 .z = blend(active, z, qs_splat(0))};
        if (does.overlaps) {
            qs_add_phase_overlaps(&partial, *ket, choose(active, *bra, (qs_amplitude){{0}, {0}}));
            carry_at(visit, &total, &partial);
        }
        if (does.ket)
            *ket = qs_stay(*ket, u);
        if (does.bra)
            *bra = qs_stay(*bra, u);
    }
    add_overlaps(&total, partial);
    return total;
}

/* Rotations come after the switch, because GCC then takes them for the usual case and gives their
 * loops the first choice of registers. */
static qs_overlaps walk_op(const tile_op *op, effects does) {
    switch (op->kind) {
    case QS_OP_PHASE:
        return walk_phases(op, does);
    case QS_OP_ROTATION:
        break;
    }
    return op->x_mask % QS_LANES ? walk_pairs(op, does, true) : walk_pairs(op, does, false);
}

/* Runs one op of a group: on the phase table if the group is one, and otherwise on the tile. */
static void run_op(const tile *self, const qs_gate_group *group, const qs_grouped_op *grouped,
                   effects does) {
    const qs_cpu_tiles *task = self->task;
    const qs_op *local = local_op(self, grouped);
    tile_op op;
    op.kind = local->kind;
    op.ket = group->kind == QS_PHASE_TABLE ? self->table.ket : self->ket;
    op.bra = group->kind == QS_PHASE_TABLE ? self->table.bra : self->bra;
    op.walk = &grouped->walk;
    op.orders = self->orders;
    op.x_mask = local->x_mask;
    op.u = lane_quaternion(self, grouped, task->pass->kind == QS_BACKWARD);
    op.n_conditions = local->n_conditions;
    for (uint32_t c = 0; c < op.n_conditions; c++) {
        const qs_condition condition = task->tiling->conditions.items[local->first_condition + c];
        const uint32_t whole_mask =
            task->program->conditions.items[whole_op(self, grouped)->first_condition + c].mask;
        op.masks[c] = qs_extract(condition.mask, group->key | (QS_LANES - 1));
        op.failing[c] = odd_lanes(self, condition.mask, whole_mask, condition.value);
    }
    const qs_overlaps overlaps = walk_op(&op, does);
    if (does.overlaps)
        keep_tile_overlaps(self, grouped, overlaps);
}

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
    block_job job = {.group = group,
                     .lane_bits = LANE_BITS,
                     .orders = self->orders,
                     .states = {self->ket, self->bra},
                     .n_rotated = does.ket + does.bra,
                     .overlaps_wanted = does.overlaps};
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
    else
        run_tile_block(self, group, ops);
}

#endif
