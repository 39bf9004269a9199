/* The arithmetic that turns a caller's arrays into those of a tangent circuit, and back, for the
 * host and for the kernels. It is in float64, whatever the precision of the arrays.
 *
 * The twins' angles must be so small that their squares are below the rounding error, and otherwise
 * as large as possible, so that the products of several levels do not underflow. Each row therefore
 * gets its own step sizes. The circuit's outputs are divided by those, and so are its cotangents.
 *
 * A call has these stages, each of which needs the one before it complete:
 *
 *     qs_tangent_find_scales, qs_tangent_load     the circuit's inputs and weights
 *     qs_tangent_load_cotangents                  its cotangents, and the largest of them
 *     qs_tangent_load_cotangents                  again, if qs_tangent_shift is not 1
 *     (the circuit runs)
 *     qs_tangent_store, qs_tangent_store_grads    the caller's results
 *
 * A function that takes a qs_row_part covers only some columns, so that work-items can share a row.
 */
#ifndef QS_KERNEL_TANGENT_MATH_H
#define QS_KERNEL_TANGENT_MATH_H

#ifndef QS_KERNEL
#include "base/integers.h"
#include "base/operators.h"
#include "compile/tangent_records.h"

#include <stdbool.h>

#define QS_INLINE static inline __attribute__((always_inline))
#else
#define qs_bit_count popcount
#endif

/* The columns first, first + step, first + 2 * step and so on of one row. */
typedef struct qs_row_part {
    size_t row, first, step;
} qs_row_part;

#define QS_EACH_COLUMN(c, part, count)                                                             \
    for (size_t c = (part).first; (c) < (count); (c) += (part).step)

/* Loops over the sets of levels that contain `common`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): this declares its first argument */
#define QS_EACH_LEVEL_SET(levels, view, common)                                                    \
    for (unsigned levels = (common); !((levels) >> (view)->shape.order);                           \
         (levels) = ((levels) + 1) | (common))
/* NOLINTEND(bugprone-macro-parentheses) */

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

typedef union qs_double_bits {
    double number;
    qs_uint64 bits;
} qs_double_bits;

/* The exponent of the largest power of two that is not above a positive number. */
QS_INLINE int qs_exponent_of(double number) {
    const qs_double_bits both = {number};
    return (int)(both.bits >> 52) - 1023;
}

QS_INLINE double qs_power_of_two(int exponent) {
    qs_double_bits both;
    both.bits = (qs_uint64)(exponent + 1023) << 52;
    return both.number;
}

/* One over that power of two. */
QS_INLINE double qs_inverse_power(double number) {
    return qs_power_of_two(-qs_exponent_of(number));
}

/* The twins of a set of levels have angles that are proportional to each of those levels' step
 * sizes. `size` is the sum of their magnitudes for step sizes of 1. `trial` is the product of the
 * levels' trial step sizes, with which the scale program is evaluated. */
typedef struct qs_level_set {
    double size, trial;
} qs_level_set;

/* One row's memory, which has QS_SCALE_CELLS cells. Node n has values[n * stride], and the set of
 * levels s has sets[s * stride]. */
typedef struct qs_scale_memory {
    QS_GLOBAL qs_scale_value *values;
    QS_GLOBAL qs_level_set *sets;
    size_t stride;
} qs_scale_memory;

/* Epsilon is the square root of the rounding error. */
QS_INLINE int qs_epsilon_bits(const qs_tangent_view *view) {
    return view->mode.single ? 12 : 27;
}

/* Measures the sets whose last level is `level`, and returns its trial step size. That keeps the
 * angles of a set of k levels below epsilon^k, as the later levels' nodes expect. */
QS_INLINE double qs_measure_level(const qs_tangent_view *view, unsigned level,
                                  QS_GLOBAL const qs_scale_term *terms, size_t count,
                                  qs_scale_memory memory) {
    const int bits = qs_epsilon_bits(view);
    const size_t stride = memory.stride, n_lower = (size_t)1 << level;
    QS_GLOBAL qs_level_set *sets = memory.sets + n_lower * stride;
    for (size_t lower = 0; lower < n_lower; lower++)
        sets[lower * stride].size = 0;
    double total = 0;
    for (size_t t = 0; t < count; t++) {
        const qs_scale_value node = memory.values[terms[t].node * stride];
        const double size =
            terms[t].weight * (fabs(node.value) + qs_power_of_two(2 - 2 * bits) * node.error);
        sets[terms[t].levels * stride].size += size;
        total += size * qs_power_of_two(bits * (1 + (int)qs_bit_count(terms[t].levels)));
    }
    const double trial = total > 1 ? 1 / total : 1;
    sets[0].trial = trial;
    for (size_t lower = 1; lower < n_lower; lower++) {
        sets[lower * stride].size /= memory.sets[lower * stride].trial;
        sets[lower * stride].trial = memory.sets[lower * stride].trial * trial;
    }
    return trial;
}

/* The exponent of one level's size. A bound from below keeps the step size from growing without end
 * where the tangents vanish. */
