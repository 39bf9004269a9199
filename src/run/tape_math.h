/* Prepare and finish: the arithmetic of a tape, in the C that every backend's compiler takes.
 *
 * The includer defines `real`, which holds a `scalar` for each of QS_LANES rows, and with it
 * QS_LANE(value, lane), qs_splat(number) and qs_sincos(angle, &cosine, &sine). */
#ifndef QS_RUN_TAPE_MATH_H
#define QS_RUN_TAPE_MATH_H

#ifndef QS_KERNEL
#include "base/operators.h"
#include "compile/program.h"

#define QS_GLOBAL
#define QS_INLINE static inline __attribute__((always_inline))
#endif

/* The gate w - i(xX + yY + zZ), a unit quaternion. */
typedef struct qs_rotation {
    real w, x, y, z;
} qs_rotation;

typedef struct qs_sums {
    real x, y, z;
} qs_sums;

/* A tape, with the values of QS_LANES rows. */
typedef struct qs_tape_view {
    QS_GLOBAL const qs_tape_node *nodes;
    QS_GLOBAL const qs_tape_factor *factors;
    QS_GLOBAL const unsigned *first_factor;
    QS_GLOBAL const unsigned *first_edge;
    QS_GLOBAL const qs_number *numbers;
    unsigned n_inputs, n_weights, n_nodes;
    QS_GLOBAL const real *inputs;
    QS_GLOBAL const real *weights;
    QS_GLOBAL real *values; /* of the nodes */
    QS_GLOBAL real *edges;
    size_t stride; /* from one value or edge to the next */
} qs_tape_view;

#ifndef QS_KERNEL
/* The caller adds the four arrays of values. */
static inline qs_tape_view qs_tape_view_of(const qs_program *program, const qs_tape *tape) {
    return (qs_tape_view){.nodes = tape->nodes.items,
                          .factors = tape->factors.items,
                          .first_factor = tape->first_factor.items,
                          .first_edge = tape->first_edge.items,
                          .numbers = tape->numbers.items,
                          .n_inputs = program->n_inputs,
                          .n_weights = program->n_weights,
                          .n_nodes = (unsigned)tape->nodes.count,
                          .stride = 1};
}
#endif

QS_INLINE real qs_operand_value(const qs_tape_view *tape, qs_operand operand) {
    const real offset = qs_splat(tape->numbers[operand.number + 1]);
    if (operand.source == QS_NONE)
        return offset;
    const unsigned first_node = tape->n_inputs + tape->n_weights;
    real source;
    if (operand.source < tape->n_inputs)
        source = tape->inputs[operand.source];
    else if (operand.source < first_node)
        source = tape->weights[operand.source - tape->n_inputs];
    else
        source = tape->values[(operand.source - first_node) * tape->stride];
    return qs_splat(tape->numbers[operand.number]) * source + offset;
}

/* Computes the nodes' values, which the gates need. */
QS_INLINE void qs_tape_evaluate(const qs_tape_view *tape) {
    for (unsigned i = 0; i < tape->n_nodes; i++) {
        const qs_tape_node node = tape->nodes[i];
        const real a = qs_operand_value(tape, node.a), b = qs_operand_value(tape, node.b);
        real value = a;
        if (node.op == QS_ADD)
            value = a + b;
        else if (node.op == QS_SUBTRACT)
            value = a - b;
        else if (node.op == QS_MULTIPLY)
            value = a * b;
        else
            for (int l = 0; l < QS_LANES; l++)
                QS_LANE(value, l) =
                    (scalar)qs_operator_value(node.op, QS_LANE(a, l), QS_LANE(b, l));
        tape->values[i * tape->stride] = value;
    }
}

QS_INLINE void qs_factor_sincos(const qs_tape_view *tape, qs_operand half_angle, real *c, real *s) {
    if (half_angle.source == QS_NONE) {
        *c = qs_splat(tape->numbers[half_angle.number]);
        *s = qs_splat(tape->numbers[half_angle.number + 1]);
    } else {
        qs_sincos(qs_operand_value(tape, half_angle), c, s);
    }
}

/* Turns the point (a, b) by the angle whose cosine and sine are c and s. */
QS_INLINE void qs_turn(real *a, real *b, real c, real s) {
    const real turned = c * *a - s * *b;
    *b = c * *b + s * *a;
    *a = turned;
}

