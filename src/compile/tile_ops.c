/* Chooses the ops of a pass, greedily and in the order of the sweep. */
#include "compile/tiler.h"

bool qs_tiler_leaves_untiled(const qs_tiler *self, const qs_op *op) {
    return op->n_targets && (op->n_targets > self->most_targets || !self->tiles_dense(op));
}

/* Extends the subspace and the stage by all the targets, or else leaves both as they are. */
static bool include_targets(qs_tiler *self, const qs_target *targets, uint32_t count) {
    qs_stage_targets stage = self->stage;
    for (uint32_t t = 0; stage.capacity && t < count; t++)
        if (qs_stage_include(&stage, targets[t]) == QS_NONE)
            return false;
    qs_growing_space grown = self->growing;
    for (uint32_t t = 0; t < count; t++)
        if (!qs_grow_space(&grown, targets[t].x_mask))
            return false;
    self->stage = stage;
    self->growing = grown;
    return true;
}

/* Takes an op into the pass if that can hold its X masks. list_sweep has reserved room for every
 * op. */
static bool take_op(void *context, uint32_t index) {
    qs_tiler *self = context;
    const qs_op *op = &self->sweep.items[index];
    const qs_target own = {op->x_mask, op->z_mask};
    if (index >= self->n_offered || qs_tiler_leaves_untiled(self, op) ||
        !(op->n_targets ? include_targets(self, self->program->targets.items + op->first_target,
                                          op->n_targets)
                        : include_targets(self, &own, op->x_mask != 0)))
        return false;
    self->tiling->whole_ops.items[self->tiling->whole_ops.count++] = self->whole.items[index];
    return true;
}

/* Fills a pass stage by stage. As the subspace runs out of ready ops, the stages get thin. If
 * `trims`, and just one or two such stages follow the last full one, their ops go back to wait,
 * unless the end of the sweep or an untiled pass comes next. */
static void take_stages(qs_tiler *self, qs_picker *picker, bool trims) {
    enum { MOST_THIN = 2 };
    size_t *count = &self->tiling->whole_ops.count, full_count = 0, before = 0;
    qs_picker full_picker = *picker;
    qs_growing_space full_space = self->growing;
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
    if (trims && full_count && n_thin && n_thin <= MOST_THIN && picker->n_waiting &&
        !qs_tiler_leaves_untiled(self, &self->sweep.items[qs_picker_next(picker)])) {
        *count = full_count;
        *picker = full_picker;
        self->growing = full_space;
    }
}

/* Where tiles are rearranged, a greedy pass could leave the next one too little in common with it.
 * So the backward passes take the subspaces and the ops of the forward ones, for as long as that
 * works. Returns whether this pass has taken any op in that way. */
static bool retrace(qs_tiler *self, qs_picker *picker) {
    if (!self->n_to_retrace)
        return false;
    const qs_pass *forward = &self->tiling->passes.items[--self->n_to_retrace];
    const size_t first = self->tiling->whole_ops.count;
    if (self->n_to_retrace) { /* the first pass also takes product ops */
        self->n_offered = qs_picker_next(picker);
        for (size_t i = forward->first; i < forward->first + forward->count; i++)
            self->n_offered += qs_op_is_visited(&self->tiling->ops.items[i]);
    }
    bool fits = true;
    for (unsigned i = 0; i < self->tiling->tile_bits; i++)
        fits &= qs_grow_space(&self->growing, forward->basis[i]);
    if (fits)
        take_stages(self, picker, false);
    if (self->tiling->whole_ops.count > first)
        return true;
    self->n_to_retrace = 0;
    qs_tiler_open(self);
    return false;
}

void qs_tiler_fill(qs_tiler *self, qs_picker *picker) {
    qs_tiler_open(self);
    if (!self->stage.capacity)
        qs_picker_round(picker, take_op, self);
    else if (!retrace(self, picker))
        take_stages(self, picker, true);
}
