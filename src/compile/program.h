/* A compiled circuit, which is all that a backend learns of it.
 *
 * A state has 2^n_bits amplitudes. The compiler has folded X, CNOT and SWAP into the masks below,
 * so a bit of an index is in general not a wire. dot(a, b) is the parity of a & b. */
#ifndef QS_COMPILE_PROGRAM_H
#define QS_COMPILE_PROGRAM_H

#include "base/array.h"
#include "base/gf2.h"
#include "compile/angle_records.h"
#include "compile/backward.h"
#include "compile/state_records.h"

/* Whether a program should also have a linear form (linear.h), and which calls take that form. */
typedef enum qs_linear_use { QS_LINEAR_NEVER, QS_LINEAR_IF_FASTER, QS_LINEAR_ALWAYS } qs_linear_use;

/* What a call gives and what it wants back. That decides how gates fuse and which ops are trained,
 * so a circuit has a program for each mode in use. */
typedef struct qs_mode {
    bool row_weights, input_grads, weight_grads;
    bool shots; /* shots take the place of the outputs, and have no gradients */
    qs_linear_use linear;
    /* If not 0, each channel whose strengths come from shared weights has a loss of at most
     * 2^-weak_noise (circuit/channels.h), so that a mixed program may undo it. */
    uint8_t weak_noise;
} qs_mode;

static inline bool qs_modes_equal(qs_mode a, qs_mode b) {
    return a.row_weights == b.row_weights && a.input_grads == b.input_grads &&
           a.weight_grads == b.weight_grads && a.shots == b.shots && a.linear == b.linear &&
           a.weak_noise == b.weak_noise;
}

/* Whether the weights' gradient is wanted as a sum over the rows. */
static inline bool qs_mode_sums_weights(qs_mode mode) {
    return mode.weight_grads && !mode.row_weights;
}

/* Holds for the indices i where dot(mask, i) is `value`. */
typedef struct qs_condition {
    uint32_t mask, value;
} qs_condition;

/* One of the wires that a dense op mixes. At index i it has the value dot(z_mask, i). Going from i
 * to i ^ x_mask changes that value, and neither that of the op's other targets nor a condition. */
typedef struct qs_target {
    uint32_t x_mask, z_mask;
} qs_target;

enum { QS_ANY_AXIS = QS_AXES };

/* Code that treats the kinds differently switches on the kind and has no default, so that the C
 * compiler warns of every switch that lacks a new kind. */
typedef enum qs_op_kind { QS_OP_ROTATION, QS_OP_PHASE, QS_OP_DENSE } qs_op_kind;

/* Applies a matrix at the indices where all the op's conditions hold. The masks of those conditions
 * are linearly independent. For a rotation or a phase, the matrix is w - i(xX + yY + zZ), a unit
 * quaternion.
 *
 * A rotation mixes pairs of amplitudes. Each index i that has dot(z_mask, i) = 0 stands for |0>,
 * and its partner i ^ x_mask stands for |1>. dot(z_mask, x_mask) is 1, and dot(mask, x_mask) is 0
 * for each condition. A phase multiplies by w - iz, and both its masks are 0.
 *
 * An op is trained if a wanted gradient depends on its angles. Its generator overlaps are
 * Im<bra|X|ket>, Im<bra|Y|ket> and Im<bra|Z|ket>, for the states just after the op and over the
 * same indices. For a phase they are 0, 0 and Im<bra|ket>.
 *
 * A dense op mixes the 2^n_targets amplitudes whose indices differ by sums of its targets' X masks,
 * and its own masks are 0. Bit t of an amplitude's row or column in the matrix M is the value of
 * target t. The op has no quaternion and no generator overlaps. If it is trained, it has a slope
 * for each entry, which is a sum over all such sets of amplitudes:
 *
 *     slope[r][c] = sum of (bra just after the op)[r] * conj((ket just before the op)[c])
 *
 * The adjoint of M undoes the op. Where the op is trained but not undone, a backend must leave both
 * states as they were, or undo both. */