QS_INLINE qs_rotation qs_tape_prepare(const qs_tape_view *tape, unsigned gate) {
    qs_rotation u = {qs_splat(1), qs_splat(0), qs_splat(0), qs_splat(0)};
    for (unsigned f = tape->first_factor[gate]; f < tape->first_factor[gate + 1]; f++) {
        const qs_tape_factor factor = tape->factors[f];
        real c, s;
        qs_factor_sincos(tape, factor.half_angle, &c, &s);
        if (factor.axis == QS_AXIS_X) {
            qs_turn(&u.w, &u.x, c, s);
            qs_turn(&u.y, &u.z, c, s);
        } else if (factor.axis == QS_AXIS_Y) {
            qs_turn(&u.w, &u.y, c, s);
            qs_turn(&u.z, &u.x, c, s);
        } else {
            qs_turn(&u.w, &u.z, c, s);
            qs_turn(&u.x, &u.y, c, s);
        }
    }
    /* One Newton step back to unit length, from which a long product drifts. */
    const real excess = (u.w * u.w + u.x * u.x + u.y * u.y + u.z * u.z - 1) / 2;
    u.w -= excess * u.w;
    u.x -= excess * u.x;
    u.y -= excess * u.y;
    u.z -= excess * u.z;
    return u;
}

/* Sets the edges of a trained gate's factors. The derivative by a factor's angle is the sum on its
 * axis just after it, and undoing the factor turns the sums as it would any vector. */
QS_INLINE void qs_tape_finish(const qs_tape_view *tape, unsigned gate, qs_sums sums) {
    const unsigned first = tape->first_factor[gate];
    for (unsigned f = tape->first_factor[gate + 1]; f-- > first;) {
        const qs_tape_factor factor = tape->factors[f];
        real c = qs_splat(1), s = qs_splat(0), slope;
        if (f > first)
            qs_factor_sincos(tape, factor.half_angle, &c, &s);
        qs_turn(&c, &s, c, s); /* from half the angle to the whole */
        if (factor.axis == QS_AXIS_X) {
            slope = sums.x;
            qs_turn(&sums.z, &sums.y, c, s);
        } else if (factor.axis == QS_AXIS_Y) {
            slope = sums.y;
            qs_turn(&sums.x, &sums.z, c, s);
        } else {
            slope = sums.z;
            qs_turn(&sums.y, &sums.x, c, s);
        }
        if (factor.half_angle.edge != QS_NONE)
            tape->edges[factor.half_angle.edge * tape->stride] =
                qs_splat(2 * tape->numbers[factor.half_angle.number]) * slope;
    }
}

/* The gradient of a source, once all its edges are set. */
QS_INLINE real qs_tape_gradient(const qs_tape_view *tape, unsigned source) {
    real sum = qs_splat(0);
    for (unsigned e = tape->first_edge[source]; e < tape->first_edge[source + 1]; e++)
        sum += tape->edges[e * tape->stride];
    return sum;
}

/* Sets the edges of the nodes' operands, once those of all gates are set. */
QS_INLINE void qs_tape_unwind(const qs_tape_view *tape) {
    for (unsigned i = tape->n_nodes; i--;) {
        const qs_tape_node node = tape->nodes[i];
        const real gradient = qs_tape_gradient(tape, tape->n_inputs + tape->n_weights + i);
        const real a = qs_operand_value(tape, node.a), b = qs_operand_value(tape, node.b);
        const real value = tape->values[i * tape->stride];
        real slope = value;
        if (node.a.edge != QS_NONE) {
            for (int l = 0; l < QS_LANES; l++)
                QS_LANE(slope, l) = (scalar)qs_operator_slope_a(node.op, QS_LANE(a, l),
                                                                QS_LANE(b, l), QS_LANE(value, l));
            tape->edges[node.a.edge * tape->stride] = gradient * slope;
        }
        if (node.b.edge != QS_NONE) {
            for (int l = 0; l < QS_LANES; l++)
                QS_LANE(slope, l) = (scalar)qs_operator_slope_b(node.op, QS_LANE(a, l),
                                                                QS_LANE(b, l), QS_LANE(value, l));
            tape->edges[node.b.edge * tape->stride] = gradient * slope;
        }
    }
}

#endif
