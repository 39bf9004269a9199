/* Finds whether a program's outputs can be interpolated, and encodes that shortcut.
 *
 * An expectation is a + b cos(t) + c sin(t) in the angle t of any one phase, or of any one rotation
 * that has no conditions. Three values of t therefore determine it. If each of m inputs enters one
 * such angle and nothing else, the outputs of every row follow exactly from those at a grid of 3^m
 * points:
 *
 *     output(row) = the sum over the points of share(row, point) * output(point)
 *     share       = the product over the m axes of (1 + 2 cos(t - d)) / 3
 *
 * Here t is the part of the angle that comes from the row's input, and the point has the d of 0,
 * 2 pi / 3 or -2 pi / 3 for its digits 0, 1 and 2. A point's cotangent is the sum of
 * share * cotangent over the rows, and with those the grid has the rows' gradient by the weights.
 *
 * The squares of a row's shares add up to 1, so the rounding errors of the points do not grow. But
 * they are errors of the size of the largest output, which small probabilities could not bear. */
#include "base/error.h"
#include "gpu/encode/shortcut.h"

#include <math.h>
#include <stdlib.h>

/* Half an angle is scales[q] times the input columns[q]. */
typedef struct axes {
    unsigned count, columns[QS_GRID_AXES];
    double scales[QS_GRID_AXES];
} axes;

/* The part of the half angle t / 2 that an op's factor has as its own half angle, or 0 if an
 * expectation has other terms in that angle. */
static double scale_in(const qs_op *op) {
    switch (op->kind) {
    case QS_OP_ROTATION:
        return op->n_conditions ? 0 : 1;
    case QS_OP_PHASE:
        return 0.5;
    case QS_OP_DENSE:
        return 0;
    }
    __builtin_unreachable();
}

/* The bounds on the scale keep the points' inputs well within float32's range. A row's input may
 * cancel a large offset, as in x - 2000, but the points' small inputs would lose their digits in
 * it.
 */
static bool add_axis(axes *self, unsigned column, double scale, double offset) {
    enum { LARGEST_OFFSET = 8 };
    if (self->count == QS_GRID_AXES || !(fabs(scale) > 1e-20 && fabs(scale) < 1e20) ||
        fabs(offset) > LARGEST_OFFSET)
        return false;
    for (unsigned q = 0; q < self->count; q++)
        if (self->columns[q] == column)
            return false;
    self->columns[self->count] = column;
    self->scales[self->count++] = scale;
    return true;
}

/* A dense op is unitary only within a tolerance, and dividing by the norm is not linear. */
static bool find_axes(const qs_program *program, axes *out) {
    const qs_angle_program *angles = &program->row_angles;
    if (program->mode.row_weights || !program->n_outputs || program->readouts.count ||
        program->embeddings.count || program->most_targets)
        return false;
    for (size_t i = 0; i < angles->nodes.count; i++)
        if (angles->nodes.items[i].a.source < program->n_inputs ||
            angles->nodes.items[i].b.source < program->n_inputs)
            return false;
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        if (!op->per_row)
            continue;
        const uint32_t *first = angles->first_factor.items + op->quaternion;
        for (uint32_t f = first[0]; f < first[1]; f++) {
            const qs_operand half = angles->factors.items[f].half_angle;
            const double *numbers = angles->numbers.items + half.number;
            if (half.source < program->n_inputs &&
                !add_axis(out, half.source, scale_in(op) * numbers[0], numbers[1]))
                return false;
        }
    }
    return true;
}

/* The arrays that go into the constant data. They begin as zeros. */
typedef struct tables {
    uint32_t *places;
    double *steps, *offsets, *bounds;
} tables;

static qs_status add_tables(qs_gpu_shortcut *out, const axes *found, tables arrays,
                            qs_gpu_constants *constants, qs_error *err) {
    const qs_program *program = out->fixed.program;
    const qs_precision precision = out->fixed.module.precision;
    const size_t n_inputs = program->n_inputs, n_outputs = program->n_outputs;
    /* The points' outputs lack their offsets, which would cost them digits. */
    QS_TRY(qs_gpu_add_reals(constants, arrays.offsets, n_outputs, precision,
                            &out->fixed.sweep.expectation_offsets, err));
    for (size_t e = 0; e < program->expectations.count; e++)
        arrays.offsets[program->expectations.items[e].column] =
            program->expectations.items[e].offset;
    for (size_t i = 0; i < program->terms.count; i++) {
        const qs_program_term term = program->terms.items[i];
        arrays.bounds[program->expectations.items[term.expectation].column] +=
            fabs(term.coefficient);
    }
    for (size_t column = 0; column < n_inputs; column++)
        arrays.places[column] = 1;
    for (unsigned q = 0; q < found->count; q++, out->grid.points *= 3) {
        out->grid.columns[q] = found->columns[q];
        arrays.places[found->columns[q]] = out->grid.points;
        arrays.steps[found->columns[q]] = acos(0.5) / found->scales[q];
    }
    QS_TRY(qs_gpu_add_bytes(constants, arrays.places, n_inputs * sizeof *arrays.places,
                            &out->counting.places, err));
    QS_TRY(
        qs_gpu_add_reals(constants, arrays.steps, n_inputs, precision, &out->counting.steps, err));
    QS_TRY(qs_gpu_add_reals(constants, found->scales, found->count, precision, &out->grid.scales,
                            err));
    QS_TRY(
        qs_gpu_add_reals(constants, arrays.offsets, n_outputs, precision, &out->grid.offsets, err));
    return qs_gpu_add_reals(constants, arrays.bounds, n_outputs, precision, &out->grid.bounds, err);
}

qs_status qs_gpu_encode_interpolation(const qs_gpu_code *ordinary, qs_gpu_shortcut *out,
                                      qs_gpu_constants *constants, qs_error *err) {
    const qs_program *program = ordinary->program;
    axes found = {0};
    if (!find_axes(program, &found))
        return QS_OK;
    out->code = out->fixed = *ordinary;
    out->code.shortcut = out;
    out->grid = (qs_grid_arguments){.n_axes = found.count,
                                    .points = 1,
                                    .n_inputs = program->n_inputs,
                                    .n_outputs = program->n_outputs};
    out->counting = (qs_counting_arguments){.radix = 3, .n_inputs = program->n_inputs};
    uint32_t *places = calloc((size_t)program->n_inputs + 1, sizeof *places);
    double *reals = calloc(program->n_inputs + 2 * (size_t)program->n_outputs, sizeof *reals);
    qs_status status = QS_OK;
    if (places && reals) {
        double *offsets = reals + program->n_inputs;
        const tables arrays = {places, reals, offsets, offsets + program->n_outputs};
        status = add_tables(out, &found, arrays, constants, err);
    } else {
        status = qs_fail_memory(err, "a plan");
    }
    out->counting.rows = out->grid.points;
    free(places);
    free(reals);
    return status;
}
