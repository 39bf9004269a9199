/* The working state of the compiler of mixed programs, and the functions that fill it. Here a wire
 * is one of the program's, which is a digit of the placement. */
#ifndef QS_COMPILE_MIXED_DRAFT_H
#define QS_COMPILE_MIXED_DRAFT_H

#include "compile/angle_writer.h"
#include "compile/mixed/formulas.h"
#include "compile/mixed/matrices.h"
#include "compile/mixed/placement.h"

/* A factor of a one-wire op. Its amplification bounds the factor by which undoing it lengthens a
 * vector, and so a rounding error. A constant factor is always a matrix, and its amplification is
 * found later. */
typedef struct qs_draft_factor {
    unsigned kind, depends;
    double amplification;
    qs_formula operands[QS_ONE_WIRE_ENTRIES];
} qs_draft_factor;

/* The finish part costs up to the square of an op's number of factors, so that is limited. */
enum { QS_MAX_CHAIN = 10 };

/* The factors that wait on a wire until an op on more wires needs it. */
typedef struct qs_chain {
    unsigned count;
    qs_draft_factor at[QS_MAX_CHAIN];
    bool has_start;   /* whether the wire's start is final */
    uint32_t last_op; /* the latest op on the wire, or QS_NONE */
} qs_chain;

/* A one-wire op has a range of the draft's factors, and any other op of entries has a range of its
 * operands. */
typedef struct qs_draft_op {
    qs_mixed_op op;
    qs_mixed_range range;
    unsigned depends;
    double amplification; /* as for a factor; a QS_MIXED_TWO_WIRE op gets its own last of all */
} qs_draft_op;

typedef struct qs_mixed_draft {
    const qs_circuit *circuit;
    qs_program *program;
    qs_mixed_program *mixed;
    qs_formulas formulas;
    qs_chain chains[QS_MAX_MIXED_WIRES];
    QS_ARRAY(qs_draft_op) ops;
    /* Until the angle programs are written, recipes and factors index these two arrays. */
    QS_ARRAY(qs_transfer_factor) factors;
    QS_ARRAY(qs_formula) operands;
    qs_error *err;
} qs_mixed_draft;

/* lower.c, channels.c: these turn a gate call into ops. Its wires are the program's. */

qs_status qs_mixed_lower_gate(qs_mixed_draft *draft, const qs_gate_call *call);
qs_status qs_mixed_lower_channel(qs_mixed_draft *draft, const qs_gate_call *call,
                                 const qs_digit_map *digits);

/* Appends the one-wire channel that multiplies X and Y by `coherence`, and takes Z to z Z + shift
 * I. Its constants must be a valid channel. */
qs_status qs_mixed_relax(qs_mixed_draft *draft, unsigned wire, double coherence, double z,
                         double shift);

/* fuse.c: these append an op, or fuse it into earlier ones. */

qs_status qs_mixed_add_factor(qs_mixed_draft *draft, unsigned wire, qs_draft_factor factor);

/* A constant factor, from a 4 x 4 matrix. */
qs_draft_factor qs_constant_factor(const qs_square *m);

/* Appends a permutation op, whose 16 entries have this amplification unless they are constants. */
qs_status qs_mixed_add_permutation(qs_mixed_draft *draft, unsigned first, unsigned second,
                                   unsigned permutation, const qs_formula *entries,
                                   double amplification);

/* Appends a constant transfer matrix on one or two wires. */
qs_status qs_mixed_add_square(qs_mixed_draft *draft, const uint8_t *wires, const qs_square *m);

/* Appends an op that nothing fuses with. */
qs_status qs_mixed_add_op(qs_mixed_draft *draft, qs_draft_op op);

/* Turns the factors that wait on these wires into ops and starts. */
qs_status qs_mixed_flush(qs_mixed_draft *draft, uint32_t wires);

/* The matrix of a constant op that has entries. */
qs_square qs_draft_op_square(const qs_mixed_draft *draft, const qs_draft_op *op);

/* dense.c: these append an op of contractions. */

/* Complex matrices with 2^n_wires rows, laid out as the circuit's: real and imaginary parts in
 * turn. wires[0] is the highest bit of a row's number. */
typedef struct qs_formula_matrices {
    const qs_formula *parts;
    size_t count;
    const uint8_t *wires;
    unsigned n_wires;
    bool is_checked; /* whether each call must check them */
} qs_formula_matrices;

/* Appends a Kraus channel. Only a single matrix, which is then unitary, may have controls. */
qs_status qs_mixed_add_kraus(qs_mixed_draft *draft, qs_formula_matrices matrices,
                             qs_controls controls);

/* Puts the wires in the state of a density matrix or, if `is_vector`, of normalised amplitudes. */
qs_status qs_mixed_add_state(qs_mixed_draft *draft, qs_formula_matrices state, bool is_vector);

/* Multiplies each coefficient by the factor for its digits on these wires, the lowest first. */
qs_status qs_mixed_add_diagonal(qs_mixed_draft *draft, uint32_t wires, const qs_formula *factors);

/* matrix_calls.c */

/* Lowers a gate call that has matrices: a unitary, a Kraus channel or a mixed start. */
qs_status qs_mixed_lower_matrices(qs_mixed_draft *draft, const qs_gate_call *call);
qs_status qs_mixed_lower_amplitudes(qs_mixed_draft *draft, const qs_amplitude_start *start,
                                    const qs_digit_map *digits);

/* guards.c */

/* Fills in the first operand of the draft, which is the shared guard, and the second, which is the
 * row's. The outputs must be known. */
qs_status qs_mixed_write_guards(qs_mixed_draft *draft);

/* The sum of the magnitudes of a start's parts, by which they are divided before they are squared.
 */
qs_formula qs_mixed_amplitude_scale(qs_mixed_draft *draft, const qs_amplitude_start *start);

/* outputs.c */

/* Writes the outputs, and drops the last ops where the terms can do without them. */
qs_status qs_mixed_add_outputs(qs_mixed_draft *draft, const qs_digit_map *digits);

/* segments.c */

/* Decides which ops are trained and undone, and writes the segments. */
qs_status qs_mixed_write_segments(qs_mixed_draft *draft);

/* tables.c */

/* Appends a recipe, whose `kind`, `first` and `count` are set, and gives it its places in a table.
 * The entries and the slopes of a recipe of 16 values are followed directly by the next recipe's.
 */
qs_status qs_mixed_add_recipe(qs_mixed_draft *draft, qs_table table, bool trained, bool undone,
                              qs_recipe *recipe);

/* Copies the ops into the program, with their entries, and writes both angle programs. */
qs_status qs_mixed_write_tables(qs_mixed_draft *draft);

static inline unsigned qs_factor_n_operands(unsigned kind) {
    return kind == QS_FACTOR_MATRIX ? QS_ONE_WIRE_ENTRIES : 1;
}

static inline qs_table qs_mixed_table_for(const qs_mixed_draft *draft, unsigned depends) {
    if (!depends)
        return QS_CONSTANT_TABLE;
    return qs_mode_per_row(draft->program->mode, depends) ? QS_ROW_TABLE : QS_SHARED_TABLE;
}

/* What any of `count` formulas depends on. */
static inline unsigned qs_mixed_depends(const qs_mixed_draft *draft, const qs_formula *formulas,
                                        size_t count) {
    unsigned depends = 0;
    for (size_t i = 0; i < count; i++)
        depends |= qs_formula_depends(&draft->formulas, formulas[i]);
    return depends;
}

#endif
