/* Greedy: the first op that waits opens a bundle, which takes all that are ready and fit. */
#include "cpu/bundle.h"

#include "compile/span.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BITS = 5,      /* on a smaller state, setting a bundle up costs more than it saves */
    TABLE_SHARE_BITS = 2 /* a table has at least this many bits fewer than the vectors */
};

typedef struct bundler {
    qs_bundles *bundles;
    qs_op_list list;
    qs_bundle open;
    qs_span span; /* without the lanes' bits: of a block's pairs, or of a table's masks */
} bundler;

static const qs_op *member_op(const bundler *self, uint32_t m) {
    return &self->list.ops[self->bundles->members.items[self->open.first + m].op];
}

static qs_bundle_kind kind_for(const bundler *self, const qs_op *op) {
    if (self->bundles->bits < LEAST_BITS)
        return QS_SINGLE;
    if (!op->pair)
        return QS_TABLE;
    if (op->n_conditions)
        return QS_SINGLE;
    return op->pair >> self->bundles->lane_bits ? QS_BLOCK : QS_WITHIN;
}

static bool joins_block(bundler *self, const qs_op *op) {
    for (uint32_t m = 0; m < self->open.count; m++)
        if (!qs_ops_commute(self->list.conditions, member_op(self, m), op))
            return false;
    const uint32_t pair = op->pair >> self->bundles->lane_bits;
    return !pair || (qs_span_reduce(&self->span, pair) && qs_span_include(&self->span, pair));
}

static bool joins_table(bundler *self, const qs_op *op) {
    qs_span grown = self->span;
    for (uint32_t c = 0; c < op->n_conditions; c++)
        if (!qs_span_include(&grown, self->list.conditions[op->first_condition + c].mask >>
                                         self->bundles->lane_bits))
            return false;
    self->span = grown;
    return true;
}

static unsigned table_capacity(const qs_bundles *bundles) {
    const unsigned bits = qs_max(bundles->bits - bundles->lane_bits, TABLE_SHARE_BITS);
    return qs_min(QS_TABLE_BITS, bits - TABLE_SHARE_BITS);
}

/* Room for the member has been reserved. */
static bool take(void *context, uint32_t index) {
    bundler *self = context;
    const qs_op *op = &self->list.ops[index];
    const qs_bundle_kind kind = kind_for(self, op);
    if (!self->open.count) {
        self->open.kind = kind;
        self->span.capacity = kind == QS_BLOCK ? QS_BLOCK_BITS : table_capacity(self->bundles);
    }
    if (kind != self->open.kind)
        return false;
    if (kind != QS_SINGLE && !(kind == QS_TABLE ? joins_table : joins_block)(self, op)) {
        if (self->open.count)
            return false;
        self->open.kind = QS_SINGLE;
    }
    self->bundles->members.items[self->bundles->members.count++].op = index;
    self->open.count++;
    return true;
}

/* One index in each set of vectors that a bundle's rotations mix, at which their sides are 0. */
static qs_subspace corners_of(const bundler *self) {
    const qs_bundles *bundles = self->bundles;
    qs_span pairs = {.capacity = QS_BLOCK_BITS};
    for (uint32_t m = 0; m < self->open.count; m++)
        qs_span_include(&pairs, member_op(self, m)->pair >> bundles->lane_bits);
    const uint32_t pivots = qs_span_pivots(&pairs) << bundles->lane_bits;
    qs_subspace corners = {0};
    for (uint32_t bit = 1U << bundles->lane_bits; !(bit >> bundles->bits); bit *= 2) {
        uint32_t corner = bit;
        for (uint32_t m = 0; m < self->open.count; m++)
            corner ^= bit & member_op(self, m)->side ? member_op(self, m)->pair : 0;
        if (!(bit & pivots))
            corners.basis[corners.dimension++] = corner;
    }
    return corners;
}

static void plan_member(const bundler *self, uint32_t m, qs_subspace space) {
    const qs_op *op = member_op(self, m);
    for (uint32_t c = 0; !self->bundles->lane_bits && c < op->n_conditions; c++) {
        const qs_condition condition = self->list.conditions[op->first_condition + c];
        qs_subspace_restrict(
            &space, (qs_condition){qs_extract(condition.mask, self->open.key), condition.value});
    }
    self->bundles->members.items[self->open.first + m].walk = qs_walk_of(&space);
}

