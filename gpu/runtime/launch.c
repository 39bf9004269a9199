#include "gpu/runtime/launch.h"

#include "gpu/runtime/dense.h"
#include "gpu/runtime/mixed.h"
#include "gpu/runtime/shortcut.h"
#include "gpu/runtime/stored.h"

qs_both_angles_arguments qs_gpu_both_angles(const qs_launcher *to, const qs_gpu_chunk *self,
                                            size_t shared, size_t per_row, size_t *groups) {
    const size_t group_size = (size_t)1 << to->code->module.group_bits;
    const size_t shared_groups = qs_divide_up(shared, group_size);
    *groups = shared_groups + qs_divide_up(per_row * self->row_angles.rows, group_size);
    return (qs_both_angles_arguments){self->shared_angles, self->row_angles,
                                      (unsigned)shared_groups};
}

qs_status qs_gpu_evaluate(const qs_launcher *to, const qs_gpu_chunk *self) {
    const qs_angles_arguments *shared = &self->shared_angles, *per_row = &self->row_angles;
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_EVALUATE, shared->n_nodes ? 1 : 0, shared));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_EVALUATE, per_row->n_nodes ? per_row->rows : 0, per_row);
}

static qs_status prepare(const qs_launcher *to, const qs_gpu_chunk *self) {
    const qs_angles_arguments *shared = &self->shared_angles, *per_row = &self->row_angles;
    const qs_block_arguments *blocks = &self->blocks;
    QS_TRY(qs_gpu_evaluate(to, self));
    const size_t block_items = (size_t)blocks->count << QS_GPU_MANY_REGISTER_BITS;
    size_t groups = 0;
    const qs_prepare_arguments args = {qs_gpu_both_angles(to, self,
                                                          block_items + shared->n_quaternions,
                                                          per_row->n_quaternions, &groups),
                                       *blocks};
    QS_TRY(QS_LAUNCH_GROUPS(to, QS_KERNEL_PREPARE, groups, &args));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_JOIN, (size_t)blocks->n_joined << blocks->table_bits,
                           blocks);
}

static qs_status unwind(const qs_launcher *to, const qs_angles_arguments *angles, size_t n_edges) {
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_UNWIND, angles->n_nodes && n_edges ? angles->rows : 0,
                           angles);
}

static qs_status finish(const qs_launcher *to, const qs_gpu_chunk *self) {
    size_t groups = 0;
    const qs_both_angles_arguments args = qs_gpu_both_angles(
        to, self, self->shared_angles.n_trained, self->row_angles.n_trained, &groups);
    return QS_LAUNCH_GROUPS(to, QS_KERNEL_FINISH, groups, &args);
}

/* The flags with which a launch writes or reads the kept states; see kernels/kept.cl. */
static unsigned kept_flags(const qs_gpu_code *code, size_t pass) {
    if (!qs_program_has_backward(code->program))
        return pass == code->final_ket_pass ? QS_PASS_KEEPS : 0;
    if (pass != code->final_ket_pass)
        return code->module.wide && pass < code->final_ket_pass ? QS_PASS_RESUMES : 0;
    /* A launch that only measures must leave the ket in the scratch for those after it. */
    return QS_PASS_RESUMES | (pass < code->first_backward ? QS_PASS_STORES_KET : 0);
}

static qs_status run_passes(const qs_launcher *to, qs_gpu_chunk *self, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const qs_gpu_pass *pass = &to->code->passes.items[i];
        if (pass->kernel == QS_KERNEL_MULTIPLY) {
            QS_TRY(qs_gpu_run_untiled(to, self, &pass->untiled));
            continue;
        }
        self->sweep.pass = pass->arguments;
        self->sweep.pass.flags |= self->pass_flags;
        self->sweep.pass.flags |= self->has_kept ? kept_flags(to->code, i) : 0;
        QS_TRY(QS_LAUNCH_GROUPS(to, pass->kernel, self->groups, &self->sweep));
    }
    return QS_OK;
}

/* The readouts divide by the squared norms. A wide circuit has those in its accumulators, which are
 * otherwise added up only after the last pass, so the norms' accumulators are added up here. For a
 * narrow circuit that launch is empty. */
static qs_status read_out(const qs_launcher *to, const qs_gpu_chunk *self) {
    qs_sum_arguments norms = self->row_sums;
    norms.from += (self->readout.norms - norms.to) * norms.length;
    norms.to = self->readout.norms;
    QS_TRY(QS_LAUNCH_GROUPS(to, QS_KERNEL_ADD_UP, self->row_accumulators ? self->sweep.rows : 0,
                            &norms));
    return qs_gpu_read_out(to, self->readout);
}

/* Adds up the work-groups' accumulators of shared overlaps. If the work-groups are few, a launch
 * would cost more than the sums, so the finish part takes the accumulators as an overlap's parts.
 */
