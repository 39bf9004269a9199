/* Part of the SIMD body: bundles of ops on a tile.
 *
 * A walk gives the index of lane 0, whose low bits need not be zero: lane l has that index XORed
 * with l. In a lane that has |1> in place of |0>, a gate and its sums are seen through an X. */
#ifndef QS_CPU_SIMD_TILE_SWEEP_H
#define QS_CPU_SIMD_TILE_SWEEP_H

#include "cpu/simd/block.h"
#include "cpu/simd/tile.h"

QS_INLINE const qs_op *local_op(const tile *self, const qs_grouped_op *member) {
    return &self->task->tiling->ops.items[member->op];
}

QS_INLINE const qs_op *whole_op(const tile *self, const qs_grouped_op *member) {
    return &self->task->program->ops.items[self->task->tiling->whole_ops.items[member->op]];
}

QS_INLINE real side_signs(const tile *self, const qs_grouped_op *member) {
    return signs_of(
        odd_lanes(self, local_op(self, member)->z_mask, whole_op(self, member)->z_mask, 0));
}

static qs_quaternion lane_gate(const tile *self, const qs_grouped_op *member, bool backward) {
    const qs_quaternion u = tile_gate(self, local_op(self, member));
    const real signs = side_signs(self, member);
    const qs_quaternion seen = {u.w, u.x, signs * u.y, signs * u.z};
    return backward ? qs_inverse(seen) : seen;
}

static void keep_tile_sums(const tile *self, const qs_grouped_op *member, qs_overlaps lanes) {
    const qs_op *op = local_op(self, member);
    if (!op->trained)
        return;
    const real signs = side_signs(self, member);
    double *sums = self->task->sums[op->per_row] + QS_AXES * (size_t)op->gate;
    sums[QS_AXIS_X] += add_lanes(lanes.x);
    sums[QS_AXIS_Y] += add_lanes(signs * lanes.y);
    sums[QS_AXIS_Z] += add_lanes(signs * lanes.z);
}

/* One op, as it acts on a tile or on a table. */
typedef struct tile_op {
    qs_amplitude *ket, *bra;
    const qs_walk *walk;
    const real_bits *orders;
    uint32_t x_mask;
    qs_quaternion u;
    uint32_t n_conditions, masks[QS_MAX_WIRES];
    real_bits failing[QS_MAX_WIRES]; /* each condition's lanes, where its mask has parity 0 */
} tile_op;

QS_INLINE real_bits active_lanes(const tile_op *op, uint32_t i) {
    real_bits failing = {0};
    for (uint32_t c = 0; c < op->n_conditions; c++)
        failing |= op->failing[c] ^ -(scalar_bits)qs_dot(op->masks[c], i);
    return ~failing;
}

/* Which states an op changes, and whether it takes sums. */
typedef struct duties {
    bool ket, bra, sums;
} duties;

QS_INLINE void turn_pair(const tile_op *op, qs_amplitude *state, uint32_t i, qs_amplitude p,
                         qs_amplitude q, qs_quaternion u, real_bits active, bool crosses) {
    const uint32_t j = i ^ op->x_mask;
    qs_amplitude new_p = p, new_q = q;
    qs_rotate(&new_p, &new_q, u);
    state[j >> LANE_BITS] = in_order(op->orders, choose(active, new_q, q), j, crosses);
    state[i >> LANE_BITS] = in_order(op->orders, choose(active, new_p, p), i, crosses);
}

QS_INLINE qs_overlaps walk_pairs(const tile_op *op, duties does, bool crosses) {
    qs_amplitude *ket = op->ket, *bra = op->bra;
    const qs_amplitude zero = {{0}, {0}};
    const qs_quaternion u = op->u;
    qs_overlaps total = {0}, sums = {0};
    EACH_INDEX (op->walk) {
        const uint32_t j = i ^ op->x_mask;
        const real_bits active = active_lanes(op, i);
        const qs_amplitude p = in_order(op->orders, ket[i >> LANE_BITS], i, crosses);
        const qs_amplitude q = in_order(op->orders, ket[j >> LANE_BITS], j, crosses);
        if (does.bra || does.sums) {
            const qs_amplitude r = in_order(op->orders, bra[i >> LANE_BITS], i, crosses);
            const qs_amplitude s = in_order(op->orders, bra[j >> LANE_BITS], j, crosses);
            if (does.sums) {
                qs_add_pair_overlaps(&sums, p, q, choose(active, r, zero), choose(active, s, zero));
                carry_at(visit, &total, &sums);
            }
            if (does.bra)
                turn_pair(op, bra, i, r, s, u, active, crosses);
        }
        if (does.ket)
            turn_pair(op, ket, i, p, q, u, active, crosses);
    }
    add_sums(&total, sums);
    const real share =
        qs_splat(op->x_mask < QS_LANES ? 0.5 : 1); /* both ends have counted a pair */
    return (qs_overlaps){share * total.x, share * total.y, share * total.z};
}

