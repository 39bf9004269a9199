#include "compile/tile.h"

#include "base/gf2.h"
#include "base/integers.h"
#include "compile/stage.h"

#include <stdlib.h>
#include <string.h>

/* A pass stops looking after this many term groups that do not fit, which keeps the cost linear. */
enum { MAX_MISSES = 4096 };

static void include_low_bits(qs_span *space, unsigned count) {
    for (unsigned bit = 0; space->count < count; bit++)
        qs_span_include(space, 1U << bit);
}

static uint32_t local_mask(const qs_span *space, uint32_t mask) {
    return qs_dot_each(space->basis, space->count, mask);
}

/* A term group has the program's terms from `first` up to `end`. Groups are placed in the order of
 * their ranks. */
typedef struct term_group {
    uint32_t first, end, rank;
} term_group;

/* The subspace of a pass while it grows. It must be left with `low_bits` dimensions in common with
 * the tiler's `anchor`, so `with_anchor`, the sum of the two, has a capacity of its own. */
typedef struct growing_space {
    qs_span own, with_anchor;
} growing_space;

static bool grow(growing_space *space, uint32_t x_mask) {
    if (!qs_span_reduce(&space->own, x_mask))
        return true;
    return space->own.count < space->own.capacity && qs_span_include(&space->with_anchor, x_mask) &&
           qs_span_include(&space->own, x_mask);
}

typedef struct tiler {
    const qs_program *program;
    qs_tiling *tiling;
    unsigned low_bits, most_targets;
    bool twists;
    bool (*tiles_dense)(const qs_op *op);
    qs_span anchor;           /* the indices that may be at the lowest addresses */
    growing_space growing;    /* of the pass that is being filled */
    qs_stage_targets stage;   /* its last stage so far, unless the capacity is 0 */
    qs_span space;            /* of the pass that was closed last */
    size_t n_to_retrace;      /* the forward passes whose subspaces the backward sweep may take */
    size_t n_offered;         /* the pass may take only the first so many ops of the sweep */
    QS_ARRAY(qs_op) sweep;    /* the ops of the forward or backward sweep, in its order */
    QS_ARRAY(uint32_t) whole; /* the program's indices of those ops */
    QS_ARRAY(term_group) groups;
    qs_error *err;
} tiler;

/* The first pass has the lowest bits as its basis. */
static void open_pass(tiler *self) {
    const unsigned tile_bits = self->tiling->tile_bits;
    self->n_offered = self->sweep.count;
    self->growing = (growing_space){{.capacity = tile_bits}, self->anchor};
    self->growing.with_anchor.capacity =
        (unsigned)qs_min(self->anchor.count + tile_bits - self->low_bits, QS_GF2_DIMENSIONS);
    if (!self->tiling->passes.count)
        include_low_bits(&self->growing.own, tile_bits);
}

static void include_if_high(const tiler *self, qs_span *x_masks, uint32_t x_mask) {
    if (qs_span_reduce(x_masks, x_mask) >> self->low_bits)
        qs_span_include(x_masks, x_mask);
}

/* Changes the low bits of the basis vectors above `low_bits`, so that as many as possible of the
 * ops from `first` up to `end` have a local X mask without low bits. The subspace stays the
 * same. */
