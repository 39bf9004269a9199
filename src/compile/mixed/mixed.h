/* A mixed program: a compiled circuit whose state is a density matrix.
 *
 * The state rho is held as its 4^n_wires real Pauli coefficients, which are called the ket as a
 * pure state is. Bits 2q and 2q + 1 of an index are the digit of wire q (records.h), and
 *
 *     ket[index] = trace(rho P),    where P is the Pauli string that the index spells.
 *
 * Every op is a real matrix M. The bra is the derivative of the caller's loss by the ket, so
 *
 *     forward:     ket_after   = M ket_before
 *     backward:    ket_before  = inverse(M) ket_after                 if the op is undone
 *                  slope[r][c] = sum of bra_after[r] * ket_before[c]  if the op is trained
 *                  bra_before  = transpose(M) bra_after
 *
 * The sum runs over the other wires. A slope is the whole derivative by its entry of M, without the
 * factor of 2 that a pure program has. Nothing is normalised, so a sweep is linear in the ket, and
 * ket[0] need not be 1.
 *
 * Ops on different wires commute, and a backend may reorder those within a segment. */
#ifndef QS_COMPILE_MIXED_MIXED_H
#define QS_COMPILE_MIXED_MIXED_H

#include "compile/mixed/records.h"
#include "compile/program.h"

enum { QS_MIN_MIXED_WIRES = 2 }; /* a smaller state gets an idle wire */

/* The three tables of entries. Each of the last two has an angle program that fills it in the
 * prepare part of a call (kernel/transfer_math.h), and an array of slopes. The slopes of the shared
 * table are sums over the rows. */
typedef enum qs_table { QS_CONSTANT_TABLE, QS_SHARED_TABLE, QS_ROW_TABLE } qs_table;

typedef enum qs_mixed_op_kind {
    /* With d as the digit of wires[0], after[0] = before[0], and for r from 0 to 2,
     *     after[r + 1] = sum over d of entries[4 * r + d] * before[d].
     * The inverse has the same form. */
    QS_MIXED_ONE_WIRE,
    /* With k = digit of wires[0] + 4 * digit of wires[1], and s = QS_PERMUTED(permutation, k),
     *     after[k] = entries[k] * before[s],       before[s] = inverse[k] * after[k],
     *     slope[k] = sum of bra_after[k] * ket_before[s]. */
    QS_MIXED_PERMUTATION,
    /* With k as above, after[k] = sum over c of entries[16 * k + c] * before[c]. The op is always
     * constant, and an entry that is 0 is exactly 0, here and in the inverse. */
    QS_MIXED_TWO_WIRE,
    /* Anything else, as a list of contractions that run one after another on the whole state. The
     * `forward` list turns the ket before the op into the ket after it. The `backward` list does
     * the same for the bra in the other direction. If the op is trained, that list also reads the
     * ket before the op, and stores the row's slopes. The op is never undone, and its table is
     * never the shared one. */
    QS_MIXED_CONTRACTIONS
} qs_mixed_op_kind;

typedef struct qs_mixed_range {
    uint32_t first, count;
} qs_mixed_range;

typedef struct qs_mixed_op {
    qs_mixed_op_kind kind;
    uint32_t wire_set; /* bit q is set for each wire q of the op */
    uint8_t wires[2];
    uint8_t permutation;
    qs_table table;
    bool trained, undone;
    /* Where its entries begin in the table, where those of its inverse do if it is undone, and
     * where its slopes begin if it is trained. The slopes are in the order of the entries. */
    uint32_t entries, inverse, slopes;
    qs_mixed_range forward, backward; /* of the program's contractions */
} qs_mixed_op;

/* The initial ket is a product: ket[index] is the product over the wires of v[digit], where v[I] is
 * 1, and v[X], v[Y] and v[Z] are three entries of the per-row table. If the wire is trained, their
 * slopes are the derivatives of the sum of bra[index] * ket[index], before all ops. */
typedef struct qs_wire_start {
    uint32_t entries, slopes; /* `slopes` is QS_NONE unless the wire is trained */
} qs_wire_start;

/* What the backward sweep needs of the ket in a segment. */
typedef enum qs_ket_use {
    QS_KET_UNUSED, /* no op is trained or undone, so only the bra changes */
    QS_KET_UNDONE, /* the sweep begins with the ket after the segment, and undoes every op */
    QS_KET_BEFORE  /* there is one op, trained and not undone; the sweep has the ket before it */
} qs_ket_use;

/* A segment is a range of ops that is undone, if at all, without amplifying rounding errors much.
 * An op of contractions is always a segment of its own. */
typedef struct qs_segment {
    uint32_t first, count;
    qs_ket_use ket;
    /* Whether the ket that it needs must come from a checkpoint, or be computed again. If not, the
     * forward sweep or the next segment's backward sweep has left that ket in place. */
    bool restores;
} qs_segment;

/* How an angle program fills its table. Its operands are the qs_angle_program's `entries`. That has
 * nodes and edges as usual, but no quaternions, matrices or amplitudes. */
typedef struct qs_recipes {
    QS_ARRAY(qs_recipe) list; /* those that have slopes come first */
    QS_ARRAY(qs_transfer_factor) factors;
    uint32_t n_trained;
    uint32_t n_entries, n_slopes; /* the sizes of the table and of the array of slopes */
} qs_recipes;

/* Of the qs_program that points to this, only these fields are in use: `mode`, `n_inputs`,
 * `n_weights`, `n_outputs`, `work`, the two angle programs, `n_bits`, which is 2 * n_wires, and for
 * shots `readouts`. */
typedef struct qs_mixed_program {
    unsigned n_wires;
    /* Whether it is that of a tangent circuit (tangent/tangent.h). Its coefficients then differ in
     * size by powers of the step sizes, and only the ops themselves may add one to another. */
    bool is_tangent;
    QS_ARRAY(double) constants; /* the constant table */
    qs_recipes shared, per_row;

    qs_wire_start starts[QS_MAX_MIXED_WIRES];
    bool trains_start;

    QS_ARRAY(qs_mixed_op) ops;
    QS_ARRAY(qs_segment) segments; /* they cover the ops in order, and none is empty */
    size_t first_visited;          /* the backward sweep ends with this segment */

    QS_ARRAY(qs_contraction) contractions;
    size_t n_spare; /* the reals of a row's spare array, which keeps nothing between two lists */

    /* Each output is either a sum of terms (qs_sum_output in kernel/transfer_math.h), or is written
     * by the contractions `measure`. The backward sweep begins with a bra of zeros. Each term adds
     * its coefficient times its column's cotangent to bra[index], and `observe` adds the rest.
     *
     * With shots there are no sums. `measure` then leaves the square roots of the outcomes'
     * probabilities at the start of the spare array. Taken as a real pure state, those have the
     * program's only readout, which serves kernel/shot_math.h. */
    QS_ARRAY(qs_mixed_sum) sums;
    QS_ARRAY(qs_mixed_term) terms;          /* in the order of the sums */
    QS_ARRAY(qs_mixed_term) terms_by_index; /* the same, sorted by index and then by column */
    qs_mixed_range measure, observe;

    /* From this segment on, no op is per row. It is the number of segments if the last op is. */
    size_t first_shared;
    double shared_work; /* the part of the program's work that those segments take */
} qs_mixed_program;

static inline bool qs_mixed_has_backward(const qs_mixed_program *mixed) {
    return mixed->trains_start || mixed->first_visited < mixed->segments.count;
}

#endif
