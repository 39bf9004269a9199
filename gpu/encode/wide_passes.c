/* A pass loads its tiles in the layout of its first stage, and stores them in that of its last. In
 * both, the lowest bits of a member's number must stand for the lowest address bits. That is
 * impossible only if the stage mixes amplitudes at such addresses, and then the pass gets a further
 * stage without ops. */
#include "gpu/encode/wide_passes.h"

#include <string.h>

typedef struct wide_encoder {
    qs_gpu_emitter *emitter;
    qs_gpu_term_encoder *terms;
    qs_gpu_code *code;
    const qs_tiling *tiling;
    qs_gpu_addresses *addresses;
    qs_error *err;
    /* qs_adjoint always measures and sweeps backward, so a pass needs empty arguments for what it
     * does not do. */
    qs_pass_arguments idle;
} wide_encoder;

static const qs_pass *end_of(const qs_tiling *tiling) {
    return tiling->passes.items + tiling->passes.count;
}

/* The indices at the lowest addresses, as local indices of the current pass. */
static qs_span to_local(const wide_encoder *self, const qs_span *indices) {
    qs_span local = {.capacity = indices->count};
    for (unsigned i = 0; i < indices->count; i++)
        qs_span_include(&local, qs_span_coordinates(&self->addresses->indices, indices->basis[i]));
    return local;
}

/* The subspace of the whole state's indices that a stage of `pass` mixes. */
static qs_span mixed_by(const qs_pass *pass, const qs_stage *stage) {
    qs_span mixed = {.capacity = QS_GF2_DIMENSIONS};
    for (unsigned b = 0; b < stage->n_taken; b++)
        qs_span_include(&mixed, qs_combine(pass->basis, stage->layout.x_mask[b]));
    return mixed;
}

/* The indices that `pass` shares with all later passes up to the next one that stores the ket. */
static qs_span shared_with_next(const qs_tiling *tiling, const qs_pass *pass) {
    if (pass[1].kind == QS_MEASURE)
        return tiling->final_low;
    qs_span shared = qs_pass_subspace(tiling, pass);
    while (++pass < end_of(tiling)) {
        const qs_span next = qs_pass_subspace(tiling, pass);
        shared = qs_span_intersection(&shared, &next);
        if (qs_pass_changes_ket(tiling, pass))
            break;
    }
    return shared;
}

static qs_span mixed_first(const wide_encoder *self, const qs_pass *pass) {
    const qs_stage first =
        qs_first_stage(qs_pass_ops(self->tiling, pass), self->code->shape.register_bits);
    return mixed_by(pass, &first);
}

/* Returns a basis vector of `candidates` that lies outside `space`, or 0. */
static uint32_t find_outside(const qs_span *candidates, const qs_span *space) {
    for (unsigned i = 0; i < candidates->count; i++)
        if (qs_span_reduce(space, candidates->basis[i]))
            return candidates->basis[i];
    return 0;
}

/* Chooses the indices for the lowest addresses among the `shared` ones. As far as possible they are
 * independent of both `before` and `after`. If a lies outside one subspace and b outside another,
 * then one of a, b and a ^ b lies outside both. */
static qs_span choose_low_indices(const qs_span *shared, unsigned count, qs_span before,
                                  qs_span after) {
    qs_span low = {.capacity = count};
    while (low.count < count) {
        const uint32_t a = find_outside(shared, &before), b = find_outside(shared, &after);
        uint32_t index = qs_span_reduce(&after, a) ? a : qs_span_reduce(&before, b) ? b : a ^ b;
        index = index ? index : find_outside(shared, &low);
        qs_span_include(&low, index);
        qs_span_include(&before, index);
        qs_span_include(&after, index);
    }
    return low;
}

/* Lets the members of the first or the last stage begin with the indices `low`, and adds a stage at
 * that end if the one there does not allow it or `must_add`. */
static qs_status fit_end(wide_encoder *self, const qs_span *low, bool last, bool must_add) {
    qs_schedule *schedule = &self->emitter->schedule;
    const qs_gpu_shape shape = self->code->shape;
    const qs_span local = to_local(self, low);
    const size_t count = schedule->stages.count;
    if (!must_add && qs_stage_fit_members(&schedule->stages.items[last ? count - 1 : 0],
                                          shape.register_bits, shape.team_bits, &local))
        return QS_OK;
    qs_stage added = {.layout = qs_layout_plain(), .end = last ? schedule->ops.count : 0};
    qs_stage_fit_members(&added, shape.register_bits, shape.team_bits, &local);
    QS_TRY(qs_array_push(&schedule->stages, self->err, added));
    if (!last) {
        memmove(schedule->stages.items + 1, schedule->stages.items, count * sizeof added);
        schedule->stages.items[0] = added;
    }
    return QS_OK;
}

/* Prepares the last stage of a pass that stores the ket, and the address map after it. A pass of
 * one stage has no barrier between its loads and its stores. So it either leaves each amplitude
 * where it was, or gets a second stage. */
static qs_status fit_stores(wide_encoder *self, const qs_pass *pass) {
    const qs_schedule *schedule = &self->emitter->schedule;
    const bool single = schedule->stages.count == 1;
    qs_span low = qs_gpu_low_indices(self->addresses);
    if (!self->tiling->rearranges)
        return single ? QS_OK : fit_end(self, &low, true, false);
    const qs_span shared = shared_with_next(self->tiling, pass);
    if (single && !find_outside(&low, &shared))
        return QS_OK;
    low = choose_low_indices(&shared, low.count,
                             mixed_by(pass, &schedule->stages.items[schedule->stages.count - 1]),
                             mixed_first(self, pass + 1));
    QS_TRY(fit_end(self, &low, true, single));
    qs_gpu_rearrange(self->addresses, &schedule->stages.items[schedule->stages.count - 1].layout);
    return QS_OK;
}