static void twist(tiler *self, size_t first, size_t end) {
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

static qs_status close_pass(tiler *self, qs_pass_kind kind, size_t first, size_t end) {
    qs_pass pass = {.kind = kind,
                    .outer = (uint32_t)(((uint64_t)1 << self->program->n_bits) - 1),
                    .first = first,
                    .count = end - first};
    self->space = self->growing.own;
    for (unsigned i = 0; i < self->anchor.count; i++)
        qs_span_include(&self->space, self->anchor.basis[i]);
    include_low_bits(&self->space, self->space.capacity);
    if (self->twists && kind != QS_MEASURE && self->tiling->passes.count)
        twist(self, first, end);
    memcpy(pass.basis, self->space.basis, self->space.count * sizeof *pass.basis);
    pass.outer &= ~qs_span_pivots(&self->space);
    return qs_array_push(&self->tiling->passes, self->err, pass);
}

/* A pass that changes the ket may move any of its indices to the lowest addresses. Any other pass
 * leaves the choice to the last one that did. */
static void move_anchor(tiler *self, bool changes_ket) {
    if (self->tiling->rearranges)
        self->anchor =
            changes_ket ? self->space : qs_span_intersection(&self->anchor, &self->space);
}

/* Whether the backward sweep has anything to do at an op. */
static bool is_visited(const qs_op *op) {
    return op->trained || op->undone;
}

static bool is_untiled(const tiler *self, const qs_op *op) {
    return op->n_targets && (op->n_targets > self->most_targets || !self->tiles_dense(op));
}

/* Extends the subspace and the stage by all the targets, or else leaves both as they are. */
static bool include_targets(tiler *self, const qs_target *targets, uint32_t count) {
    qs_stage_targets stage = self->stage;
    for (uint32_t t = 0; stage.capacity && t < count; t++)
        if (qs_stage_include(&stage, targets[t]) == QS_NONE)
            return false;
    growing_space grown = self->growing;
    for (uint32_t t = 0; t < count; t++)
        if (!grow(&grown, targets[t].x_mask))
            return false;
    self->stage = stage;
    self->growing = grown;
    return true;
}

/* Takes an op into the pass if that can hold its X masks. list_sweep has reserved room for every
 * op. */
static bool take_op(void *context, uint32_t index) {
    tiler *self = context;
    const qs_op *op = &self->sweep.items[index];
    const qs_target own = {op->x_mask, op->z_mask};
    if (index >= self->n_offered || is_untiled(self, op) ||
        !(op->n_targets ? include_targets(self, self->program->targets.items + op->first_target,
                                          op->n_targets)
                        : include_targets(self, &own, op->x_mask != 0)))
        return false;
    self->tiling->whole_ops.items[self->tiling->whole_ops.count++] = self->whole.items[index];
    return true;
}

/* Fills a pass stage by stage. As the subspace runs out of ready ops, the stages get thin. If
 * `trims`, and just one or two such stages follow the last full one, their ops go back to wait,
 * unless they end the sweep. */
static void take_stages(tiler *self, qs_picker *picker, bool trims) {
    enum { MOST_THIN = 2 };
    size_t *count = &self->tiling->whole_ops.count, full_count = 0, before = 0;
    qs_picker full_picker = *picker;
    growing_space full_space = self->growing;
    unsigned n_thin = 0; /* since the last full stage */
    do {
        before = *count;
        self->stage.count = 0;
        qs_picker_round(picker, take_op, self);
        n_thin += self->stage.count > 0;
        if (self->stage.count == self->stage.capacity) {
            full_count = *count;
            full_picker = *picker;
            full_space = self->growing;
            n_thin = 0;
        }
    } while (*count > before && picker->n_waiting);
    if (trims && full_count && picker->n_waiting && n_thin && n_thin <= MOST_THIN) {
        *count = full_count;
        *picker = full_picker;
        self->growing = full_space;
    }
}

/* Where tiles are rearranged, a greedy pass could leave the next one too little in common with it.
 * So the backward passes take the subspaces and the ops of the forward ones, for as long as that
 * works. Returns whether this pass has taken any op in that way. */
static bool retrace(tiler *self, qs_picker *picker) {
    if (!self->n_to_retrace)
        return false;
    const qs_pass *forward = &self->tiling->passes.items[--self->n_to_retrace];
    const size_t first = self->tiling->whole_ops.count;
    if (self->n_to_retrace) { /* the first pass also takes product ops */
        self->n_offered = qs_picker_next(picker);
        for (size_t i = forward->first; i < forward->first + forward->count; i++)
            self->n_offered += is_visited(&self->tiling->ops.items[i]);
    }
    bool fits = true;
    for (unsigned i = 0; i < self->tiling->tile_bits; i++)
        fits &= grow(&self->growing, forward->basis[i]);
    if (fits)
        take_stages(self, picker, false);
    if (self->tiling->whole_ops.count > first)
        return true;
    self->n_to_retrace = 0;
    open_pass(self);
    return false;
}

static void fill_pass(tiler *self, qs_picker *picker) {
    open_pass(self);
    if (!self->stage.capacity)
        qs_picker_round(picker, take_op, self);
    else if (!retrace(self, picker))
        take_stages(self, picker, true);
}

static qs_status add_local_op(tiler *self, qs_op op) {
    qs_tiling *tiling = self->tiling;
    const uint32_t first = (uint32_t)tiling->conditions.count;
    for (uint32_t i = 0; i < op.n_conditions; i++) {
        qs_condition condition = self->program->conditions.items[op.first_condition + i];
        condition.mask = local_mask(&self->space, condition.mask);
        QS_TRY(qs_array_push(&tiling->conditions, self->err, condition));
    }
    const uint32_t first_target = (uint32_t)tiling->targets.count;
    for (uint32_t t = 0; t < op.n_targets; t++) {
        const qs_target whole = self->program->targets.items[op.first_target + t];
        const qs_target local = {qs_span_coordinates(&self->space, whole.x_mask),
                                 local_mask(&self->space, whole.z_mask)};
        QS_TRY(qs_array_push(&tiling->targets, self->err, local));
    }
    op.first_target = first_target;
    op.x_mask = qs_span_coordinates(&self->space, op.x_mask);
    op.z_mask = local_mask(&self->space, op.z_mask);
    op.first_condition = first;
    return qs_array_push(&tiling->ops, self->err, op);
}

static qs_status list_op(tiler *self, size_t index) {
    QS_TRY(qs_array_push(&self->sweep, self->err, self->program->ops.items[index]));
    return qs_array_push(&self->whole, self->err, (uint32_t)index);
}

static qs_status list_forward(tiler *self) {
    for (size_t i = self->program->n_product_ops; i < self->program->ops.count; i++)
        QS_TRY(list_op(self, i));
    return QS_OK;
}

/* The ops come in the reverse of the order that the forward passes gave them, so that the backward
 * passes fill as well as those did. */
static qs_status list_backward(tiler *self) {
    const size_t n_product_ops = self->program->n_product_ops;
    for (size_t n = self->program->ops.count; n--;) {
        const size_t i = n < n_product_ops ? n : self->tiling->whole_ops.items[n - n_product_ops];
        if (is_visited(&self->program->ops.items[i]))
            QS_TRY(list_op(self, i));
    }
    return QS_OK;
}

static qs_status list_sweep(tiler *self, qs_pass_kind kind) {
    self->sweep.count = self->whole.count = 0;
    QS_TRY(kind == QS_FORWARD ? list_forward(self) : list_backward(self));
    return qs_array_reserve(&self->tiling->whole_ops, self->sweep.count, self->err);
}

static qs_status add_tiled_pass(tiler *self, qs_pass_kind kind, qs_picker *picker) {
    qs_tiling *tiling = self->tiling;
    const size_t first = tiling->ops.count;
    fill_pass(self, picker);
    QS_TRY(close_pass(self, kind, first, tiling->whole_ops.count));
    bool changes_ket = kind == QS_FORWARD;
    for (size_t i = first; i < tiling->whole_ops.count; i++) {
        const qs_op *op = &self->program->ops.items[tiling->whole_ops.items[i]];
        changes_ket |= op->undone;
        QS_TRY(add_local_op(self, *op));
    }
    move_anchor(self, changes_ket && (kind != QS_FORWARD || picker->n_waiting));
    return QS_OK;
}

/* The op's subspace is that of all indices, so its local masks are its whole ones. */
static qs_status add_untiled_pass(tiler *self, qs_pass_kind kind, uint32_t index) {
    qs_tiling *tiling = self->tiling;
    const qs_pass pass = {.kind = kind, .untiled = true, .first = tiling->ops.count, .count = 1};
    self->space = (qs_span){.capacity = self->program->n_bits};
    include_low_bits(&self->space, self->space.capacity);
    tiling->whole_ops.items[tiling->whole_ops.count++] = self->whole.items[index];
    QS_TRY(add_local_op(self, self->sweep.items[index]));
    return qs_array_push(&tiling->passes, self->err, pass);
}

static qs_status add_sweep(tiler *self, qs_pass_kind kind) {
    QS_TRY(list_sweep(self, kind));
    qs_picker picker = {.list = qs_program_ops(self->program)};
    picker.list.ops = self->sweep.items;
    picker.list.count = self->sweep.count;
    do {
        const uint32_t next = qs_picker_next(&picker);
        const bool untiled = self->tiling->passes.count && next < self->sweep.count &&
                             is_untiled(self, &self->sweep.items[next]);
        if (untiled)
            qs_picker_take_next(&picker);
        QS_TRY(untiled ? add_untiled_pass(self, kind, next) : add_tiled_pass(self, kind, &picker));
    } while (qs_picker_next(&picker) < self->sweep.count);
    return QS_OK;
}

static int compare_ranks(const void *first, const void *second) {
    const term_group *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Lists the diagonal group, and then the others in the order in which the circuit first names them.
 * Neighbours in a Hamiltonian tend to share wires, so that order fills fewer passes than the order
 * of the masks does. */
static qs_status list_term_groups(tiler *self) {
    const qs_program_term *terms = self->program->terms.items;
    const size_t count = self->program->terms.count;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        end = (uint32_t)qs_term_group_end(terms, first, count);
        uint32_t earliest = terms[first].declared;
        for (uint32_t i = first; i < end; i++)
            earliest = (uint32_t)qs_min(earliest, terms[i].declared);
        QS_TRY(qs_array_push(&self->groups, self->err,
                             (term_group){first, end, terms[first].x ? 1 + earliest : 0}));
    }
    if (count)
        qsort(self->groups.items, self->groups.count, sizeof *self->groups.items, compare_ranks);
    return qs_array_reserve(&self->tiling->whole_terms, count, self->err);
}

/* Takes a group into the pass if the subspace can hold its X mask. list_term_groups has reserved
 * room for every term. */
static bool take_term_group(tiler *self, term_group group) {
    if (!grow(&self->growing, self->program->terms.items[group.first].x))
        return false;
    for (uint32_t i = group.first; i < group.end; i++)
        self->tiling->whole_terms.items[self->tiling->whole_terms.count++] = i;
    return true;
}

/* Takes those of the groups from number `next` on that fit into the subspace. The others stay in
 * order at the end of the list, and the index of the first of them is returned. */
static size_t take_terms(tiler *self, size_t next) {
    term_group *groups = self->groups.items;
    size_t end = next, misses = 0;
    for (; end < self->groups.count && misses < MAX_MISSES; end++)
        if (!take_term_group(self, groups[end]))
            groups[next + misses++] = groups[end];
    if (misses)
        memmove(groups + end - misses, groups + next, misses * sizeof *groups);
    return end - misses;
}

static qs_status add_measuring_passes(tiler *self) {
    const qs_program *program = self->program;
    qs_tiling *tiling = self->tiling;
    QS_TRY(list_term_groups(self));
    size_t next = 0;
    do {
        const size_t first = tiling->terms.count;
        open_pass(self);
        next = take_terms(self, next);
        QS_TRY(close_pass(self, QS_MEASURE, first, tiling->whole_terms.count));
        move_anchor(self, false);
        for (size_t i = first; i < tiling->whole_terms.count; i++) {
            qs_program_term term = program->terms.items[tiling->whole_terms.items[i]];
            term.x = qs_span_coordinates(&self->space, term.x);
            term.z = local_mask(&self->space, term.z);
            QS_TRY(qs_array_push(&tiling->terms, self->err, term));
        }
    } while (next < self->groups.count);
    return QS_OK;
}

qs_status qs_tile(const qs_program *program, qs_tile_shape shape, qs_tiling *tiling,
                  qs_error *err) {
    const unsigned room =
        shape.tile_bits - (shape.tile_bits < program->n_bits ? shape.low_bits : 0);
    tiler self = {.program = program,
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
    include_low_bits(&self.anchor, shape.low_bits);
    qs_status status = add_sweep(&self, QS_FORWARD);
    self.anchor.count = shape.low_bits;
    tiling->final_low = self.anchor;
    self.n_to_retrace = shape.rearranges ? tiling->passes.count : 0;
    if (status == QS_OK)
        status = add_measuring_passes(&self);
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
