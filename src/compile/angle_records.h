/* The records of a tape, which the host and the kernels both read.
 *
 * A tape turns parameters into gates, and the gates' sums back into gradients. Its sources are
 * numbered: the inputs, then the weights, then its own nodes. Each use of a source whose gradient
 * is wanted has an edge, a cell for that use's share of the gradient. A source's edges are
 * consecutive, so its gradient is a plain sum and no two writers ever meet. */
#ifndef QS_COMPILE_ANGLE_RECORDS_H
#define QS_COMPILE_ANGLE_RECORDS_H

#define QS_NONE 0xffffffffU

enum { QS_AXIS_X, QS_AXIS_Y, QS_AXIS_Z, QS_AXES };

/* Stands for numbers[number] * source + numbers[number + 1], or with no source for the latter. */
typedef struct qs_operand {
    unsigned source, number, edge; /* `source` and `edge` may be QS_NONE */
} qs_operand;

/* Its operands' sources come before it. */
typedef struct qs_angle_node {
    unsigned op; /* a qs_operator */
    qs_operand a, b;
} qs_angle_node;

/* A rotation about one axis. With no source, its two numbers are the cosine and the sine. */
typedef struct qs_angle_factor {
    unsigned axis;
    qs_operand half_angle;
} qs_angle_factor;

#endif
