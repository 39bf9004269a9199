/* The records of an angle program, which the host and the kernels both read.
 *
 * An angle program turns parameters into the quaternions and matrices of ops. Run in reverse, it
 * turns the ops' generator overlaps and slopes into the parameters' gradients, by reverse-mode
 * differentiation.
 *
 * The values that it reads are its sources. They are numbered: first the inputs, then the weights,
 * then the program's own nodes. Each use of a source whose gradient is wanted has an edge, a memory
 * cell for that use's contribution to the gradient. The edges of a source are consecutive, so its
 * gradient is a plain sum, and no two threads ever write one cell. */
#ifndef QS_COMPILE_ANGLE_RECORDS_H
#define QS_COMPILE_ANGLE_RECORDS_H

#define QS_NONE 0xffffffffU

enum { QS_AXIS_X, QS_AXIS_Y, QS_AXIS_Z, QS_AXES };

/* Stands for numbers[number] * (the source's value) + numbers[number + 1]. Without a source it
 * stands for numbers[number + 1]. */
typedef struct qs_operand {
    unsigned source, number, edge; /* `source` and `edge` may be QS_NONE */
} qs_operand;

/* One operation of an angle expression. The sources of its operands come before it. */
typedef struct qs_angle_node {
    unsigned op; /* a qs_operator */
    qs_operand a, b;
} qs_angle_node;

/* A rotation about one axis. If `half_angle` has no source, its two numbers are the cosine and the
 * sine of that constant half angle. */
typedef struct qs_angle_factor {
    unsigned axis;
    qs_operand half_angle;
} qs_angle_factor;

/* The matrix of a dense op, which has the 4^bits entries from number `first` on. */
typedef struct qs_angle_matrix {
    unsigned first, bits;
} qs_angle_matrix;

#endif