static qs_overlaps walk_phases(const tile_op *op, duties does) {
    const real w = op->u.w, z = op->u.z;
    qs_overlaps total = {0}, sums = {0};
    EACH_INDEX (op->walk) {
        qs_amplitude *ket = &op->ket[i >> LANE_BITS], *bra = &op->bra[i >> LANE_BITS];
        const real_bits active = active_lanes(op, i);
        const qs_quaternion u = {.w = blend(active, w, qs_splat(1)),
                                 .z = blend(active, z, qs_splat(0))};
        if (does.sums) {
            qs_add_phase_overlaps(&sums, *ket, choose(active, *bra, (qs_amplitude){{0}, {0}}));
            carry_at(visit, &total, &sums);
        }
        if (does.ket)
            *ket = qs_stay(*ket, u);
        if (does.bra)
            *bra = qs_stay(*bra, u);
    }
    add_sums(&total, sums);
    return total;
}

static qs_overlaps walk_op(const tile_op *op, duties does) {
    if (!op->x_mask)
        return walk_phases(op, does);
    return op->x_mask % QS_LANES ? walk_pairs(op, does, true) : walk_pairs(op, does, false);
}

/* Runs one op of a bundle on the tile or, if the bundle has one, on the table. */
static void run_member(const tile *self, const qs_gate_group *group, const qs_grouped_op *member,
                       duties does) {
    const qs_cpu_tiles *task = self->task;
    const qs_op *local = local_op(self, member);
    tile_op op;
    op.ket = group->kind == QS_TABLE ? self->table.ket : self->ket;
    op.bra = group->kind == QS_TABLE ? self->table.bra : self->bra;
    op.walk = &member->walk;
    op.orders = self->orders;
    op.x_mask = local->x_mask;
    op.u = lane_gate(self, member, task->pass->kind == QS_BACKWARD);
    op.n_conditions = local->n_conditions;
    for (uint32_t c = 0; c < op.n_conditions; c++) {
        const qs_condition condition = task->tiling->conditions.items[local->first_condition + c];
        const uint32_t whole_mask =
            task->program->conditions.items[whole_op(self, member)->first_condition + c].mask;
        op.masks[c] = qs_extract(condition.mask, group->key | (QS_LANES - 1));
        op.failing[c] = odd_lanes(self, condition.mask, whole_mask, condition.value);
    }
    const qs_overlaps sums = walk_op(&op, does);
    if (does.sums)
        keep_tile_sums(self, member, sums);
}

static void run_table(const tile *self, const qs_gate_group *group, const qs_grouped_op *members,
                      bool backward) {
    fill_table(self->table.ket, group, 1);
    for (uint32_t m = 0; m < group->count; m++)
        run_member(self, group, &members[m], (duties){.ket = true});
    if (!backward) {
        apply_table(&self->table, group, self->ket);
        return;
    }
    undo_table(&self->table, group, self->ket, self->bra);
    for (uint32_t m = 0; m < group->count; m++)
        if (local_op(self, &members[m])->trained)
            run_member(self, group, &members[m], (duties){.sums = true});
}

static duties duties_of(const tile *self, const qs_gate_group *group) {
    const bool backward = self->task->pass->kind == QS_BACKWARD;
    return (duties){!backward || group->undone, backward && group->undone,
                    backward && group->trained};
}

static void run_tile_block(const tile *self, const qs_gate_group *group,
                           const qs_grouped_op *members) {
    const duties does = duties_of(self, group);
    block_job job = {.group = group,
                     .lane_bits = LANE_BITS,
                     .orders = self->orders,
                     .states = {self->ket, self->bra},
                     .n_turned = does.ket + does.bra,
                     .sums_wanted = does.sums};
    for (uint32_t m = 0; m < group->count; m++) {
        job.x_masks[m] = local_op(self, &members[m])->x_mask;
        job.gates[m] = lane_gate(self, &members[m], does.bra);
    }
    run_block(&job);
    for (uint32_t m = 0; does.sums && m < group->count; m++)
        keep_tile_sums(self, &members[m], job.sums[m]);
}

static void run_bundle(const tile *self, const qs_gate_group *group) {
    const qs_grouped_op *members = self->task->groups->members.items + group->first;
    if (group->kind == QS_SINGLE)
        run_member(self, group, members, duties_of(self, group));
    else if (group->kind == QS_TABLE)
        run_table(self, group, members, self->task->pass->kind == QS_BACKWARD);
    else
        run_tile_block(self, group, members);
}

#endif