typedef struct qs_op {
    qs_op_kind kind;
    uint32_t x_mask, z_mask;
    uint32_t first_condition, n_conditions;
    uint32_t first_target;
    /* These are indices in the per-row angle program if `per_row`, and otherwise in the shared one.
     * M[r][c] is entry number first_entry + (r << n_targets) + c there or, if M is `constant`, of
     * the program's own `entries`. */
    union {
        uint32_t quaternion, first_entry;
    };
    uint8_t n_targets; /* 0 unless the op is dense */
    bool per_row, trained, constant;
    /* If all its factors are about one axis, that axis, whose overlap is the only one needed.
     * Otherwise QS_ANY_AXIS. */
    uint8_t axis;
    bool undone; /* whether the backward sweep undoes it (backward.h) */
} qs_op;

/* A term of an observable: the operator P for which
 *
 *     (P ket)[i] = coefficient * (-1)^dot(z, i) * ket[i ^ x],
 *
 * times the imaginary unit if `imaginary`. P is Hermitian, so `imaginary` equals dot(x, z). The
 * term is diagonal if x is 0. `expectation` is the index of the qs_expectation that it belongs
 * to. */
typedef struct qs_program_term {
    uint32_t x, z, expectation;
    bool imaginary;
    double coefficient;
    uint32_t declared; /* its index among the circuit's terms, or the first if it was repeated */
} qs_program_term;

/* A term group is all the terms that have one X mask. They read the same partner ket[i ^ x], so
 * together they are one diagonal matrix times one permutation. Returns the end of the group that
 * begins at terms[first], in a program's or a pass's terms that end at terms[end]. */
static inline size_t qs_term_group_end(const qs_program_term *terms, size_t first, size_t end) {
    size_t next = first + 1;
    while (next < end && terms[next].x == terms[first].x)
        next++;
    return next;
}

/* An output that is its offset plus the sum of <ket|P|ket> / <ket|ket> over its terms. */
typedef struct qs_expectation {
    uint32_t column;
    double offset;
} qs_expectation;

/* An angle program, whose records angle_records.h defines. Quaternion g is the product of the
 * factors from first_factor[g] up to first_factor[g + 1], of which the first acts first. Source s
 * has the edges from first_edge[s] up to first_edge[s + 1]. */
typedef struct qs_angle_program {
    uint32_t n_quaternions;
    uint32_t n_trained; /* those of trained ops, which come first */
    uint32_t n_edges;
    bool reads_weights; /* whether any operand has a weight as its source */
    QS_ARRAY(qs_angle_node) nodes;
    QS_ARRAY(qs_angle_factor) factors;
    QS_ARRAY(qs_operand) amplitudes;    /* real and imaginary parts in turn; per-row program only */
    QS_ARRAY(qs_angle_matrix) matrices; /* those of trained ops come first */
    QS_ARRAY(qs_operand) entries;       /* of those matrices: real and imaginary parts in turn */
    uint32_t n_trained_entries;         /* the entries of trained ops, each with its two parts */
    QS_ARRAY(uint32_t) first_factor, first_edge;
    QS_ARRAY(double) numbers;
} qs_angle_program;

