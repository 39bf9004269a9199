/* The arithmetic that turns a caller's arrays into those of a tangent circuit, and back, for the
 * host and for the kernels. It is in float64, whatever the precision of the arrays.
 *
 * A twin's angle must be so small that its square is below the rounding error, and otherwise as
 * large as possible, so that the products of several levels do not underflow. So each row gets the
 * step h for which the magnitudes of h times the angles' tangents add up to at most epsilon, the
 * square root of the rounding error. An angle that has d steps as factors already is held to
 * epsilon^(d + 1). The circuit's outputs are then divided by the steps, and so are its cotangents.
 *
 * A call has these stages, each of which needs the one before it complete:
 *
 *     qs_tangent_find_scales, qs_tangent_load     the circuit's inputs and weights
 *     qs_tangent_peak                             the largest of its cotangents, in float32
 *     qs_tangent_load_cotangents
 *     (the circuit runs)
 *     qs_tangent_store, qs_tangent_store_grads    the caller's results
 *
 * A function that takes a qs_row_part covers only some columns, so that work-items can share a row.
 */
#ifndef QS_KERNEL_TANGENT_MATH_H
#define QS_KERNEL_TANGENT_MATH_H

#ifndef QS_KERNEL
#include "base/operators.h"
#include "compile/tangent_records.h"

#include <stdbool.h>

#define QS_INLINE static inline __attribute__((always_inline))
#endif

/* The columns first, first + step, first + 2 * step and so on of one row. */
typedef struct qs_row_part {
    size_t row, first, step;
} qs_row_part;

#define QS_EACH_COLUMN(c, part, count) for (size_t c = (part).first; c < (count); c += (part).step)

QS_INLINE double qs_tangent_get(const qs_tangent_view *view, QS_GLOBAL const void *array,
                                size_t i) {
    return view->mode.single ? ((QS_GLOBAL const float *)array)[i]
                             : ((QS_GLOBAL const double *)array)[i];
}

QS_INLINE void qs_tangent_set(const qs_tangent_view *view, QS_GLOBAL void *array, size_t i,
                              double value) {
    if (view->mode.single)
        ((QS_GLOBAL float *)array)[i] = (float)value;
    else
        ((QS_GLOBAL double *)array)[i] = value;
}

QS_INLINE size_t qs_outer_columns(const qs_tangent_view *view, unsigned in_weights) {
    return in_weights ? view->shape.n_weights : view->shape.n_inputs;
}

QS_INLINE size_t qs_inner_columns(const qs_tangent_view *view, unsigned in_weights) {
    return in_weights ? view->shape.all_weights : view->shape.all_inputs;
}

/* The row of the inputs, or of the weights, that a row of the call reads. */
QS_INLINE size_t qs_parameter_row(const qs_tangent_view *view, unsigned in_weights, size_t row) {
    return in_weights && !view->mode.row_weights ? 0 : row;
}

/* ---- The scales ---- */

/* A node's value, and a bound on its error in units of the precision's rounding error. A tangent
 * that cancels to nothing here may be as large as that error in the circuit. */
typedef struct qs_scale_value {
    double value, error;
} qs_scale_value;

QS_INLINE qs_scale_value qs_scale_operate(unsigned op, qs_scale_value a, qs_scale_value b) {
    const double value = qs_operator_value(op, a.value, b.value);
    double error = 0;
    if (op < QS_BIT && a.error != 0)
        error = a.error * fabs(qs_operator_slope_a(op, a.value, b.value, value));
    if (op <= QS_POWER && b.error != 0 && (op != QS_POWER || a.value > 0))
        error += b.error * fabs(qs_operator_slope_b(op, a.value, b.value, value));
    const qs_scale_value result = {value, fabs(value) + (isfinite(error) ? error : 0)};
    return result;
}

/* The largest power of two that is not above a positive number. */
QS_INLINE double qs_power_below(double number) {
    union {
        double number;
        qs_uint64 bits;
    } both = {number};
    both.bits = both.bits >> 52 << 52;
    return both.number;
}

/* Returns a level's step, or 0 if its tangents are not finite or no step is small enough.
 *
 * Two bounds keep a step from growing without end where the tangents vanish, since the later
 * levels' steps would have to make up for it. One is on the step itself, and one on the step times
 * a seed. The fourth order leaves less of float32's range for that. */
