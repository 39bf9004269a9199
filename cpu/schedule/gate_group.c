/* This is greedy list scheduling. The first op that is not yet in a group opens one and decides its
 * kind. The group then takes every op that fits and that commutes with all the earlier ops still
 * waiting. A phase table that would save nothing is broken up into single ops. */
#include "cpu/schedule/gate_group.h"

#include "base/gf2.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* On a state of fewer bits, setting up a block or a phase table costs more than it saves. */
    LEAST_BITS = 5,
    /* A phase table has at most 2^-TABLE_SHARE_BITS times as many entries as the state has
     * vectors. */
    TABLE_SHARE_BITS = 2
};

typedef struct grouper {
    qs_gate_groups *groups;
    qs_op_list list;
    qs_gate_group open; /* the group that is being filled */
    /* The span of a block's X masks, or of a phase table's condition masks, without their lane
     * bits. */
    qs_span span;
} grouper;

static const qs_op *op_at(const grouper *self, uint32_t m) {
    return &self->list.ops[self->groups->ops.items[self->open.first + m].op];
}

/* The kind of group that an op can be part of. */
static qs_gate_group_kind kind_for(const grouper *self, const qs_op *op) {
    const bool groups_pay = self->groups->bits >= LEAST_BITS;
    switch (op->kind) {
    case QS_OP_ROTATION:
        if (op->n_conditions || !groups_pay)
            return QS_SINGLE_OP;
        return op->x_mask >> self->groups->lane_bits ? QS_ROTATION_BLOCK : QS_LANE_BLOCK;
    case QS_OP_PHASE:
        return groups_pay ? QS_PHASE_TABLE : QS_SINGLE_OP;
    case QS_OP_DENSE:
        return QS_DENSE_OP;
    }
    __builtin_unreachable();
}

/* The next two return whether the open group can take the op, and if so extend its span. In a
 * rotation block, each X mask must add a dimension, so that the corners of a cube are different
 * vectors. */
static bool joins_block(grouper *self, const qs_op *op) {
    for (uint32_t m = 0; m < self->open.count; m++)
        if (!qs_ops_commute(&self->list, op_at(self, m), op))
            return false;
    if (self->open.kind == QS_LANE_BLOCK)
        return true;
    const uint32_t x_mask = op->x_mask >> self->groups->lane_bits;
    return qs_span_reduce(&self->span, x_mask) && qs_span_include(&self->span, x_mask);
}

static bool joins_table(grouper *self, const qs_op *op) {
    qs_span grown = self->span;
    for (uint32_t c = 0; c < op->n_conditions; c++)
        if (!qs_span_include(&grown, self->list.conditions[op->first_condition + c].mask >>
                                         self->groups->lane_bits))
            return false;
    self->span = grown;
    return true;
}

static unsigned table_capacity(const qs_gate_groups *groups) {
    const unsigned bits = qs_max(groups->bits - groups->lane_bits, TABLE_SHARE_BITS);
    return qs_min(QS_PHASE_TABLE_BITS, bits - TABLE_SHARE_BITS);
}

/* Adds an op to the open group if it fits. The caller has reserved room in groups->ops. */
static bool take(void *context, uint32_t index) {
    grouper *self = context;
    const qs_op *op = &self->list.ops[index];
    const qs_gate_group_kind kind = kind_for(self, op);
    if (!self->open.count) {
        self->open.kind = kind;
        self->span.capacity =
            kind == QS_ROTATION_BLOCK ? QS_BLOCK_BITS : table_capacity(self->groups);
    }
    if (kind != self->open.kind || (kind == QS_DENSE_OP && self->open.count))
        return false;
    if (kind != QS_SINGLE_OP && kind != QS_DENSE_OP &&
        !(kind == QS_PHASE_TABLE ? joins_table : joins_block)(self, op)) {
        if (self->open.count)
            return false;
        self->open.kind = QS_SINGLE_OP; /* this op alone has too many conditions for a table */
    }
    self->groups->ops.items[self->groups->ops.count++].op = index;
    self->open.count++;
    return true;
}

/* The X and Z masks of what the open group mixes: of a dense op's targets, or else of its ops. */
typedef struct mixed_masks {
    qs_target at[QS_MAX_UNITARY_WIRES];
    uint32_t count;
} mixed_masks;

static mixed_masks masks_of(const grouper *self) {
    const bool dense = self->open.kind == QS_DENSE_OP;
    mixed_masks masks = {.count = dense ? op_at(self, 0)->n_targets : self->open.count};
    for (uint32_t m = 0; m < masks.count; m++)
        masks.at[m] = dense ? self->list.targets[op_at(self, 0)->first_target + m]
                            : (qs_target){op_at(self, m)->x_mask, op_at(self, m)->z_mask};
    return masks;
}

/* Returns one index for each set of vectors that the group's ops mix, chosen to have even parity
 * under all their Z masks. For an op that mixes nothing, those are the indices of all vectors. */
static qs_coset corners_of(const qs_gate_groups *groups, const mixed_masks *masks) {
    qs_span x_masks = {.capacity = masks->count};
    for (uint32_t m = 0; m < masks->count; m++)
        qs_span_include(&x_masks, masks->at[m].x_mask >> groups->lane_bits);
    const uint32_t pivots = qs_span_pivots(&x_masks) << groups->lane_bits;
    qs_coset corners = {0};
    for (uint32_t bit = 1U << groups->lane_bits; !(bit >> groups->bits); bit *= 2) {
        uint32_t corner = bit;
        for (uint32_t m = 0; m < masks->count; m++)
            corner ^= bit & masks->at[m].z_mask ? masks->at[m].x_mask : 0;
        if (!(bit & pivots))
            corners.basis[corners.dimension++] = corner;
    }
    return corners;
}