typedef struct qs_program {
    qs_mode mode;
    unsigned n_bits;
    uint32_t n_inputs, n_weights, n_outputs;

    /* Whether the state is real for all parameters. Then every rotation is about Y alone, so x and
     * z are 0 in its quaternion. Every phase is a sign flip, which multiplies by -1 and is neither
     * trained nor per row. No op is dense, no term is imaginary, and the embeddings' imaginary
     * parts are constant zeros. A backend may keep just the real parts of the ket and of the bra,
     * also for a state output, where the cotangent's imaginary parts reach no gradient. */
    bool real;

    /* The initial state is the tensor product of these embeddings, which fill the lowest bits in
     * rising order, and of |0> on all other bits. If they are trained, the backward sweep takes the
     * bra all the way back to them. */
    QS_ARRAY(qs_embedding) embeddings;
    unsigned embedded_bits;
    bool trains_embeddings;

    /* The first n_product_ops ops are rotations without conditions, each of which has a single bit
     * of its own as both its masks. Together they build a product state. With embeddings there are
     * none. */
    QS_ARRAY(qs_op) ops;
    size_t n_product_ops;
    qs_backward_range backward;
    QS_ARRAY(qs_condition) conditions;
    QS_ARRAY(qs_target) targets;
    QS_ARRAY(double) entries; /* of the constant matrices: real and imaginary parts in turn */
    unsigned most_targets;    /* of any op; 0 if none is dense */

    qs_angle_program shared_angles; /* for the quaternions and matrices that all rows share */
    qs_angle_program row_angles;

    /* The terms are sorted by x, then by expectation, then by `imaginary` and then by z, and no two
     * agree in all four. So each term group is consecutive, and the first n_diagonal terms are the
     * diagonal ones. */
    QS_ARRAY(qs_expectation) expectations;
    QS_ARRAY(qs_program_term) terms;
    size_t n_diagonal;

    /* Each readout gives the probabilities of its outcomes in the normalised state. For shots, and
     * where the output is the state itself, there is a single readout of all bits, and no
     * expectation. */
    QS_ARRAY(qs_readout) readouts;
    bool outputs_state;

    /* This is NULL unless the mode asks for a linear form and the circuit has one. */
    struct qs_linear_form *linear;

    /* This is NULL unless the state is a density matrix. Then most of the fields above are empty,
     * as compile/mixed/mixed.h says. */
    struct qs_mixed_program *mixed;

    double work; /* a low estimate of the multiply-adds for one row */
} qs_program;

static inline bool qs_program_has_backward(const qs_program *program) {
    return program->trains_embeddings || program->backward.first_visited < program->ops.count;
}

/* Ops in the order in which they are to act, with the arrays that their `first_condition` and
 * `first_target` index. */
typedef struct qs_op_list {
    const qs_op *ops;
    size_t count;
    const qs_condition *conditions;
    const qs_target *targets;
} qs_op_list;

static inline qs_op_list qs_program_ops(const qs_program *program) {
    return (qs_op_list){program->ops.items, program->ops.count, program->conditions.items,
                        program->targets.items};
}

/* Whether the Z masks or the conditions of an op tell the indices i and i ^ x_mask apart. */
static inline bool qs_op_tells_apart(const qs_op_list *list, const qs_op *op, uint32_t x_mask) {
    for (uint32_t i = 0; i < op->n_conditions; i++)
        if (qs_dot(x_mask, list->conditions[op->first_condition + i].mask))
            return true;
    for (uint32_t t = 0; t < op->n_targets; t++)
        if (qs_dot(x_mask, list->targets[op->first_target + t].z_mask))
            return true;
    return qs_dot(x_mask, op->z_mask);
}

/* Whether `a` moves amplitudes between indices that `b` tells apart. */
static inline bool qs_op_disturbs(const qs_op_list *list, const qs_op *a, const qs_op *b) {
    switch (a->kind) {
    case QS_OP_ROTATION:
        return qs_op_tells_apart(list, b, a->x_mask);
    case QS_OP_PHASE:
        return false;
    case QS_OP_DENSE:
        for (uint32_t t = 0; t < a->n_targets; t++)
            if (qs_op_tells_apart(list, b, list->targets[a->first_target + t].x_mask))
                return true;
        return false;
    }
    __builtin_unreachable();
}

/* True only if the ops commute whatever their matrices are. The list gives only their conditions
 * and targets. */
static inline bool qs_ops_commute(const qs_op_list *list, const qs_op *a, const qs_op *b) {
    return !qs_op_disturbs(list, a, b) && !qs_op_disturbs(list, b, a);
}

#endif
