/* Prepare and finish: the arithmetic of a tape, in the C that every backend's compiler takes.
 *
 * The includer defines `real`, which holds a `scalar` for each of QS_LANES rows, and with it
 * QS_LANE(value, lane), qs_splat(number) and qs_sincos(angle, &cosine, &sine). */
#ifndef QS_KERNEL_ANGLE_MATH_H
#define QS_KERNEL_ANGLE_MATH_H

#ifndef QS_KERNEL
#include "base/operators.h"
#include "compile/program.h"

#define QS_GLOBAL
#define QS_INLINE static inline __attribute__((always_inline))
#endif

/* The gate w - i(xX + yY + zZ), a unit quaternion. */
typedef struct qs_quaternion {
    real w, x, y, z;
} qs_quaternion;

typedef struct qs_overlaps {
    real x, y, z;
} qs_overlaps;

/* A tape, with the values of QS_LANES rows. */
typedef struct qs_angles_view {
    QS_GLOBAL const qs_angle_node *nodes;
    QS_GLOBAL const qs_angle_factor *factors;
    QS_GLOBAL const unsigned *first_factor;
    QS_GLOBAL const unsigned *first_edge;
    QS_GLOBAL const qs_number *numbers;
    unsigned n_inputs, n_weights, n_nodes;
    QS_GLOBAL const real *inputs;
    QS_GLOBAL const real *weights;
    QS_GLOBAL real *values; /* of the nodes */
    QS_GLOBAL real *edges;
    size_t stride; /* from one value or edge to the next */
} qs_angles_view;

#ifndef QS_KERNEL
/* The caller adds the four arrays of values. */
static inline qs_angles_view qs_angles_view_of(const qs_program *program,
                                               const qs_angle_program *angles) {
    return (qs_angles_view){.nodes = angles->nodes.items,
                            .factors = angles->factors.items,
                            .first_factor = angles->first_factor.items,
                            .first_edge = angles->first_edge.items,
                            .numbers = angles->numbers.items,
                            .n_inputs = program->n_inputs,
                            .n_weights = program->n_weights,
                            .n_nodes = (unsigned)angles->nodes.count,
                            .stride = 1};
}
#endif

QS_INLINE real qs_operand_value(const qs_angles_view *angles, qs_operand operand) {
    const real offset = qs_splat(angles->numbers[operand.number + 1]);
    if (operand.source == QS_NONE)
        return offset;
    const unsigned first_node = angles->n_inputs + angles->n_weights;
    real source;
    if (operand.source < angles->n_inputs)
        source = angles->inputs[operand.source];
    else if (operand.source < first_node)
        source = angles->weights[operand.source - angles->n_inputs];
    else
        source = angles->values[(operand.source - first_node) * angles->stride];
    return qs_splat(angles->numbers[operand.number]) * source + offset;
}

/* Computes the nodes' values, which the gates need. */
QS_INLINE void qs_angles_evaluate(const qs_angles_view *angles) {
    for (unsigned i = 0; i < angles->n_nodes; i++) {
        const qs_angle_node node = angles->nodes[i];
        const real a = qs_operand_value(angles, node.a), b = qs_operand_value(angles, node.b);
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
        angles->values[i * angles->stride] = value;
    }
}

QS_INLINE void qs_factor_sincos(const qs_angles_view *angles, qs_operand half_angle, real *c,
                                real *s) {
    if (half_angle.source == QS_NONE) {
        *c = qs_splat(angles->numbers[half_angle.number]);
        *s = qs_splat(angles->numbers[half_angle.number + 1]);
    } else {
        qs_sincos(qs_operand_value(angles, half_angle), c, s);
    }
}

/* Turns the point (a, b) by the angle whose cosine and sine are c and s. */
QS_INLINE void qs_turn(real *a, real *b, real c, real s) {
    const real turned = c * *a - s * *b;
    *b = c * *b + s * *a;
    *a = turned;
}

QS_INLINE qs_quaternion qs_angles_prepare(const qs_angles_view *angles, unsigned gate) {
    qs_quaternion u = {qs_splat(1), qs_splat(0), qs_splat(0), qs_splat(0)};
    for (unsigned f = angles->first_factor[gate]; f < angles->first_factor[gate + 1]; f++) {
        const qs_angle_factor factor = angles->factors[f];
        real c, s;
        qs_factor_sincos(angles, factor.half_angle, &c, &s);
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
QS_INLINE void qs_angles_finish(const qs_angles_view *angles, unsigned gate, qs_overlaps sums) {
    const unsigned first = angles->first_factor[gate];
    for (unsigned f = angles->first_factor[gate + 1]; f-- > first;) {
        const qs_angle_factor factor = angles->factors[f];
        real c = qs_splat(1), s = qs_splat(0), slope;
        if (f > first)
            qs_factor_sincos(angles, factor.half_angle, &c, &s);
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
            angles->edges[factor.half_angle.edge * angles->stride] =
                qs_splat(2 * angles->numbers[factor.half_angle.number]) * slope;
    }
}

/* The gradient of a source, once all its edges are set. */
QS_INLINE real qs_angles_gradient(const qs_angles_view *angles, unsigned source) {
    real sum = qs_splat(0);
    for (unsigned e = angles->first_edge[source]; e < angles->first_edge[source + 1]; e++)
        sum += angles->edges[e * angles->stride];
    return sum;
}

/* Sets the edges of the nodes' operands, once those of all gates are set. */
QS_INLINE void qs_angles_unwind(const qs_angles_view *angles) {
    for (unsigned i = angles->n_nodes; i--;) {
        const qs_angle_node node = angles->nodes[i];
        const real gradient = qs_angles_gradient(angles, angles->n_inputs + angles->n_weights + i);
        const real a = qs_operand_value(angles, node.a), b = qs_operand_value(angles, node.b);
        const real value = angles->values[i * angles->stride];
        real slope = value;
        if (node.a.edge != QS_NONE) {
            for (int l = 0; l < QS_LANES; l++)
                QS_LANE(slope, l) = (scalar)qs_operator_slope_a(node.op, QS_LANE(a, l),
                                                                QS_LANE(b, l), QS_LANE(value, l));
            angles->edges[node.a.edge * angles->stride] = gradient * slope;
        }
        if (node.b.edge != QS_NONE) {
            for (int l = 0; l < QS_LANES; l++)
                QS_LANE(slope, l) = (scalar)qs_operator_slope_b(node.op, QS_LANE(a, l),
                                                                QS_LANE(b, l), QS_LANE(value, l));
            angles->edges[node.b.edge * angles->stride] = gradient * slope;
        }
    }
}

#endif
