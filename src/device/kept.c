#include "device/kept.h"

#include "compile/linear.h"
#include "compile/tile.h"

#include <math.h>
#include <string.h>

size_t qs_kept_row_bytes(const qs_program *program, qs_precision precision) {
    return QS_KEPT_HEADER +
           qs_round_up(2 * qs_real_size(precision) << program->n_bits, QS_KEPT_ALIGNMENT);
}

/* A state of few bits takes about as long to store as to compute. On the CPU that holds for every
 * state that stays in the cache. No backend keeps a density matrix, whose gradient may need
 * checkpoints too. */
static bool is_worth_keeping(const qs_program *program, bool queued) {
    enum { LEAST_QUEUED_BITS = 6 };
    if (program->mixed)
        return false;
    return queued ? program->n_bits >= LEAST_QUEUED_BITS : program->n_bits > QS_NARROW_BITS;
}

qs_kept_rows qs_kept_rows_of(const qs_batch *batch, const qs_program *program, bool queued) {
    const qs_kept_states *kept = batch->kept;
    if (!kept || !kept->row_bytes || !batch->outputs.rows || !is_worth_keeping(program, queued) ||
        kept->filled != qs_program_has_backward(program))
        return (qs_kept_rows){0};
    return (qs_kept_rows){kept->data, kept->row_bytes};
}

/* The part of the forward sweep that a kept state saves, counted in rotations of the whole state.
 * A GPU runs its large dense ops in any case. */
static double saved_rotations(const qs_program *program, bool queued) {
    double rotations = 0;
    for (size_t i = program->n_product_ops; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        const int mixed_bits = op->kind == QS_OP_ROTATION ? 1 : op->n_targets;
        if (!queued || mixed_bits <= 2)
            rotations += ldexp(1, mixed_bits - 1 - (int)op->n_conditions);
    }
    /* A real state has half the bytes, but its rotations take about a third of the time. */
    return program->real ? rotations * 2 / 3 : rotations;
}

/* Whether a GPU is likely to take a shortcut for many rows, which has no final states to keep. A
 * wrong guess costs only time. Interpolation needs a grid of three points for each per-row use of
 * an input. */
static bool has_shortcut(const qs_program *program, size_t rows) {
    const qs_linear_rates rates = {
        .product = 0.8, .columns = 1.2, .grain = qs_max(1, (size_t)1 << 20 >> program->n_bits)};
    if (program->linear && qs_linear_is_bare(program->linear) &&
        qs_linear_pays(program, rates, rows))
        return true;
    double points = 1;
    for (size_t f = 0; f < program->row_angles.factors.count; f++)
        points *=
            program->row_angles.factors.items[f].half_angle.source < program->n_inputs ? 3 : 1;
    return program->mode.linear != QS_LINEAR_NEVER && !program->readouts.count &&
           !program->embeddings.count && !program->row_angles.nodes.count &&
           !program->mode.row_weights && 4 * points < (double)rows;
}

/* On the host, most of the cost is that the system must map fresh pages. */
bool qs_kept_saves_time(const qs_program *program, size_t rows, bool queued) {
    enum { LEAST_HOST_ROTATIONS = 64, LEAST_QUEUED_ROTATIONS = 24 };
    if (program->mode.shots || !is_worth_keeping(program, queued))
        return false;
    const double rotations = saved_rotations(program, queued);
    if (!queued)
        return rotations >= LEAST_HOST_ROTATIONS;
    return rotations >= LEAST_QUEUED_ROTATIONS && !has_shortcut(program, rows);
}

/* One step of a multiplicative hash. The multiplier is 2^64 divided by the golden ratio. */
static uint64_t mix(uint64_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static uint64_t mix_op(uint64_t hash, const qs_program *program, const qs_op *op) {
    hash = mix(mix(mix(hash, op->kind | op->n_conditions << 8), op->x_mask), op->z_mask);
    for (uint32_t c = op->first_condition; c < op->first_condition + op->n_conditions; c++)
        hash =
            mix(mix(hash, program->conditions.items[c].mask), program->conditions.items[c].value);
    for (uint32_t t = op->first_target; t < op->first_target + op->n_targets; t++)
        hash = mix(mix(hash, program->targets.items[t].x_mask), program->targets.items[t].z_mask);
    return hash;
}

uint64_t qs_kept_tag(const qs_program *program, const uint32_t *order, size_t count) {
    uint64_t hash = mix(count, program->n_bits << 1 | program->real);
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, order[i]);
    for (size_t i = 0; i < program->ops.count; i++)
        hash = mix_op(hash, program, &program->ops.items[i]);
    return hash | 1;
}

uint64_t qs_kept_tag_of(qs_kept_rows kept, size_t row) {
    uint64_t tag = 0;
    memcpy(&tag, kept.data + row * kept.row_bytes, sizeof tag);
    return tag;
}

void qs_kept_set_tag(qs_kept_rows kept, size_t row, uint64_t tag) {
    memcpy(kept.data + row * kept.row_bytes, &tag, sizeof tag);
}