static void plan_table(bundler *self) {
    const qs_bundles *bundles = self->bundles;
    qs_subspace entries = {.dimension = bundles->bits - bundles->lane_bits};
    for (unsigned bit = 0; bit < entries.dimension; bit++)
        for (unsigned i = 0; i < self->span.count; i++)
            entries.basis[bit] |= (self->span.basis[i] >> bit & 1) << i;
    self->open.walk = qs_walk_of(&entries);
    self->open.key = qs_span_pivots(&self->span) << bundles->lane_bits;

    qs_subspace table = {.dimension = self->span.count};
    for (unsigned i = 0; i < table.dimension; i++)
        table.basis[i] = 1U << (bundles->lane_bits + i);
    for (uint32_t m = 0; m < self->open.count; m++)
        plan_member(self, m, table);
}

static qs_status close_bundle(bundler *self, qs_error *err) {
    qs_bundle *bundle = &self->open;
    bundle->axis = member_op(self, 0)->axis;
    for (uint32_t m = 0; m < bundle->count; m++) {
        const qs_op *op = member_op(self, m);
        bundle->trained |= op->trained;
        bundle->undone |= op->undone;
        bundle->axis = op->axis == bundle->axis ? op->axis : QS_ANY_AXIS;
    }
    if (bundle->kind == QS_TABLE) {
        plan_table(self);
    } else {
        const qs_subspace corners = corners_of(self);
        const uint32_t lanes = (1U << self->bundles->lane_bits) - 1;
        for (uint32_t m = 0; bundle->kind == QS_BLOCK && m < bundle->count; m++)
            bundle->crosses |= member_op(self, m)->pair & lanes;
        for (unsigned i = 0; i < corners.dimension; i++)
            bundle->crosses |= corners.basis[i] & lanes;
        bundle->walk = qs_walk_of(&corners);
        bundle->key = UINT32_MAX << self->bundles->lane_bits;
        plan_member(self, 0, corners);
    }
    return qs_array_push(&self->bundles->list, err, *bundle);
}

/* Where lanes are rows, a phase alone passes over only the amplitudes that meet its conditions. */
static bool is_worthwhile(const bundler *self) {
    if (self->open.kind != QS_TABLE)
        return self->open.kind != QS_SINGLE;
    if (self->bundles->lane_bits)
        return self->open.count > 1;
    double passes = 0;
    for (uint32_t m = 0; m < self->open.count; m++)
        passes += ldexp(1, -(int)member_op(self, m)->n_conditions);
    return passes > 1 + ldexp(passes + 1, (int)self->span.count - (int)self->bundles->bits);
}

qs_status qs_bundles_add(qs_bundles *bundles, qs_op_list ops, size_t first, qs_error *err) {
    QS_TRY(qs_array_reserve(&bundles->members, ops.count - first, err));
    qs_picker picker = {.list = ops, .n_seen = first};
    while (picker.n_seen < ops.count || picker.n_waiting) {
        bundler self = {bundles, ops, {.first = (uint32_t)bundles->members.count}, {.count = 0}};
        qs_picker_round(&picker, take, &self);
        if (is_worthwhile(&self)) {
            QS_TRY(close_bundle(&self, err));
            continue;
        }
        for (uint32_t m = self.open.first; m < bundles->members.count; m++) {
            self.open = (qs_bundle){.kind = QS_SINGLE, .first = m, .count = 1};
            QS_TRY(close_bundle(&self, err));
        }
    }
    return QS_OK;
}

size_t qs_table_size(const qs_bundles *bundles) {
    return (size_t)1 << table_capacity(bundles);
}

size_t qs_bundles_bytes(const qs_bundles *bundles) {
    return bundles->list.capacity * sizeof *bundles->list.items +
           bundles->members.capacity * sizeof *bundles->members.items;
}

void qs_bundles_free(qs_bundles *bundles) {
    free(bundles->list.items);
    free(bundles->members.items);
}
