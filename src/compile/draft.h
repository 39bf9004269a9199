/* The compiler's working state, and the functions that fill it. qs_compile calls them in the order
 * in which they are declared here. */
#ifndef QS_COMPILE_DRAFT_H
#define QS_COMPILE_DRAFT_H

#include "circuit/circuit.h"
#include "circuit/givens.h"
#include "compile/angle_writer.h"
#include "compile/wire_map.h"

/* A rotation by scale * node + offset radians, or by `offset` if `node` is QS_NONE. */
typedef struct qs_factor {
    unsigned axis;
    uint32_t node;
    double scale, offset;
    uint32_t next; /* the next factor of its fused op, or QS_NONE */
} qs_factor;

/* Consecutive factors on the same masks and conditions, which will cost one op. Until
 * qs_draft_order, every op counts as a rotation. One of Z factors alone has a Z mask but no X mask,
 * so that factors about other axes can still join it.
 *
 * A dense op is the exception: it has no factors, and nothing joins it. */
typedef struct qs_fused_op {
    qs_op op;
    uint32_t first, last; /* the ends of its list of factors */
    unsigned depends;     /* QS_ON_INPUTS and QS_ON_WEIGHTS, over all those factors */
    double multiple;      /* every factor's angle is multiplied by this */
    /* A dense op has the matrix of this gate call. Its targets in the set `flips` have the opposite
     * values of their wires. */
    uint32_t call, flips;
} qs_fused_op;

/* Conditions with independent masks, of which there can be one for each bit. */
typedef struct qs_conditions {
    unsigned count;
    qs_condition at[QS_MAX_WIRES];
} qs_conditions;

/* The powers of i that the ops of a real program leave out so far (real.c). The circuit's state is
 * theirs times i^global_power, and times i^power at the indices where `where` holds. */
typedef struct qs_real_lowering {
    unsigned global_power, power;
    qs_conditions where;
} qs_real_lowering;

/* When shared factors fuse with per-row ones. */
typedef enum qs_mixed_fusion { QS_FUSE_IF_CHEAPER, QS_FUSE_NEVER, QS_FUSE_ALWAYS } qs_mixed_fusion;

typedef struct qs_draft {
    const qs_circuit *circuit;
    qs_program *program;
    QS_ARRAY(qs_factor) factors;
    QS_ARRAY(qs_fused_op) fused_ops;
    uint32_t placed;   /* the set of wires that have a bit of the index */
    qs_wire_map wires; /* as the gates lowered so far have left it */
    /* The global phase, which is gathered only for a state output. Its first factor is constant. */
    qs_fused_op global;
    qs_mixed_fusion mixed_fusion;
    qs_real_lowering real;
} qs_draft;

/* Begins a draft with an empty program, which belongs to the draft until its caller sets `program`
 * to NULL. A draft that is all zero may be freed too. */
qs_status qs_draft_begin(qs_draft *draft, const qs_circuit *circuit, qs_mode mode, qs_error *err);
void qs_draft_free(qs_draft *draft);

/* Calls the functions from qs_draft_place to qs_draft_prune. */
qs_status qs_draft_read(qs_draft *draft, qs_error *err);

/* Gives each wire in the outputs' light cone its bit of the index, and each start from amplitudes
 * its embedding. */
qs_status qs_draft_place(qs_draft *draft, qs_error *err);

/* The set of wires in the light cone of a pure program. */
uint32_t qs_pure_wires(const qs_circuit *circuit, qs_mode mode);

/* Turns the circuit's gates into fused ops, with the help of the next nine functions. It tries
 * for a real program first, and begins again if a gate rules that out. */
qs_status qs_draft_lower(qs_draft *draft, qs_error *err);

/* The angle of one step of a gate call, as a factor that has no axis yet. */
qs_factor qs_step_angle(const qs_circuit *circuit, const qs_gate_call *call, const qs_step *step);

/* Adds a factor to an earlier fused op that it can commute back to, or else begins a new one.
 * `place` has the factor's masks and conditions, and those conditions are the last in the
 * program. */
qs_status qs_draft_fuse(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err);

/* Whether the amplitudes of all embeddings are real for any parameters. */
bool qs_draft_starts_real(const qs_draft *draft);

/* As qs_draft_fuse, for a real program. It clears the program's `real` if the factor cannot be made
 * real. qs_draft_finish_real must follow the last factor, and may clear `real` too. */