/* Sets the walk of the group's op number m, which acts on the indices in `space`. In a tile it also
 * appends the op's conditions, for which the caller has reserved room. */
static void plan_op_walk(const grouper *self, uint32_t m, qs_coset space) {
    qs_gate_groups *groups = self->groups;
    qs_grouped_op *grouped = &groups->ops.items[self->open.first + m];
    const qs_op *op = op_at(self, m);
    const uint32_t lanes = (1U << groups->lane_bits) - 1;
    grouped->first_condition = (uint32_t)groups->conditions.count;
    for (uint32_t c = 0; c < op->n_conditions; c++) {
        const qs_condition condition = self->list.conditions[op->first_condition + c];
        const uint32_t mask = qs_extract(condition.mask, self->open.key | lanes);
        if (lanes)
            groups->conditions.items[groups->conditions.count++].mask = mask;
        else
            qs_coset_restrict(&space, mask, condition.value);
    }
    if (lanes && op->n_conditions)
        qs_reduce_tile_conditions(groups->conditions.items + grouped->first_condition,
                                  op->n_conditions, groups->lane_bits, &space);
    grouped->walk = qs_walk_of(&space);
}

static void plan_table(grouper *self) {
    const qs_gate_groups *groups = self->groups;
    qs_coset entries = {.dimension = groups->bits - groups->lane_bits};
    for (unsigned bit = 0; bit < entries.dimension; bit++)
        for (unsigned i = 0; i < self->span.count; i++)
            entries.basis[bit] |= (self->span.basis[i] >> bit & 1) << i;
    self->open.walk = qs_walk_of(&entries);
    self->open.key = qs_span_pivots(&self->span) << groups->lane_bits;

    qs_coset table = {.dimension = self->span.count};
    for (unsigned i = 0; i < table.dimension; i++)
        table.basis[i] = 1U << (groups->lane_bits + i);
    for (uint32_t m = 0; m < self->open.count; m++)
        plan_op_walk(self, m, table);
}

static qs_status close_group(grouper *self, qs_error *err) {
    qs_gate_group *group = &self->open;
    group->axis = op_at(self, 0)->axis;
    for (uint32_t m = 0; m < group->count; m++) {
        const qs_op *op = op_at(self, m);
        group->trained |= op->trained;
        group->undone |= op->undone;
        group->axis = op->axis == group->axis ? op->axis : QS_ANY_AXIS;
    }
    if (group->kind == QS_PHASE_TABLE) {
        plan_table(self);
    } else {
        const mixed_masks masks = masks_of(self);
        const qs_coset corners = corners_of(self->groups, &masks);
        const uint32_t lanes = (1U << self->groups->lane_bits) - 1;
        for (uint32_t m = 0; group->kind != QS_LANE_BLOCK && m < masks.count; m++)
            group->crosses |= masks.at[m].x_mask & lanes;
        for (unsigned i = 0; i < corners.dimension; i++)
            group->crosses |= corners.basis[i] & lanes;
        group->walk = qs_walk_of(&corners);
        group->key = UINT32_MAX << self->groups->lane_bits;
        plan_op_walk(self, 0, corners);
    }
    return qs_array_push(&self->groups->list, err, *group);
}

/* Whether the open group is better than its ops one by one. A phase visits 2^-c of the vectors, if
 * c of its conditions have no lane bits. The costs are compared in loops over the state: a phase
 * table costs one, plus the filling of the table and the ops on it. */
static bool is_worthwhile(const grouper *self) {
    if (self->open.kind != QS_PHASE_TABLE)
        return self->open.kind != QS_SINGLE_OP;
    const qs_gate_groups *groups = self->groups;
    double loops = 0;
    for (uint32_t m = 0; m < self->open.count; m++) {
        const qs_op *op = op_at(self, m);
        int halvings = 0;
        for (uint32_t c = op->first_condition; c < op->first_condition + op->n_conditions; c++)
            halvings += self->list.conditions[c].mask % (1U << groups->lane_bits) == 0;
        loops += ldexp(1, -halvings);
    }
    const int vector_bits = (int)(groups->bits - groups->lane_bits);
    return loops > 1 + ldexp(loops + 1, (int)self->span.count - vector_bits);
}

qs_status qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first, qs_error *err) {
    QS_TRY(qs_array_reserve(&groups->ops, ops.count - first, err));
    size_t n_conditions = 0;
    for (size_t i = first; groups->lane_bits && i < ops.count; i++)
        n_conditions += ops.ops[i].n_conditions;
    QS_TRY(qs_array_reserve(&groups->conditions, n_conditions, err));
    qs_picker picker = {.list = ops, .n_seen = first};
    while (picker.n_seen < ops.count || picker.n_waiting) {
        grouper self = {groups, ops, {.first = (uint32_t)groups->ops.count}, {.count = 0}};
        qs_picker_round(&picker, take, &self);
        if (is_worthwhile(&self)) {
            QS_TRY(close_group(&self, err));
            continue;
        }
        for (uint32_t m = self.open.first; m < groups->ops.count; m++) {
            self.open = (qs_gate_group){.kind = QS_SINGLE_OP, .first = m, .count = 1};
            QS_TRY(close_group(&self, err));
        }
    }
    return QS_OK;
}

size_t qs_phase_table_size(const qs_gate_groups *groups) {
    return (size_t)1 << table_capacity(groups);
}

size_t qs_gate_groups_bytes(const qs_gate_groups *groups) {
    return groups->list.capacity * sizeof *groups->list.items +
           groups->ops.capacity * sizeof *groups->ops.items +
           groups->conditions.capacity * sizeof *groups->conditions.items;
}

void qs_gate_groups_free(qs_gate_groups *groups) {
    free(groups->list.items);
    free(groups->ops.items);
    free(groups->conditions.items);
}
