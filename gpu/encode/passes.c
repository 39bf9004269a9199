#include "gpu/encode/passes.h"

#include "gpu/encode/wide_passes.h"

typedef struct encoder {
    qs_gpu_code *code;
    const qs_program *program;
    const qs_tiling *tiling;
    qs_gpu_constants *constants;
    qs_error *err;
    qs_gpu_addresses addresses;
    qs_gpu_dense_encoder dense;
    qs_gpu_emitter emitter;
    qs_gpu_term_encoder terms;
} encoder;

/* The layout in which the forward sweep begins. For stored states, the register bits are the
 * highest bits of a tile, so that neighbouring members have neighbouring addresses. A narrow
 * circuit loads and stores its states in this layout alone. */
static qs_layout first_layout(const qs_gpu_code *code) {
    const qs_gpu_shape shape = code->shape;
    const unsigned tile_bits = shape.register_bits + shape.team_bits;
    qs_layout layout = qs_layout_plain();
    for (unsigned b = 0; code->module.stored && b < tile_bits; b++)
        layout.x_mask[b] = layout.z_mask[b] = 1U << (b + shape.team_bits) % tile_bits;
    return layout;
}

/* A narrow circuit without stored states has one launch, which runs the forward sweep, measures and
 * runs the backward sweep. */
static qs_status add_narrow(encoder *self) {
    const qs_pass *passes = self->tiling->passes.items;
    qs_gpu_pass all = {.kernel = qs_program_has_backward(self->program) ? QS_KERNEL_ADJOINT
                                                                        : QS_KERNEL_FORWARD};
    QS_TRY(qs_gpu_emit_sweep(&self->emitter, &passes[QS_FORWARD], false, &all.arguments.forward));
    QS_TRY(qs_gpu_emit_kept_tag(&self->emitter, self->emitter.layout.x_mask, QS_NARROW_BITS));
    QS_TRY(qs_gpu_add_terms(&self->terms, &passes[QS_MEASURE], &all.arguments));
    QS_TRY(qs_gpu_emit_sweep(&self->emitter, &passes[QS_BACKWARD], false, &all.arguments.backward));
    return qs_array_push(&self->code->passes, self->err, all);
}

static unsigned first_flags(const qs_program *program) {
    return QS_PASS_IS_FIRST | (program->embeddings.count ? 0 : QS_PASS_BUILDS_KET);
}

/* The forward passes of a narrow circuit with stored states, which end at `measuring`. The last
 * launch measures the terms, which `launch` then has. */
static qs_status add_stored_forward(encoder *self, const qs_pass *measuring, qs_gpu_pass *launch) {
    const qs_program *program = self->program;
    const qs_pass *first = self->tiling->passes.items, *last = measuring - 1;
    const bool is_read = qs_program_has_backward(program) || program->readouts.count;
    qs_pass_arguments *args = &launch->arguments;
    for (const qs_pass *pass = first; pass <= last; pass++) {
        args->flags = pass == first ? first_flags(program) : 0;
        if (pass->untiled) {
            QS_TRY(qs_gpu_add_untiled(&self->dense, self->tiling, pass));
        } else if (pass->count || pass == last || args->flags & QS_PASS_BUILDS_KET) {
            args->flags |= pass < last || is_read ? QS_PASS_STORES_KET : 0;
            QS_TRY(qs_gpu_emit_sweep(&self->emitter, pass, true, &args->forward));
            if (pass < last)
                QS_TRY(qs_array_push(&self->code->passes, self->err, *launch));
        }
    }
    if (last->untiled)
        QS_TRY(qs_gpu_emit_sweep(&self->emitter, &(qs_pass){.kind = QS_FORWARD}, true,
                                 &args->forward));
    QS_TRY(qs_gpu_emit_kept_tag(&self->emitter, self->emitter.layout.x_mask, QS_NARROW_BITS));
    QS_TRY(qs_gpu_add_terms(&self->terms, measuring, args));
    return qs_array_push(&self->code->passes, self->err, *launch);
}

/* The backward passes of such a circuit, which follow `measuring`. The first launch has the terms
 * of `measured`, from which it builds the bra, and the later ones have those of `idle`. */
