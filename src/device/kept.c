#include "device/kept.h"

#include "compile/tile.h"

#include <math.h>

size_t qs_kept_row_bytes(const qs_program *program, qs_precision precision) {
    return QS_KEPT_HEADER +
           qs_round_up(2 * qs_real_size(precision) << program->n_bits, QS_KEPT_ALIGNMENT);
}

/* The forward sweep's work, counted in rotations of the whole state. */
static double forward_rotations(const qs_program *program) {
    double rotations = 0;
    for (size_t i = program->n_product_ops; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        rotations +=
            ldexp(1, (op->kind == QS_OP_ROTATION ? 1 : op->n_targets) - 1 - (int)op->n_conditions);
    }
    return rotations;
}

bool qs_kept_saves_time(const qs_program *program, size_t rows, bool queued) {
    enum { LEAST_ROTATIONS = 24, LEAST_QUEUED_BITS = 6, LEAST_AMPLITUDES = 1 << 18 };
    if (program->mode.shots || forward_rotations(program) < LEAST_ROTATIONS)
        return false;
    return program->n_bits > QS_NARROW_BITS ||
           (queued && program->n_bits >= LEAST_QUEUED_BITS &&
            rows >= (size_t)LEAST_AMPLITUDES >> program->n_bits);
}
