#include "compile/tiler.h"

#include <stdlib.h>
#include <string.h>

void qs_tiler_open(qs_tiler *self) {
    const unsigned tile_bits = self->tiling->tile_bits;
    self->n_offered = self->sweep.count;
    self->growing = (qs_growing_space){{.capacity = tile_bits}, self->anchor};
    self->growing.with_anchor.capacity =
        (unsigned)qs_min(self->anchor.count + tile_bits - self->low_bits, QS_GF2_DIMENSIONS);
    if (!self->tiling->passes.count)
        qs_include_low_bits(&self->growing.own, tile_bits);
}

static void include_if_high(const qs_tiler *self, qs_span *x_masks, uint32_t x_mask) {
    if (qs_span_reduce(x_masks, x_mask) >> self->low_bits)
        qs_span_include(x_masks, x_mask);
}

/* Changes the low bits of the basis vectors above `low_bits`, so that as many as possible of the
 * ops from `first` up to `end` have a local X mask without low bits. The subspace stays the
 * same. */
static void twist(qs_tiler *self, size_t first, size_t end) {
    const uint32_t *whole = self->tiling->whole_ops.items;
    qs_span x_masks = {.capacity = QS_MAX_WIRES};
    for (size_t i = first; i < end; i++) {
        const qs_op *op = &self->program->ops.items[whole[i]];
        include_if_high(self, &x_masks, op->x_mask);
        for (uint32_t t = 0; t < op->n_targets; t++)
            include_if_high(self, &x_masks,
                            self->program->targets.items[op->first_target + t].x_mask);
    }
    for (unsigned i = self->low_bits; i < self->space.count; i++) {
        const uint32_t rest = qs_span_reduce(&x_masks, self->space.basis[i]);
        if (rest >> self->low_bits)
            qs_span_include(&x_masks, rest);
        else
            self->space.basis[i] ^= rest;
    }
}

qs_status qs_tiler_close(qs_tiler *self, qs_pass_kind kind, size_t first, size_t end) {
    qs_pass pass = {.kind = kind,
                    .outer = (uint32_t)(((uint64_t)1 << self->program->n_bits) - 1),
                    .first = first,
                    .count = end - first};
    self->space = self->growing.own;
    for (unsigned i = 0; i < self->anchor.count; i++)
        qs_span_include(&self->space, self->anchor.basis[i]);
    qs_include_low_bits(&self->space, self->space.capacity);
    if (self->twists && kind != QS_MEASURE && self->tiling->passes.count)
        twist(self, first, end);
    memcpy(pass.basis, self->space.basis, self->space.count * sizeof *pass.basis);
    pass.outer &= ~qs_span_pivots(&self->space);
    return qs_array_push(&self->tiling->passes, self->err, pass);
}

void qs_tiler_move_anchor(qs_tiler *self, bool changes_ket) {
    if (self->tiling->rearranges)
        self->anchor =
            changes_ket ? self->space : qs_span_intersection(&self->anchor, &self->space);
}

static qs_status add_local_op(qs_tiler *self, qs_op op) {
    qs_tiling *tiling = self->tiling;
    const uint32_t first = (uint32_t)tiling->conditions.count;
    for (uint32_t i = 0; i < op.n_conditions; i++) {
        qs_condition condition = self->program->conditions.items[op.first_condition + i];
        condition.mask = qs_tiler_local_mask(self, condition.mask);
        QS_TRY(qs_array_push(&tiling->conditions, self->err, condition));
    }
    const uint32_t first_target = (uint32_t)tiling->targets.count;
    for (uint32_t t = 0; t < op.n_targets; t++) {
        const qs_target whole = self->program->targets.items[op.first_target + t];
        const qs_target local = {qs_span_coordinates(&self->space, whole.x_mask),
                                 qs_tiler_local_mask(self, whole.z_mask)};
        QS_TRY(qs_array_push(&tiling->targets, self->err, local));
    }
    op.first_target = first_target;
    op.x_mask = qs_span_coordinates(&self->space, op.x_mask);
    op.z_mask = qs_tiler_local_mask(self, op.z_mask);
    op.first_condition = first;
    return qs_array_push(&tiling->ops, self->err, op);
}

static qs_status list_op(qs_tiler *self, size_t index) {
    QS_TRY(qs_array_push(&self->sweep, self->err, self->program->ops.items[index]));
    return qs_array_push(&self->whole, self->err, (uint32_t)index);
}

static qs_status list_forward(qs_tiler *self) {
    for (size_t i = self->program->n_product_ops; i < self->program->ops.count; i++)
        QS_TRY(list_op(self, i));
    return QS_OK;
}

/* The ops come in the reverse of the order that the forward passes gave them, so that the backward
 * passes fill as well as those did. */
static qs_status list_backward(qs_tiler *self) {
    const size_t n_product_ops = self->program->n_product_ops;
    for (size_t n = self->program->ops.count; n--;) {
        const size_t i = n < n_product_ops ? n : self->tiling->whole_ops.items[n - n_product_ops];
        if (qs_op_is_visited(&self->program->ops.items[i]))
            QS_TRY(list_op(self, i));
    }
    return QS_OK;
}