/* Leaves the pass's stages in the emitter's schedule, and its first layout as the current one. */
static qs_status add_stages(wide_encoder *self, const qs_pass *pass, qs_pass_arguments *args) {
    qs_gpu_emitter *emitter = self->emitter;
    const qs_schedule *schedule = &emitter->schedule;
    const qs_span indices = qs_pass_subspace(self->tiling, pass);
    const qs_span low = qs_gpu_low_indices(self->addresses);
    const bool first = pass == self->tiling->passes.items;
    qs_gpu_enter_pass(self->addresses, &indices);
    QS_TRY(qs_schedule_ops(qs_pass_ops(self->tiling, pass), self->code->shape.register_bits,
                           first ? &emitter->layout : NULL, &emitter->schedule, self->err));
    if (!first)
        QS_TRY(fit_end(self, &low, false, false));
    emitter->layout = schedule->stages.items[0].layout;

    qs_tile_addresses tile = {.loaded = qs_gpu_map_addresses(self->addresses, &emitter->layout),
                              .outer = self->addresses->outer};
    tile.stored = tile.loaded;
    if (qs_pass_changes_ket(self->tiling, pass)) {
        QS_TRY(fit_stores(self, pass));
        tile.stored = qs_gpu_map_addresses(
            self->addresses, &schedule->stages.items[schedule->stages.count - 1].layout);
    }
    return qs_gpu_add_bytes(emitter->constants, &tile, sizeof tile, &args->addresses, self->err);
}

/* Diagonal terms can be measured in any pass. If there are no others, the first backward pass
 * builds the bra itself, provided that it is the last or stores the bra anyway, and that no readout
 * adds to it. That saves a load of the ket, and a store and a load of the bra. */
static bool measures_too(const wide_encoder *self, const qs_pass *pass) {
    const qs_program *program = self->code->program;
    return pass->kind == QS_BACKWARD && pass[-1].kind == QS_MEASURE && pass->count &&
           !pass->untiled && program->n_diagonal == program->terms.count &&
           !program->readouts.count &&
           (qs_pass_undoes(self->tiling, pass) ||
            (pass + 1 == end_of(self->tiling) && !self->tiling->keeps_bra));
}

static unsigned flags_of(const wide_encoder *self, const qs_pass *pass) {
    if (pass->kind == QS_FORWARD || !qs_program_has_backward(self->code->program))
        return 0;
    if (pass->kind == QS_MEASURE)
        return QS_PASS_STORES_BRA | (pass[-1].kind == QS_MEASURE ? QS_PASS_LOADS_BRA : 0);
    return (measures_too(self, pass) ? 0 : QS_PASS_LOADS_BRA) |
           (qs_pass_undoes(self->tiling, pass) ? QS_PASS_STORES_KET | QS_PASS_STORES_BRA : 0);
}

static bool has_work(const wide_encoder *self, const qs_pass *pass) {
    if (pass->kind == QS_MEASURE)
        return !self->code->program->mode.shots && !measures_too(self, pass + 1);
    return pass->kind == QS_FORWARD || pass->count;
}

static qs_status add_launch(wide_encoder *self, const qs_pass *pass, unsigned flags) {
    qs_gpu_pass launch = {pass->kind == QS_FORWARD ? QS_KERNEL_FORWARD : QS_KERNEL_ADJOINT,
                          .arguments = self->idle};
    qs_pass_arguments *args = &launch.arguments;
    args->flags = flags;
    if (pass->kind != QS_FORWARD && !self->code->final_ket_pass)
        QS_TRY(qs_gpu_emit_kept_tag(self->emitter, self->addresses->index_at, QS_MAX_WIRES));
    QS_TRY(add_stages(self, pass, args));
    if (measures_too(self, pass))
        QS_TRY(qs_gpu_add_terms(self->terms, pass - 1, args));
    if (pass->kind == QS_MEASURE)
        QS_TRY(qs_gpu_add_terms(self->terms, pass, args));
    else
        QS_TRY(qs_gpu_emit_schedule(self->emitter, pass, qs_pass_changes_ket(self->tiling, pass),
                                    pass->kind == QS_FORWARD ? &args->forward : &args->backward));
    return qs_array_push(&self->code->passes, self->err, launch);
}

qs_status qs_gpu_add_wide_passes(qs_gpu_emitter *emitter, qs_gpu_term_encoder *terms,
                                 unsigned first_flags) {
    wide_encoder self = {.emitter = emitter,
                         .terms = terms,
                         .code = emitter->code,
                         .tiling = emitter->tiling,
                         .addresses = emitter->addresses,
                         .err = emitter->err};
    QS_TRY(qs_gpu_emit_sweep(emitter, &(qs_pass){.kind = QS_BACKWARD}, false, &self.idle.backward));
    QS_TRY(qs_gpu_add_no_terms(terms, &self.idle));

    const qs_pass *passes = self.tiling->passes.items;
    for (const qs_pass *pass = passes; pass < end_of(self.tiling); pass++) {
        if (!has_work(&self, pass))
            continue;
        self.code->first_backward += pass->kind != QS_BACKWARD;
        QS_TRY(pass->untiled
                   ? qs_gpu_add_untiled(emitter->dense, self.tiling, pass)
                   : add_launch(&self, pass, pass == passes ? first_flags : flags_of(&self, pass)));
    }
    return QS_OK;
}