static qs_status add_stored_backward(encoder *self, const qs_pass *measuring,
                                     qs_pass_arguments measured, qs_pass_arguments idle) {
    const qs_pass *last = self->tiling->passes.items + self->tiling->passes.count - 1;
    const qs_pass empty = {.kind = QS_BACKWARD};
    qs_gpu_pass launch = {.kernel = QS_KERNEL_ADJOINT, .arguments = measured};
    qs_pass_arguments *args = &launch.arguments;
    args->flags = self->program->readouts.count ? QS_PASS_LOADS_BRA : 0;
    for (const qs_pass *pass = measuring + !measuring[1].untiled; pass <= last; pass++) {
        if (pass->untiled) {
            QS_TRY(qs_gpu_add_untiled(&self->dense, self->tiling, pass));
            continue;
        }
        const bool stores = pass < last || self->tiling->keeps_bra;
        args->flags |= (stores ? QS_PASS_STORES_BRA : 0) |
                       (pass < last && pass > measuring ? QS_PASS_STORES_KET : 0);
        QS_TRY(qs_gpu_emit_sweep(&self->emitter, pass == measuring ? &empty : pass, stores,
                                 &args->backward));
        QS_TRY(qs_array_push(&self->code->passes, self->err, launch));
        *args = idle;
        args->flags = QS_PASS_LOADS_BRA;
    }
    return QS_OK;
}

/* A narrow circuit with stored states has one launch for each sweep, unless untiled passes divide
 * it. The readouts' kernels run between the sweeps. Both sweeps measure the terms, since the second
 * needs them for its bra. */
static qs_status add_stored(encoder *self) {
    const qs_pass *measuring = self->tiling->passes.items;
    qs_pass_arguments idle = {0};
    const qs_cell_map map = qs_gpu_map_addresses(&self->addresses, &self->emitter.layout);
    const qs_tile_addresses tile = {.loaded = map, .stored = map};
    QS_TRY(qs_gpu_add_bytes(self->constants, &tile, sizeof tile, &idle.addresses, self->err));
    QS_TRY(qs_gpu_add_no_terms(&self->terms, &idle));
    while (measuring->kind != QS_MEASURE)
        measuring++;
    qs_gpu_pass launch = {.kernel = QS_KERNEL_FORWARD, .arguments = idle};
    QS_TRY(add_stored_forward(self, measuring, &launch));
    self->code->first_backward = self->code->passes.count;
    if (!qs_program_has_backward(self->program))
        return QS_OK;
    return add_stored_backward(self, measuring, launch.arguments, idle);
}

static qs_status add_everything(encoder *self) {
    const qs_gpu_module module = self->code->module;
    QS_TRY(qs_gpu_begin_dense(&self->dense));
    QS_TRY(qs_gpu_emit_product_ops(&self->emitter));
    QS_TRY(module.wide
               ? qs_gpu_add_wide_passes(&self->emitter, &self->terms, first_flags(self->program))
               : (module.stored ? add_stored : add_narrow)(self));
    QS_TRY(qs_gpu_add_array(self->constants, self->emitter.block_quaternions,
                            &self->code->blocks.quaternions, self->err));
    self->code->blocks.n_joined = (unsigned)self->emitter.joined.count;
    QS_TRY(qs_gpu_add_array(self->constants, self->emitter.joined, &self->code->blocks.joined,
                            self->err));
    QS_TRY(qs_gpu_finish_dense(&self->dense));
    return qs_gpu_finish_terms(&self->terms);
}

qs_status qs_gpu_encode_passes(qs_gpu_code *code, const qs_tiling *tiling,
                               qs_gpu_constants *constants, qs_error *err) {
    encoder self = {
        .code = code,
        .program = code->program,
        .tiling = tiling,
        .constants = constants,
        .err = err,
        .addresses = qs_gpu_plain_addresses(code->shape, code->program->n_bits, tiling->low_bits),
        .dense = {.code = code, .constants = constants, .err = err},
        .emitter = {code, tiling, constants, err, &self.dense, &self.addresses,
                    .layout = first_layout(code)},
        .terms = {code, tiling, constants, err, &self.addresses, .layout = &self.emitter.layout}};
    const qs_status status = add_everything(&self);
    qs_gpu_term_encoder_free(&self.terms);
    qs_gpu_emitter_free(&self.emitter);
    qs_gpu_dense_encoder_free(&self.dense);
    return status;
}