QS_INLINE int qs_level_exponent(const qs_tangent_view *view, unsigned level,
                                qs_scale_memory memory) {
    const double size = memory.sets[memory.stride << level].size;
    const int least = view->mode.single ? -52 : -124,
              exponent = size == 0 ? 0 : qs_exponent_of(size);
    return exponent < least ? least : exponent;
}

/* The bits by which the size of a set of levels exceeds the product of those levels' sizes, or 0.
 */
QS_INLINE int qs_excess(const qs_tangent_view *view, unsigned levels, qs_scale_memory memory) {
    const double size = memory.sets[levels * memory.stride].size;
    if (size == 0 || qs_bit_count(levels) == 1)
        return 0;
    int excess = qs_exponent_of(size);
    for (unsigned level = 0; levels >> level; level++)
        excess -= levels >> level & 1 ? qs_level_exponent(view, level, memory) : 0;
    return excess > 0 ? excess : 0;
}

/* The twins of the levels (a, b) and of (a, c) together act as a twin of (b, c) would, times the
 * square of a's step size. This gives the bits by which that step size must give way, so that their
 * product is negligible. */
QS_INLINE int qs_yield_to_pairs(const qs_tangent_view *view, unsigned level,
                                qs_scale_memory memory) {
    const unsigned a = 1U << level;
    int yield = 0;
    for (unsigned b = 1; !(b >> view->shape.order); b *= 2) {
        const int first = qs_excess(view, a | b, memory);
        for (unsigned c = 1; first && c < b; c *= 2) {
            const int bits =
                first + qs_excess(view, a | c, memory) - qs_excess(view, b | c, memory);
            yield = c != a && bits > 2 * yield ? bits / 2 : yield;
        }
    }
    return yield;
}

/* Returns a level's step size h, or 0 if its tangents are not finite or no h is small enough.
 *
 * That is epsilon over the level's size, unless a set of k levels has an excess. Each of those
 * levels then gives way by the k-th root of it. If one of them alone gave way, the others' errors
 * would swamp the derivatives by their tangents. Giving way to pairs as well takes range, and so
 * has a bound.
 *
 * Where the outputs of the level below are wanted too, they have an error of (h size)^2. Its
 * derivative by the tangents must also stay below epsilon^2. */
QS_INLINE double qs_choose_step(const qs_tangent_view *view, unsigned level,
                                qs_scale_memory memory) {
    const int own = qs_level_exponent(view, level, memory);
    int yield = view->shape.doubling >> level & 1 && own < 0 ? -own / 2 : 0;
    QS_EACH_LEVEL_SET (levels, view, 1U << level) {
        if (!isfinite(memory.sets[levels * memory.stride].size))
            return 0;
        const int excess = qs_excess(view, levels, memory), count = (int)qs_bit_count(levels);
        yield = excess > yield * count ? (excess + count - 1) / count : yield;
    }
    const int in_float32 = view->shape.order < QS_MAX_FLOAT32_ORDER ? 20 : 8;
    const int most = yield + (view->mode.single ? in_float32 : 64);
    const int to_pairs = yield ? qs_yield_to_pairs(view, level, memory) : 0;
    if (to_pairs > yield)
        yield = to_pairs < most ? to_pairs : most;
    const int exponent = -qs_epsilon_bits(view) - 1 - own - yield;
    return exponent < (view->mode.single ? -126 : -1022) ? 0 : qs_power_of_two(exponent);
}

/* Returns a start's unit. Amplitudes that have none fail in the circuit, which names the cause. */
QS_INLINE double qs_scale_unit(const qs_tangent_view *view, QS_GLOBAL const qs_scale_term *terms,
                               size_t count, qs_scale_memory memory) {
    const double most = view->mode.single ? 0x1p126 : 0x1p1022;
    double largest = 0;
    for (size_t t = 0; t < count; t++) {
        const double term =
            terms[t].weight * fabs(memory.values[terms[t].node * memory.stride].value);
        largest = term > largest ? term : largest;
    }
    return largest >= 1 / most && largest <= most ? qs_inverse_power(largest) : 1;
}

/* Whether the rows may have different scales. If not, only the first row needs to find them. */
QS_INLINE bool qs_scales_by_row(const qs_tangent_view *view) {
    return view->mode.row_weights || view->shape.all_inputs > view->shape.n_inputs;
}

/* A scale in the shared weights is the same for all rows, and only the first writes it. */
QS_INLINE void qs_write_scale(const qs_tangent_view *view, size_t row, qs_scale_column place,
                              double scale) {
    const unsigned side = place.in_weights;
    if (qs_parameter_row(view, side, row) == row)
        qs_tangent_set(view, view->inner.parameters[side],
                       row * qs_inner_columns(view, side) + place.column, scale);
}

/* Writes a row's scales, and returns whether it has all its step sizes. The row works in every
 * `stride`-th of the `cells`. */
