/* The arithmetic of an angle program (compile/angle_records.h), in C that the host's compiler,
 * OpenCL and CUDA all accept.
 *
 * The prepare part of a call turns parameters into quaternions: qs_angles_evaluate, and then
 * qs_angles_prepare for each quaternion. The finish part is the reverse-mode derivative of that. It
 * turns generator overlaps into gradients: qs_angles_finish for each trained quaternion, then
 * qs_angles_unwind, and then qs_angles_gradient for each parameter.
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

/* The 2 x 2 matrix w - i(xX + yY + zZ), where w^2 + x^2 + y^2 + z^2 = 1. */
typedef struct qs_quaternion {
    real w, x, y, z;
} qs_quaternion;

/* The generator overlaps Im<bra|P|ket>, for P = X, Y and Z. */
typedef struct qs_overlaps {
    real x, y, z;
} qs_overlaps;

/* An angle program, with the values of QS_LANES rows. */
typedef struct qs_angles_view {
    QS_GLOBAL const qs_angle_node *nodes;
    QS_GLOBAL const qs_angle_factor *factors;
    QS_GLOBAL const unsigned *first_factor;
    QS_GLOBAL const unsigned *first_edge;
    QS_GLOBAL const qs_number *numbers;
    unsigned n_inputs, n_weights, n_nodes;
    QS_GLOBAL const real *inputs;
    QS_GLOBAL const real *weights;
    QS_GLOBAL real *values; /* node n has values[n * stride] */
    QS_GLOBAL real *edges;
    size_t stride; /* edge e is edges[e * stride] */
} qs_angles_view;

#ifndef QS_KERNEL
/* The caller must still set `inputs`, `weights`, `values` and `edges`. */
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

/* Computes the values of the nodes, which the factors and the embeddings read. */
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

/* A Givens rotation: (a, b) becomes (c a - s b, s a + c b). */
QS_INLINE void qs_turn(real *a, real *b, real c, real s) {
    const real turned = c * *a - s * *b;
    *b = c * *b + s * *a;
    *a = turned;
}

/* Returns one quaternion of the program. Each factor in turn multiplies it from the left by
 * cos(h) - i sin(h) P, where h is the factor's half angle and P is the Pauli matrix of its axis. */
QS_INLINE qs_quaternion qs_angles_prepare(const qs_angles_view *angles, unsigned number) {
    qs_quaternion u = {qs_splat(1), qs_splat(0), qs_splat(0), qs_splat(0)};
    for (unsigned f = angles->first_factor[number]; f < angles->first_factor[number + 1]; f++) {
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
    /* A long product drifts from unit length. One Newton step, u *= 1 - (|u|^2 - 1) / 2, restores
     * it. */
    const real excess = (u.w * u.w + u.x * u.x + u.y * u.y + u.z * u.z - 1) / 2;
    u.w -= excess * u.w;
    u.x -= excess * u.x;
    u.y -= excess * u.y;
    u.z -= excess * u.z;
    return u;
}

/* Sets the edges of a trained quaternion's factors, from the overlaps just after the last factor.
 *
 * The derivative with respect to a factor's whole angle is the overlap for its axis just after that
 * factor. Undoing the factor rotates the vector (x, y, z) of overlaps about the axis by minus that
 * angle, which gives the overlaps just after the factor before. The whole angle is 2 * (scale *
 * source + offset), so the edge is 2 * scale * derivative. */
QS_INLINE void qs_angles_finish(const qs_angles_view *angles, unsigned number,
                                qs_overlaps overlaps) {
    const unsigned first = angles->first_factor[number];
    for (unsigned f = angles->first_factor[number + 1]; f-- > first;) {
        const qs_angle_factor factor = angles->factors[f];
        real c = qs_splat(1), s = qs_splat(0), slope;
        if (f > first)
            qs_factor_sincos(angles, factor.half_angle, &c, &s);
        qs_turn(&c, &s, c, s); /* the double-angle formulas */
        if (factor.axis == QS_AXIS_X) {
            slope = overlaps.x;
            qs_turn(&overlaps.z, &overlaps.y, c, s);
        } else if (factor.axis == QS_AXIS_Y) {
            slope = overlaps.y;
            qs_turn(&overlaps.x, &overlaps.z, c, s);
        } else {
            slope = overlaps.z;
            qs_turn(&overlaps.y, &overlaps.x, c, s);
        }
        if (factor.half_angle.edge != QS_NONE)
            angles->edges[factor.half_angle.edge * angles->stride] =
                qs_splat(2 * angles->numbers[factor.half_angle.number]) * slope;
    }
}

/* Returns the gradient of a source, which is the sum of its edges. All of those must be set. */
QS_INLINE real qs_angles_gradient(const qs_angles_view *angles, unsigned source) {
    real sum = qs_splat(0);
    for (unsigned e = angles->first_edge[source]; e < angles->first_edge[source + 1]; e++)
        sum += angles->edges[e * angles->stride];
    return sum;
}

/* Applies the chain rule to the nodes, from the last to the first, which sets the edges of their
 * operands. The edges of all factors and amplitudes must be set. */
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
