/* What a call must know of a tangent circuit (tangent/tangent.h) to scale its arrays. The host and
 * the kernels both read these records.
 *
 * The circuit has the caller's columns and then *scales*, which are further columns that each call
 * fills in. Every scale is a power of two, so that multiplying by it does not round. */
#ifndef QS_COMPILE_TANGENT_RECORDS_H
#define QS_COMPILE_TANGENT_RECORDS_H

#ifndef QS_KERNEL
#include <stddef.h>

#define QS_GLOBAL
#endif

enum { QS_MAX_ORDER = 8, QS_MAX_FLOAT32_ORDER = 4 };

typedef struct qs_scale_column {
    unsigned in_weights, column;
} qs_scale_column;

/* Each application of the tangent is a *level*, and they are numbered from 0. */
typedef struct qs_tangent_shape {
    unsigned order; /* the number of levels */
    /* The set of levels that give the outputs of the level below before their own. Each such level
     * doubles the number of *blocks* of outputs. */
    unsigned doubling;
    unsigned is_state, block_columns;
    unsigned n_inputs, n_weights, n_outputs; /* as the caller sees them */
    unsigned primal_inputs, primal_weights;  /* the caller's later columns are tangents */
    unsigned all_inputs, all_weights;        /* with the scales */
    unsigned n_nodes, n_terms;
    qs_scale_column steps[QS_MAX_ORDER]; /* the scale that multiplies each level's tangents */
} qs_tangent_shape;

/* A step size is as large as it can be while the sum of its terms, times the step size, stays
 * small. A unit brings the largest of its terms to between 1 and 2. */
enum { QS_SCALE_CONSTANT, QS_SCALE_PARAMETER, QS_SCALE_OPERATOR, QS_SCALE_STEP, QS_SCALE_UNIT };

/* The *scale program* is a list of these nodes, which are evaluated in order. An operator has the
 * earlier nodes `a` and `b` as its arguments. A step size or a unit has the terms from `a` up to
 * `b`. */
typedef struct qs_scale_node {
    unsigned kind, op, a, b;
    qs_scale_column place; /* where a parameter is read, or a scale is written */
    double value;          /* of a constant */
} qs_scale_node;

/* The magnitude of a node, times `weight`. `levels` is the set of levels whose step sizes are
 * factors of the node. */
typedef struct qs_scale_term {
    unsigned node, levels;
    double weight;
} qs_scale_term;

/* A scale program is stored as its nodes and then its terms. */
#define QS_SCALE_PROGRAM_BYTES(shape)                                                              \
    ((shape).n_nodes * sizeof(qs_scale_node) + (shape).n_terms * sizeof(qs_scale_term))

/* The pairs of doubles that one row needs to evaluate it. */
#define QS_SCALE_CELLS(shape) ((shape).n_nodes + ((size_t)1 << (shape).order))

typedef struct qs_tangent_mode {
    unsigned single, row_weights;
    unsigned forgiving; /* whether the batch has QS_ALLOW_NONFINITE_GRADS */
} qs_tangent_mode;

/* The arrays of a qs_batch, or NULL for those that it lacks. */
typedef struct qs_tangent_arrays {
    QS_GLOBAL void *parameters[2]; /* the inputs, and the weights */
    QS_GLOBAL void *cotangents, *outputs;
    QS_GLOBAL void *grads[2];
} qs_tangent_arrays;

/* One call. */
typedef struct qs_tangent_view {
    qs_tangent_shape shape;
    qs_tangent_mode mode;
    qs_tangent_arrays outer, inner; /* the caller's, and the circuit's */
    QS_GLOBAL const qs_scale_node *nodes;
} qs_tangent_view;

#endif
