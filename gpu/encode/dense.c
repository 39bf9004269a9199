#include "gpu/encode/dense.h"

#include "base/reals.h"

#include <stdlib.h>

static const qs_angle_program *angles_of(const qs_program *program, bool per_row) {
    return per_row ? &program->row_angles : &program->shared_angles;
}

static unsigned most_weight_edges(const qs_program *program) {
    const uint32_t *shared = program->shared_angles.first_edge.items + program->n_inputs;
    const uint32_t *per_row = program->row_angles.first_edge.items + program->n_inputs;
    size_t most = 0;
    for (size_t w = 0; w < program->n_weights; w++)
        most = qs_max(most, shared[w + 1] - shared[w] + per_row[w + 1] - per_row[w]);
    return (unsigned)most;
}

qs_status qs_gpu_begin_dense(qs_gpu_dense_encoder *self) {
    const qs_program *program = self->code->program;
    if (!self->code->module.dense)
        return QS_OK;
    self->code->most_weight_edges = most_weight_edges(program);
    for (int per_row = 0; per_row < 2; per_row++)
        QS_TRY(qs_gpu_add_array(self->constants, angles_of(program, per_row)->entries,
                                &self->operands[per_row], self->err));
    return qs_gpu_add_reals(self->constants, program->entries.items, program->entries.count,
                            self->code->module.precision, &self->constant_entries, self->err);
}

static qs_matrix_use use_of(const qs_gpu_dense_encoder *self, const qs_op *op, bool backward) {
    const size_t part_bytes =
        op->constant ? qs_real_size(self->code->module.precision) : sizeof(qs_operand);
    const unsigned array = op->constant ? self->constant_entries : self->operands[op->per_row];
    return (qs_matrix_use){
        .entries = array + (unsigned)(2 * part_bytes * op->first_entry / sizeof(uint32_t)),
        .bits = op->n_targets,
        .flags = (op->constant ? QS_USE_IS_CONSTANT : 0) | (backward ? QS_USE_IS_ADJOINT : 0),
        .first_sum = backward && op->trained ? 0 : QS_NONE};
}

qs_status qs_gpu_add_quad_use(qs_gpu_dense_encoder *self, const qs_op *op, bool backward,
                              bool swapped, unsigned *number, qs_quad_op *out) {
    const qs_program *program = self->code->program;
    const qs_angle_program *angles = angles_of(program, op->per_row);
    const unsigned index = (unsigned)self->uses[op->per_row].count;
    qs_matrix_use use = use_of(self, op, backward);
    use.flags |= swapped ? QS_USE_IS_SWAPPED : 0;
    *number = angles->n_quaternions + QS_QUAD_QUATERNIONS * index;
    *out = (qs_quad_op){0};
    for (unsigned t = 0; t < op->n_targets; t++)
        out->z_masks[t ^ swapped] = program->targets.items[op->first_target + t].z_mask;
    if (backward && op->trained) {
        out->overlaps = angles->n_trained + QS_QUAD_OVERLAPS * self->n_trained[op->per_row]++;
        use.first_sum = QS_AXES * out->overlaps;
    }
    if (!backward && !op->constant)
        self->code->quads[op->per_row].n_checked = index + 1;
    return qs_array_push(&self->uses[op->per_row], self->err, use);
}

/* Writes where an op's vectors lie. Their amplitudes 0 are the indices at which every target is 0
 * and every condition holds. */
static qs_status add_vectors(qs_gpu_dense_encoder *self, const qs_op *op,
                             qs_product_arguments *args) {
    const qs_program *program = self->code->program;
    const qs_target *targets = program->targets.items + op->first_target;
    qs_coset firsts = {.dimension = program->n_bits};
    for (unsigned b = 0; b < program->n_bits; b++)
        firsts.basis[b] = 1U << b;
    for (unsigned t = 0; t < op->n_targets; t++)
        qs_coset_restrict(&firsts, targets[t].z_mask, 0);
    for (uint32_t i = 0; i < op->n_conditions; i++) {
        const qs_condition condition = program->conditions.items[op->first_condition + i];
        qs_coset_restrict(&firsts, condition.mask, condition.value);
    }
    args->origin = firsts.origin;
    args->free_bits = firsts.dimension;
    uint32_t basis[QS_GF2_DIMENSIONS] = {0}, moves[1 << QS_MAX_UNITARY_WIRES] = {0};
    for (unsigned b = 0; b < firsts.dimension; b++)
        basis[b] = firsts.basis[b];
    for (uint32_t a = 1; a < 1U << op->n_targets; a++)
        moves[a] = moves[a & (a - 1)] ^ targets[qs_lowest_bit(a)].x_mask;
    QS_TRY(qs_gpu_add_bytes(self->constants, basis, sizeof basis, &args->basis, self->err));
    return qs_gpu_add_bytes(self->constants, moves, sizeof *moves << op->n_targets, &args->moves,
                            self->err);
}

qs_status qs_gpu_add_untiled(qs_gpu_dense_encoder *self, const qs_tiling *tiling,
                             const qs_pass *pass) {
    const qs_op *op = &self->code->program->ops.items[tiling->whole_ops.items[pass->first]];
    const bool backward = pass->kind == QS_BACKWARD;
    const bool is_last = pass + 1 == tiling->passes.items + tiling->passes.count;
    const qs_matrix_use use = use_of(self, op, backward);
    qs_gpu_pass launch = {.kernel = QS_KERNEL_MULTIPLY,
                          .untiled = {.product = {.per_row = op->per_row, .bits = op->n_targets},
                                      .checked = !backward && !op->constant,
                                      .trained = backward && op->trained,
                                      .undoes_bra = backward && (!is_last || tiling->keeps_bra)}};
    QS_TRY(add_vectors(self, op, &launch.untiled.product));
    QS_TRY(qs_gpu_add_bytes(self->constants, &use, sizeof use, &launch.untiled.use, self->err));
    return qs_array_push(&self->code->passes, self->err, launch);
}

qs_status qs_gpu_finish_dense(qs_gpu_dense_encoder *self) {
    for (int per_row = 0; self->code->module.dense && per_row < 2; per_row++) {
        qs_gpu_quads *quads = &self->code->quads[per_row];
        quads->count = (unsigned)self->uses[per_row].count;
        QS_TRY(qs_gpu_add_array(self->constants, self->uses[per_row], &quads->uses, self->err));
    }
    return QS_OK;
}

void qs_gpu_dense_encoder_free(qs_gpu_dense_encoder *self) {
    free(self->uses[0].items);
    free(self->uses[1].items);
}