static qs_status list_sweep(qs_tiler *self, qs_pass_kind kind) {
    self->sweep.count = self->whole.count = 0;
    QS_TRY(kind == QS_FORWARD ? list_forward(self) : list_backward(self));
    return qs_array_reserve(&self->tiling->whole_ops, self->sweep.count, self->err);
}

static qs_status add_tiled_pass(qs_tiler *self, qs_pass_kind kind, qs_picker *picker) {
    qs_tiling *tiling = self->tiling;
    const size_t first = tiling->ops.count;
    qs_tiler_fill(self, picker);
    QS_TRY(qs_tiler_close(self, kind, first, tiling->whole_ops.count));
    bool changes_ket = kind == QS_FORWARD;
    for (size_t i = first; i < tiling->whole_ops.count; i++) {
        const qs_op *op = &self->program->ops.items[tiling->whole_ops.items[i]];
        changes_ket |= op->undone;
        QS_TRY(add_local_op(self, *op));
    }
    qs_tiler_move_anchor(self, changes_ket && (kind != QS_FORWARD || picker->n_waiting));
    return QS_OK;
}

/* The op's subspace is that of all indices, so its local masks are its whole ones. */
static qs_status add_untiled_pass(qs_tiler *self, qs_pass_kind kind, uint32_t index) {
    qs_tiling *tiling = self->tiling;
    const qs_pass pass = {.kind = kind, .untiled = true, .first = tiling->ops.count, .count = 1};
    self->space = (qs_span){.capacity = self->program->n_bits};
    qs_include_low_bits(&self->space, self->space.capacity);
    tiling->whole_ops.items[tiling->whole_ops.count++] = self->whole.items[index];
    QS_TRY(add_local_op(self, self->sweep.items[index]));
    return qs_array_push(&tiling->passes, self->err, pass);
}

static qs_status add_sweep(qs_tiler *self, qs_pass_kind kind) {
    QS_TRY(list_sweep(self, kind));
    qs_picker picker = {.list = qs_program_ops(self->program)};
    picker.list.ops = self->sweep.items;
    picker.list.count = self->sweep.count;
    do {
        const uint32_t next = qs_picker_next(&picker);
        const bool untiled = self->tiling->passes.count && next < self->sweep.count &&
                             qs_tiler_leaves_untiled(self, &self->sweep.items[next]);
        if (untiled)
            qs_picker_take_next(&picker);
        QS_TRY(untiled ? add_untiled_pass(self, kind, next) : add_tiled_pass(self, kind, &picker));
    } while (qs_picker_next(&picker) < self->sweep.count);
    return QS_OK;
}

qs_status qs_tile(const qs_program *program, qs_tile_shape shape, qs_tiling *tiling,
                  qs_error *err) {
    const unsigned room =
        shape.tile_bits - (shape.tile_bits < program->n_bits ? shape.low_bits : 0);
    qs_tiler self = {.program = program,
                     .tiling = tiling,
                     .low_bits = shape.low_bits,
                     .most_targets = shape.tiles_dense ? room : 0,
                     .tiles_dense = shape.tiles_dense,
                     .twists = shape.twists,
                     .anchor.capacity = shape.low_bits,
                     .stage.capacity = shape.stage_bits,
                     .err = err};
    tiling->tile_bits = shape.tile_bits;
    tiling->low_bits = shape.low_bits;
    tiling->keeps_bra = program->trains_embeddings;
    tiling->rearranges = shape.rearranges;
    qs_include_low_bits(&self.anchor, shape.low_bits);
    qs_status status = add_sweep(&self, QS_FORWARD);
    self.anchor.count = shape.low_bits;
    tiling->final_low = self.anchor;
    self.n_to_retrace = shape.rearranges ? tiling->passes.count : 0;
    if (status == QS_OK)
        status = qs_tiler_measure(&self);
    if (status == QS_OK)
        status = add_sweep(&self, QS_BACKWARD);
    free(self.sweep.items);
    free(self.whole.items);
    free(self.groups.items);
    return status;
}

void qs_tiling_free(qs_tiling *tiling) {
    free(tiling->passes.items);
    free(tiling->ops.items);
    free(tiling->conditions.items);
    free(tiling->targets.items);
    free(tiling->terms.items);
    free(tiling->whole_ops.items);
    free(tiling->whole_terms.items);
}

size_t qs_tiling_bytes(const qs_tiling *tiling) {
#define BYTES(array) (tiling->array.capacity * sizeof *tiling->array.items)
    return BYTES(passes) + BYTES(ops) + BYTES(conditions) + BYTES(targets) + BYTES(terms) +
           BYTES(whole_ops) + BYTES(whole_terms);
}

qs_span qs_pass_subspace(const qs_tiling *tiling, const qs_pass *pass) {
    qs_span space = {.capacity = tiling->tile_bits};
    for (unsigned i = 0; i < tiling->tile_bits; i++)
        qs_span_include(&space, pass->basis[i]);
    return space;
}

bool qs_pass_undoes(const qs_tiling *tiling, const qs_pass *pass) {
    bool undoes = false;
    for (size_t i = 0; i < pass->count; i++)
        undoes |= tiling->ops.items[pass->first + i].undone;
    return undoes && (tiling->keeps_bra || pass + 1 < tiling->passes.items + tiling->passes.count);
}