QS_INLINE double qs_scale_step(const qs_tangent_view *view, QS_GLOBAL const qs_scale_term *terms,
                               size_t count, QS_GLOBAL const qs_scale_value *values,
                               size_t stride) {
    const bool single = view->mode.single;
    const double epsilon = single ? 0x1p-12 : 0x1p-27, growth = single ? 0x1p12 : 0x1p27;
    const double most = single ? 0x1p40 : 0x1p96, least = single ? 0x1p-126 : 0x1p-1022;
    const double float32_seeds = view->shape.order < QS_MAX_FLOAT32_ORDER ? 0x1p-48 : 0x1p-24;
    double size = 0;
    for (size_t t = 0; t < count; t++) {
        const qs_scale_value node = values[terms[t].node * stride];
        double term = terms[t].weight * (fabs(node.value) + 4 * epsilon * epsilon * node.error);
        if (terms[t].degree == QS_SEED_DEGREE)
            term *= single ? float32_seeds : 0x1p-123;
        for (unsigned d = terms[t].degree % QS_SEED_DEGREE; d; d--)
            term *= growth;
        size += term;
    }
    const double step = size == 0 ? epsilon : epsilon / size;
    return step >= least ? qs_power_below(step < most ? step : most) : 0;
}

/* Returns a start's unit. Amplitudes that have none fail in the circuit, which names the cause. */
QS_INLINE double qs_scale_unit(const qs_tangent_view *view, QS_GLOBAL const qs_scale_term *terms,
                               size_t count, QS_GLOBAL const qs_scale_value *values,
                               size_t stride) {
    const double most = view->mode.single ? 0x1p126 : 0x1p1022;
    double largest = 0;
    for (size_t t = 0; t < count; t++) {
        const double term = terms[t].weight * fabs(values[terms[t].node * stride].value);
        largest = term > largest ? term : largest;
    }
    return largest >= 1 / most && largest <= most ? qs_power_below(1 / largest) : 1;
}

/* Whether the rows may have different scales. If not, only the first row needs to find them. */
QS_INLINE bool qs_scales_by_row(const qs_tangent_view *view) {
    return view->mode.row_weights || view->shape.all_inputs > view->shape.n_inputs;
}

/* Writes a row's scales, and returns whether it has all its steps. Node n may use
 * values[n * stride]. */
QS_INLINE bool qs_tangent_find_scales(const qs_tangent_view *view, size_t row,
                                      QS_GLOBAL qs_scale_value *values, size_t stride) {
    QS_GLOBAL const qs_scale_term *terms =
        (QS_GLOBAL const qs_scale_term *)(view->nodes + view->shape.n_nodes);
    bool has_steps = true;
    for (unsigned n = 0; n < view->shape.n_nodes; n++) {
        const qs_scale_node node = view->nodes[n];
        const unsigned side = node.place.in_weights;
        const size_t own = qs_parameter_row(view, side, row);
        qs_scale_value result = {node.value, fabs(node.value)};
        if (node.kind == QS_SCALE_OPERATOR) {
            result = qs_scale_operate(node.op, values[node.a * stride], values[node.b * stride]);
        } else if (node.kind == QS_SCALE_PARAMETER) {
            result.value = qs_tangent_get(view, view->outer.parameters[side],
                                          own * qs_outer_columns(view, side) + node.place.column);
        } else if (node.kind != QS_SCALE_CONSTANT) {
            result.value =
                node.kind == QS_SCALE_STEP
                    ? qs_scale_step(view, terms + node.a, node.b - node.a, values, stride)
                    : qs_scale_unit(view, terms + node.a, node.b - node.a, values, stride);
            has_steps = has_steps && result.value != 0;
            if (own == row)
                qs_tangent_set(view, view->inner.parameters[side],
                               row * qs_inner_columns(view, side) + node.place.column,
                               result.value);
        }
        values[n * stride] = result;
    }
    return has_steps;
}

/* ---- The arrays ---- */

/* Copies the inputs or the weights. In a forgiving call a tangent that is not finite becomes 0. The
 * row then has no step, which makes its results NaN. */
QS_INLINE void qs_tangent_load(const qs_tangent_view *view, unsigned side, qs_row_part part) {
    const size_t count = qs_outer_columns(view, side);
    const size_t n_primal = side ? view->shape.primal_weights : view->shape.primal_inputs;
    QS_EACH_COLUMN (c, part, count) {
        const double value =
            qs_tangent_get(view, view->outer.parameters[side], part.row * count + c);
        qs_tangent_set(view, view->inner.parameters[side],
                       part.row * qs_inner_columns(view, side) + c,
                       view->mode.forgiving && c >= n_primal && !isfinite(value) ? 0 : value);
    }
}

/* The derivative by a set of levels. Column c of the caller's block is at `outer` + c, and in the
 * circuit's outputs at qs_inner_place. */
typedef struct qs_output_block {
    bool wanted;
    size_t outer, inner;
    double factor; /* one over the product of the levels' steps */
} qs_output_block;