static qs_status add_group_sums(const qs_launcher *to, qs_gpu_chunk *self) {
    enum { FEW_PARTS = 8 };
    if (self->group_sums.length > FEW_PARTS)
        return QS_LAUNCH_GROUPS(to, QS_KERNEL_ADD_UP,
                                QS_AXES * (size_t)to->code->quads[false].n_overlaps,
                                &self->group_sums);
    self->shared_angles.overlaps = self->group_sums.from;
    self->shared_angles.parts = self->group_sums.length;
    return QS_OK;
}

/* Adds up each shared weight's edges. Those of the per-row program are first added up over the
 * rows, unless they are few enough for one work-group to add at once. */
static qs_status add_weight_edges(const qs_launcher *to, qs_gpu_chunk *self) {
    enum { FEW_TERMS = 64 };
    qs_weight_arguments *args = &self->weights;
    const size_t rows = self->edge_sums.length;
    if (!to->code->module.dense && self->weight_edges * rows <= QS_PART_TERMS) {
        args->row_edges = self->edge_sums.from;
        args->parts = (unsigned)rows;
    } else {
        QS_TRY(QS_LAUNCH_GROUPS(to, QS_KERNEL_ADD_UP, self->weight_edges * self->edge_sums.parts,
                                &self->edge_sums));
    }
    if (to->code->module.dense && (size_t)to->code->most_weight_edges * args->parts <= FEW_TERMS)
        return QS_LAUNCH_ITEMS(to, QS_KERNEL_SHORT_SUMS, args->n_weights, args);
    return QS_LAUNCH_GROUPS(to, QS_KERNEL_WEIGHT_SUMS, args->n_weights, args);
}

qs_status qs_gpu_write_gradients(const qs_launcher *to, qs_gpu_chunk *self) {
    const qs_program *program = to->code->program;
    const qs_angles_arguments *per_row = &self->row_angles;
    QS_TRY(unwind(to, &self->shared_angles, program->shared_angles.n_edges));
    QS_TRY(unwind(to, per_row, program->row_angles.n_edges));
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_ROW_GRADS, (size_t)per_row->rows * per_row->n_sources,
                           per_row));
    return qs_mode_sums_weights(program->mode) ? add_weight_edges(to, self) : QS_OK;
}

/* Launches everything after the last pass: the sums of the accumulators, the expectations' outputs,
 * and the finish part of the call. */
static qs_status conclude(const qs_launcher *to, qs_gpu_chunk *self) {
    const qs_program *program = to->code->program;
    const size_t rows = self->sweep.rows;
    QS_TRY(QS_LAUNCH_GROUPS(to, QS_KERNEL_ADD_UP, self->row_accumulators, &self->row_sums));
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_OUTPUTS, rows * self->sweep.n_expectations, &self->sweep));
    QS_TRY(add_group_sums(to, self));
    QS_TRY(qs_gpu_finish_quads(to, self));
    if (program->trains_embeddings)
        QS_TRY(qs_gpu_unembed(to, self->embed));
    QS_TRY(finish(to, self));
    return qs_gpu_write_gradients(to, self);
}

static qs_status go_forward(const qs_launcher *to, qs_gpu_chunk *self) {
    QS_TRY(prepare(to, self));
    QS_TRY(qs_gpu_prepare_quads(to, self));
    if (to->code->program->embeddings.count)
        QS_TRY(qs_gpu_embed(to, self->embed));
    return run_passes(to, self, 0, to->code->first_backward);
}

static qs_status go_backward(const qs_launcher *to, qs_gpu_chunk *self) {
    QS_TRY(run_passes(to, self, to->code->first_backward, to->code->passes.count));
    return conclude(to, self);
}

qs_status qs_gpu_launch_forward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                const qs_slice *chunk, qs_error *err) {
    qs_gpu_chunk self = qs_gpu_lay_out(code, &slot->limits, chunk->rows);
    return go_forward(&(qs_launcher){slot, code, err}, &self);
}

qs_status qs_gpu_launch_backward(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                                 const qs_slice *chunk, qs_error *err) {
    qs_gpu_chunk self = qs_gpu_lay_out(code, &slot->limits, chunk->rows);
    return go_backward(&(qs_launcher){slot, code, err}, &self);
}

qs_status qs_gpu_launch_sweeps(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                               const qs_slice *chunk, qs_error *err) {
    const qs_program *program = code->program;
    qs_gpu_chunk self = qs_gpu_lay_out(code, &slot->limits, chunk->rows);
    const qs_launcher to = {slot, code, err};
    self.has_kept = chunk->kept.data && slot->buffers[QS_KEPT_STATES].address;

    QS_TRY(go_forward(&to, &self));
    if (program->mode.shots)
        return qs_gpu_draw(&to, self.readout, chunk->draws);
    if (program->readouts.count)
        QS_TRY(read_out(&to, &self));
    return go_backward(&to, &self);
}

qs_status qs_gpu_launch_chunk(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err) {
    if (code->mixed)
        return qs_gpu_launch_mixed(slot, code, chunk, err);
    return code->shortcut ? qs_gpu_launch_shortcut(slot, code->shortcut, chunk, err)
                          : qs_gpu_launch_sweeps(slot, code, chunk, err);
}