QS_INLINE bool qs_tangent_find_scales(const qs_tangent_view *view, size_t row,
                                      QS_GLOBAL qs_scale_value *cells, size_t stride) {
    const qs_scale_memory memory = {
        cells, (QS_GLOBAL qs_level_set *)(cells + view->shape.n_nodes * stride), stride};
    QS_GLOBAL const qs_scale_term *terms =
        (QS_GLOBAL const qs_scale_term *)(view->nodes + view->shape.n_nodes);
    for (unsigned n = 0, level = 0; n < view->shape.n_nodes; n++) {
        const qs_scale_node node = view->nodes[n];
        const unsigned side = node.place.in_weights;
        qs_scale_value result = {node.value, fabs(node.value)};
        if (node.kind == QS_SCALE_OPERATOR) {
            result = qs_scale_operate(node.op, cells[node.a * stride], cells[node.b * stride]);
        } else if (node.kind == QS_SCALE_PARAMETER) {
            const size_t first = qs_parameter_row(view, side, row) * qs_outer_columns(view, side);
            result.value =
                qs_tangent_get(view, view->outer.parameters[side], first + node.place.column);
        } else if (node.kind == QS_SCALE_STEP) {
            result.value = qs_measure_level(view, level++, terms + node.a, node.b - node.a, memory);
        } else if (node.kind == QS_SCALE_UNIT) {
            result.value = qs_scale_unit(view, terms + node.a, node.b - node.a, memory);
            qs_write_scale(view, row, node.place, result.value);
        }
        cells[n * stride] = result;
    }
    bool has_steps = true;
    for (unsigned level = 0; level < view->shape.order; level++) {
        const double step = qs_choose_step(view, level, memory);
        qs_write_scale(view, row, view->shape.steps[level], step);
        has_steps = has_steps && step != 0;
    }
    return has_steps;
}

/* ---- The arrays ---- */

/* Copies the inputs or the weights. In a forgiving call a tangent that is not finite becomes 0. The
 * row then has no step size, which makes its results NaN. */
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
    size_t outer, inner;
    double factor; /* one over the product of the levels' step sizes */
} qs_output_block;

/* The levels that every block of the caller's is a derivative by. */
QS_INLINE unsigned qs_common_levels(const qs_tangent_view *view) {
    return ((1U << view->shape.order) - 1) & ~view->shape.doubling;
}

/* In the index of a state, the tangent wires are the lowest bits, with level 0 the highest of them.
 */
QS_INLINE qs_output_block qs_output_block_of(const qs_tangent_view *view, size_t row,
                                             unsigned levels) {
    const unsigned order = view->shape.order;
    qs_output_block block = {row * view->shape.n_outputs, 0, 1};
    size_t width = view->shape.block_columns;
    for (unsigned level = 0; level < order; level++) {
        const bool doubles = view->shape.doubling >> level & 1;
        if (levels >> level & 1) {
            const qs_scale_column at = view->shape.steps[level];
            const size_t first =
                qs_parameter_row(view, at.in_weights, row) * qs_inner_columns(view, at.in_weights);
            const double step =
                qs_tangent_get(view, view->inner.parameters[at.in_weights], first + at.column);
            block.factor *= step == 0 ? NAN : qs_inverse_power(step);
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

/* Writes the circuit's cotangents times `shift`, and returns the largest finite magnitude among
 * them without that factor. A state has parts that the caller does not see, which get zeros. */
QS_INLINE double qs_tangent_load_cotangents(const qs_tangent_view *view, qs_row_part part,
                                            double shift) {
    const unsigned common = qs_common_levels(view);
    double peak = 0;
    QS_EACH_LEVEL_SET (levels, view, view->shape.is_state ? 0 : common) {
        const qs_output_block block = qs_output_block_of(view, part.row, levels);
        QS_EACH_COLUMN (c, part, view->shape.block_columns) {
            double value = 0;
            if ((levels & common) == common)
                value =
                    block.factor * qs_tangent_get(view, view->outer.cotangents, block.outer + c);
            if (fabs(value) > peak && isfinite(value))
                peak = fabs(value);
            qs_tangent_set(view, view->inner.cotangents, qs_inner_place(view, block, c),
                           shift * value);
        }
    }
    return peak;
}

/* A power of two that brings cotangents up to `peak` within float32's range, with room to spare.
 * The gradient of shared weights is a sum over the rows, so all rows must have the same. */
QS_INLINE double qs_tangent_shift(const qs_tangent_view *view, double peak) {
    if (!view->mode.single || peak == 0 || (peak >= 0x1p-16 && peak < 0x1p80))
        return 1;
    return (peak < 1 ? 0x1p-16 : 0x1p80) * qs_inverse_power(peak);
}

/* Unless the output is the state, the circuit's outputs may be in the caller's array. */
QS_INLINE void qs_tangent_store(const qs_tangent_view *view, qs_row_part part) {
    QS_EACH_LEVEL_SET (levels, view, qs_common_levels(view)) {
        const qs_output_block block = qs_output_block_of(view, part.row, levels);
        QS_EACH_COLUMN (c, part, view->shape.block_columns) {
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
    const double unshift = qs_inverse_power(shift);
    QS_EACH_COLUMN (c, part, count) {
        qs_tangent_set(view, view->outer.grads[side], part.row * count + c,
                       unshift * qs_tangent_get(view, view->inner.grads[side], first + c));
    }
}

#endif