qs_status qs_draft_fuse_real(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err);
qs_status qs_draft_finish_real(qs_draft *draft, qs_error *err);

/* Whether these rotations, of a constant matrix on `n_bits` wires, are better than a dense op. */
bool qs_givens_is_cheaper(const qs_givens_product *product, unsigned n_bits);

/* Moves a nearly unitary matrix on up to QS_MAX_GIVENS_WIRES wires to the nearest unitary. As
 * Givens rotations it would be exactly unitary too. */
void qs_make_unitary(double *matrix, unsigned n_bits);

/* Appends a dense op for a gate call's matrix. `place` has the op's conditions. */
qs_status qs_draft_add_dense(qs_draft *draft, qs_op place, const qs_gate_call *call, qs_error *err);

/* Multiplies the state by exp(-i angle / 2), unless no output shows its global phase. */
qs_status qs_draft_shift_global(qs_draft *draft, qs_factor angle, qs_error *err);

/* Turns the circuit's outputs into terms and readouts. */
qs_status qs_draft_add_outputs(qs_draft *draft, qs_error *err);

/* Drops the fused ops that no output depends on. */
void qs_draft_prune(qs_draft *draft);

/* Turns the diagonal ops into phases, and moves the product ops to the front. */
qs_status qs_draft_order(qs_draft *draft, qs_error *err);

/* Calls the next two functions, and estimates the program's work. */
qs_status qs_draft_write(qs_draft *draft, qs_error *err);

/* Writes both angle programs, and tells each fused op which quaternion or entries are its own. */
qs_status qs_draft_write_angles(qs_draft *draft, qs_error *err);

/* Copies the ops and their constant matrices into the program, and decides where the backward sweep
 * ends. */
qs_status qs_draft_write_ops(qs_draft *draft, qs_error *err);

/* Gives a complete program its linear form, if its mode asks for one and it has a use for one. */
qs_status qs_linear_add(const qs_circuit *circuit, qs_program *program, qs_error *err);

/* Where one entry of a dense op's matrix comes from: the entry of its gate call's matrix with this
 * number, whose imaginary part is multiplied by `sign`. */
typedef struct qs_entry_source {
    size_t entry;
    double sign;
} qs_entry_source;

static inline qs_entry_source qs_draft_entry_source(const qs_gate_call *call, uint32_t flips,
                                                    size_t entry) {
    const unsigned bits = call->gate->n_targets;
    const size_t row = entry >> bits ^ flips, column = (entry & ((1U << bits) - 1)) ^ flips;
    return call->inverse ? (qs_entry_source){column << bits | row, -1}
                         : (qs_entry_source){row << bits | column, 1};
}

static inline qs_factor qs_fixed_angle(double radians) {
    return (qs_factor){.node = QS_NONE, .offset = radians};
}

/* A rotation about `axis` by `multiple` times the angle of another factor. */
static inline qs_factor qs_factor_about(unsigned axis, double multiple, qs_factor angle) {
    angle.axis = axis;
    angle.scale *= multiple;
    angle.offset *= multiple;
    return angle;
}

static inline unsigned qs_factor_depends(const qs_draft *draft, qs_factor factor) {
    return factor.node == QS_NONE ? 0 : draft->circuit->nodes.items[factor.node].depends;
}

/* Whether an angle has an operator node, which may be undefined for finite data, as log(-1) is. The
 * resulting NaN must reach the outputs, so such a factor is never dropped. */
static inline bool qs_factor_may_fail(const qs_draft *draft, qs_factor angle) {
    return angle.node != QS_NONE &&
           draft->circuit->nodes.items[angle.node].kind == QS_NODE_OPERATOR &&
           !draft->circuit->nodes.items[angle.node].is_tangent;
}

static inline bool qs_draft_has_global(const qs_draft *draft) {
    return draft->global.multiple != 0;
}

/* Whether an angle with these dependencies differs from row to row, in the program's mode. */
static inline bool qs_draft_per_row(const qs_draft *draft, unsigned depends) {
    return qs_mode_per_row(draft->program->mode, depends);
}

/* Whether an angle with these dependencies has a gradient that the program's mode wants. */
static inline bool qs_draft_trained(const qs_draft *draft, unsigned depends) {
    return qs_mode_trains(draft->program->mode, depends);
}

#endif