/* In the index of a state, the tangent wires are the lowest bits, with level 0 the highest of them.
 */
QS_INLINE qs_output_block qs_output_block_of(const qs_tangent_view *view, size_t row,
                                             unsigned levels) {
    const unsigned order = view->shape.order;
    qs_output_block block = {(levels | view->shape.doubling) + 1 == 1U << order,
                             row * view->shape.n_outputs, 0, 1};
    size_t width = view->shape.block_columns;
    for (unsigned level = 0; level < order && (block.wanted || view->shape.is_state); level++) {
        const bool doubles = view->shape.doubling >> level & 1;
        if (levels >> level & 1) {
            const qs_scale_column at = view->shape.steps[level];
            const size_t first =
                qs_parameter_row(view, at.in_weights, row) * qs_inner_columns(view, at.in_weights);
            const double step =
                qs_tangent_get(view, view->inner.parameters[at.in_weights], first + at.column);
            block.factor = step == 0 ? NAN : block.factor / step;
            block.outer += doubles ? width : 0;
            block.inner += (size_t)1 << (order - level);
        }
        width <<= doubles;
    }
    block.inner = view->shape.is_state ? block.inner + (row * view->shape.block_columns << order)
                                       : block.outer;
    return block;
}

QS_INLINE size_t qs_inner_place(const qs_tangent_view *view, qs_output_block block, size_t c) {
    return block.inner + (view->shape.is_state ? (c / 2 << (view->shape.order + 1)) + c % 2 : c);
}

#define QS_EACH_LEVEL_SET(levels, view)                                                            \
    for (unsigned levels = 0; !(levels >> (view)->shape.order); levels++)

/* The largest finite magnitude among the circuit's cotangents, before qs_tangent_shift. */
QS_INLINE double qs_tangent_peak(const qs_tangent_view *view, qs_row_part part) {
    double peak = 0;
    QS_EACH_LEVEL_SET (levels, view) {
        const qs_output_block block = qs_output_block_of(view, part.row, levels);
        QS_EACH_COLUMN (c, part, block.wanted ? view->shape.block_columns : 0) {
            const double value =
                fabs(block.factor * qs_tangent_get(view, view->outer.cotangents, block.outer + c));
            peak = value > peak && isfinite(value) ? value : peak;
        }
    }
    return peak;
}

/* A power of two that brings the circuit's cotangents within float32's range, with room to spare.
 * The gradient of shared weights is a sum over the rows, so all rows must have the same. */
QS_INLINE double qs_tangent_shift(double peak) {
    if (peak > 0x1p80)
        return 0x1p80 / qs_power_below(peak);
    return peak > 0 && peak < 0x1p-16 ? 0x1p-16 / qs_power_below(peak) : 1;
}

QS_INLINE void qs_tangent_load_cotangents(const qs_tangent_view *view, qs_row_part part,
                                          double shift) {
    QS_EACH_LEVEL_SET (levels, view) {
        const qs_output_block block = qs_output_block_of(view, part.row, levels);
        QS_EACH_COLUMN (c, part,
                        block.wanted || view->shape.is_state ? view->shape.block_columns : 0) {
            const double value =
                block.wanted
                    ? block.factor * qs_tangent_get(view, view->outer.cotangents, block.outer + c)
                    : 0;
            qs_tangent_set(view, view->inner.cotangents, qs_inner_place(view, block, c),
                           shift * value);
        }
    }
}

/* Unless the output is the state, the circuit's outputs may be in the caller's array. */
QS_INLINE void qs_tangent_store(const qs_tangent_view *view, qs_row_part part) {
    QS_EACH_LEVEL_SET (levels, view) {
        const qs_output_block block = qs_output_block_of(view, part.row, levels);
        QS_EACH_COLUMN (c, part, block.wanted ? view->shape.block_columns : 0) {
            const double value =
                qs_tangent_get(view, view->inner.outputs, qs_inner_place(view, block, c));
            qs_tangent_set(view, view->outer.outputs, block.outer + c, block.factor * value);
        }
    }
}

/* Copies the gradient of the inputs or of the weights, without the scales' columns. */
QS_INLINE void qs_tangent_store_grads(const qs_tangent_view *view, unsigned side, qs_row_part part,
                                      double shift) {
    const size_t count = qs_outer_columns(view, side),
                 first = part.row * qs_inner_columns(view, side);
    const double unshift = 1 / shift;
    QS_EACH_COLUMN (c, part, count) {
        qs_tangent_set(view, view->outer.grads[side], part.row * count + c,
                       unshift * qs_tangent_get(view, view->inner.grads[side], first + c));
    }
}

#endif
