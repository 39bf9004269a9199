/* A compiled circuit: all that a backend learns of it.
 *
 * A state has 2^n_bits amplitudes. The compiler has folded X, CNOT and SWAP into the masks below,
 * so a bit of an index is in general no longer a wire. */
#ifndef QS_COMPILE_PROGRAM_H
#define QS_COMPILE_PROGRAM_H

#include "base/array.h"
#include "base/gf2.h"
#include "compile/angle_records.h"
#include "compile/backward.h"
#include "compile/state_records.h"

/* What a call gives and wants, which decides how gates fuse and which of them are trained. */
typedef struct qs_mode {
    bool row_weights, input_grads, weight_grads;
    bool shots; /* in place of outputs, and without gradients */
} qs_mode;

enum { QS_MODES = 10 };

static inline unsigned qs_mode_index(qs_mode mode) {
    return 8U * mode.shots + 4U * mode.input_grads + 2U * mode.weight_grads + mode.row_weights;
}

static inline bool qs_modes_equal(qs_mode a, qs_mode b) {
    return a.row_weights == b.row_weights && a.input_grads == b.input_grads &&
           a.weight_grads == b.weight_grads && a.shots == b.shots;
}

/* Whether the weights' gradient is wanted as a sum over the rows. */
static inline bool qs_mode_sums_weights(qs_mode mode) {
    return mode.weight_grads && !mode.row_weights;
}

/* Holds for the indices i where dot(mask, i) is `value`. */
typedef struct qs_condition {
    uint32_t mask, value;
} qs_condition;

enum { QS_ANY_AXIS = QS_AXES };

/* Code that treats the kinds differently switches on the kind and has no default, so that the
 * compiler names every place that a new kind needs. */
typedef enum qs_op_kind { QS_OP_ROTATION, QS_OP_PHASE } qs_op_kind;

/* Applies the gate w - i(xX + yY + zZ) where all of its conditions hold; their masks are
 * independent.
 *
 * A rotation has a `pair`: it mixes each index i that has dot(side, i) = 0, which stands for |0>,
 * with i ^ pair. dot(side, pair) is 1, and dot(mask, pair) is 0 for each condition.
 * A phase has neither `pair` nor `side`, and multiplies by w - iz.
 *
 * The sums of a trained op are Im<bra|X|ket>, Im<bra|Y|ket> and Im<bra|Z|ket> just after it, over
 * the same indices. For a phase they are 0, 0 and Im<bra|ket>. */
typedef struct qs_op {
    qs_op_kind kind;
    uint32_t x_mask, z_mask;
    uint32_t first_condition, n_conditions;
    uint32_t gate; /* in the row tape if `per_row`, else in the shared tape */
    bool per_row, trained;
    uint8_t axis; /* that all its factors are about, and whose sum alone is used; or QS_ANY_AXIS */
    bool undone;  /* by the backward sweep; the starts commute, so their sums need no undoing */
} qs_op;

/* An operator P, where (P ket)[i] is coefficient * (-1)^dot(z, i) * ket[i ^ x], times the imaginary
 * unit if `imaginary`. It is diagonal if x is 0. */
typedef struct qs_program_term {
    uint32_t x, z, expectation;
    bool imaginary;
    double coefficient;
} qs_program_term;

/* An output that is its offset plus the sum of <ket|P|ket> / <ket|ket> over its terms. */
typedef struct qs_expectation {
    uint32_t column;
    double offset;
} qs_expectation;

/* Gate g is the product of the factors from first_factor[g] up to first_factor[g + 1], the first
 * acting first. Source s has the edges from first_edge[s] up to first_edge[s + 1]. */
typedef struct qs_angle_program {
    uint32_t n_gates, n_trained, n_edges; /* the trained gates come first */
    QS_ARRAY(qs_angle_node) nodes;
    QS_ARRAY(qs_angle_factor) factors;
    QS_ARRAY(qs_operand) amplitudes; /* two for each, real and imaginary; only on the row tape */
    QS_ARRAY(uint32_t) first_factor, first_edge;
    QS_ARRAY(double) numbers;
} qs_angle_program;

typedef struct qs_program {
    qs_mode mode;
    unsigned n_bits;
    uint32_t n_inputs, n_weights, n_outputs;

    /* The state starts as the product of these, which fill the lowest bits in rising order, and of
     * |0> on all other bits. If they are trained, the backward sweep takes the bra all the way. */
    QS_ARRAY(qs_embedding) embeddings;
    unsigned embedded_bits;
    bool trains_embeddings;

    /* The first n_product_ops ops are rotations without conditions, each with a bit of its own as
     * both pair and side: they make a product state. With embeddings there are none. */
    QS_ARRAY(qs_op) ops;
    size_t n_product_ops;
    qs_backward_range backward;
    QS_ARRAY(qs_condition) conditions;

    qs_angle_program shared_angles; /* the gates that are the same for every row */
    qs_angle_program row_angles;

    /* The diagonal terms come first, and both kinds are in order of expectation. */
    QS_ARRAY(qs_expectation) expectations;
    QS_ARRAY(qs_program_term) terms;
    size_t n_diagonal;

    /* Each gives the probabilities of its outcomes, in the normalised state. For shots, and where
     * the program outputs that state itself, there is one of all wires and no expectation. */
    QS_ARRAY(qs_readout) readouts;
    bool outputs_state;

    double work; /* multiply-adds for one row, roughly and on the low side */
} qs_program;

static inline bool qs_program_has_backward(const qs_program *program) {
    return program->trains_embeddings || program->backward.first_visited < program->ops.count;
}

/* Whether `a` moves amplitudes between indices that `b` tells apart. */
static inline bool qs_op_disturbs(const qs_condition *conditions, const qs_op *a, const qs_op *b) {
    for (uint32_t i = 0; i < b->n_conditions; i++)
        if (qs_dot(a->x_mask, conditions[b->first_condition + i].mask))
            return true;
    return qs_dot(a->x_mask, b->z_mask);
}

/* True only if the ops commute whatever their gates are. */
static inline bool qs_ops_commute(const qs_condition *conditions, const qs_op *a, const qs_op *b) {
    return !qs_op_disturbs(conditions, a, b) && !qs_op_disturbs(conditions, b, a);
}

#endif
