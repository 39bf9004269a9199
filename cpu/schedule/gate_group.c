/* Greedy: the first op that waits opens a bundle, which takes all that are ready and fit. */
#include "cpu/schedule/gate_group.h"

#include "base/gf2.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BITS = 5,      /* on a smaller state, setting a bundle up costs more than it saves */
    TABLE_SHARE_BITS = 2 /* a table has at least this many bits fewer than the vectors */
};

typedef struct bundler {
    qs_gate_groups *groups;
    qs_op_list list;
    qs_gate_group open;
    qs_span span; /* without the lanes' bits: of a block's pairs, or of a table's masks */
} bundler;

static const qs_op *member_op(const bundler *self, uint32_t m) {
    return &self->list.ops[self->groups->members.items[self->open.first + m].op];
}

static qs_gate_group_kind kind_for(const bundler *self, const qs_op *op) {
    if (self->groups->bits < LEAST_BITS)
        return QS_SINGLE;
    if (!op->x_mask)
        return QS_TABLE;
    if (op->n_conditions)
        return QS_SINGLE;
    return op->x_mask >> self->groups->lane_bits ? QS_BLOCK : QS_WITHIN;
}

static bool joins_block(bundler *self, const qs_op *op) {
    for (uint32_t m = 0; m < self->open.count; m++)
        if (!qs_ops_commute(self->list.conditions, member_op(self, m), op))
            return false;
    const uint32_t x_mask = op->x_mask >> self->groups->lane_bits;
    return !x_mask || (qs_span_reduce(&self->span, x_mask) && qs_span_include(&self->span, x_mask));
}

static bool joins_table(bundler *self, const qs_op *op) {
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
    return qs_min(QS_TABLE_BITS, bits - TABLE_SHARE_BITS);
}

/* Room for the member has been reserved. */
static bool take(void *context, uint32_t index) {
    bundler *self = context;
    const qs_op *op = &self->list.ops[index];
    const qs_gate_group_kind kind = kind_for(self, op);
    if (!self->open.count) {
        self->open.kind = kind;
        self->span.capacity = kind == QS_BLOCK ? QS_BLOCK_BITS : table_capacity(self->groups);
    }
    if (kind != self->open.kind)
        return false;
    if (kind != QS_SINGLE && !(kind == QS_TABLE ? joins_table : joins_block)(self, op)) {
        if (self->open.count)
            return false;
        self->open.kind = QS_SINGLE;
    }
    self->groups->members.items[self->groups->members.count++].op = index;
    self->open.count++;
    return true;
}

/* One index in each set of vectors that a bundle's rotations mix, at which their sides are 0. */
static qs_coset corners_of(const bundler *self) {
    const qs_gate_groups *groups = self->groups;
    qs_span x_masks = {.capacity = QS_BLOCK_BITS};
    for (uint32_t m = 0; m < self->open.count; m++)
        qs_span_include(&x_masks, member_op(self, m)->x_mask >> groups->lane_bits);
    const uint32_t pivots = qs_span_pivots(&x_masks) << groups->lane_bits;
    qs_coset corners = {0};
    for (uint32_t bit = 1U << groups->lane_bits; !(bit >> groups->bits); bit *= 2) {
        uint32_t corner = bit;
        for (uint32_t m = 0; m < self->open.count; m++)
            corner ^= bit & member_op(self, m)->z_mask ? member_op(self, m)->x_mask : 0;
        if (!(bit & pivots))
            corners.basis[corners.dimension++] = corner;
    }
    return corners;
}

static void plan_member(const bundler *self, uint32_t m, qs_coset space) {
    const qs_op *op = member_op(self, m);
    for (uint32_t c = 0; !self->groups->lane_bits && c < op->n_conditions; c++) {
        const qs_condition condition = self->list.conditions[op->first_condition + c];
        qs_coset_restrict(&space, qs_extract(condition.mask, self->open.key), condition.value);
    }
    self->groups->members.items[self->open.first + m].walk = qs_walk_of(&space);
}

static void plan_table(bundler *self) {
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
        plan_member(self, m, table);
}

static qs_status close_bundle(bundler *self, qs_error *err) {
    qs_gate_group *group = &self->open;
    group->axis = member_op(self, 0)->axis;
    for (uint32_t m = 0; m < group->count; m++) {
        const qs_op *op = member_op(self, m);
        group->trained |= op->trained;
        group->undone |= op->undone;
        group->axis = op->axis == group->axis ? op->axis : QS_ANY_AXIS;
    }
    if (group->kind == QS_TABLE) {
        plan_table(self);
    } else {
        const qs_coset corners = corners_of(self);
        const uint32_t lanes = (1U << self->groups->lane_bits) - 1;
        for (uint32_t m = 0; group->kind == QS_BLOCK && m < group->count; m++)
            group->crosses |= member_op(self, m)->x_mask & lanes;
        for (unsigned i = 0; i < corners.dimension; i++)
            group->crosses |= corners.basis[i] & lanes;
        group->walk = qs_walk_of(&corners);
        group->key = UINT32_MAX << self->groups->lane_bits;
        plan_member(self, 0, corners);
    }
    return qs_array_push(&self->groups->list, err, *group);
}

/* Where lanes are rows, a phase alone passes over only the amplitudes that meet its conditions. */
static bool is_worthwhile(const bundler *self) {
    if (self->open.kind != QS_TABLE)
        return self->open.kind != QS_SINGLE;
    if (self->groups->lane_bits)
        return self->open.count > 1;
    double passes = 0;
    for (uint32_t m = 0; m < self->open.count; m++)
        passes += ldexp(1, -(int)member_op(self, m)->n_conditions);
    return passes > 1 + ldexp(passes + 1, (int)self->span.count - (int)self->groups->bits);
}

qs_status qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first, qs_error *err) {
    QS_TRY(qs_array_reserve(&groups->members, ops.count - first, err));
    qs_picker picker = {.list = ops, .n_seen = first};
    while (picker.n_seen < ops.count || picker.n_waiting) {
        bundler self = {groups, ops, {.first = (uint32_t)groups->members.count}, {.count = 0}};
        qs_picker_round(&picker, take, &self);
        if (is_worthwhile(&self)) {
            QS_TRY(close_bundle(&self, err));
            continue;
        }
        for (uint32_t m = self.open.first; m < groups->members.count; m++) {
            self.open = (qs_gate_group){.kind = QS_SINGLE, .first = m, .count = 1};
            QS_TRY(close_bundle(&self, err));
        }
    }
    return QS_OK;
}

size_t qs_table_size(const qs_gate_groups *groups) {
    return (size_t)1 << table_capacity(groups);
}

size_t qs_gate_groups_bytes(const qs_gate_groups *groups) {
    return groups->list.capacity * sizeof *groups->list.items +
           groups->members.capacity * sizeof *groups->members.items;
}

void qs_gate_groups_free(qs_gate_groups *groups) {
    free(groups->list.items);
    free(groups->members.items);
}
