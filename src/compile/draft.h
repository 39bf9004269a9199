/* A program in the making, and the passes that fill it, in the order below. */
#ifndef QS_COMPILE_DRAFT_H
#define QS_COMPILE_DRAFT_H

#include "circuit/circuit.h"
#include "compile/program.h"
#include "compile/wires.h"

/* A rotation by scale * node + offset radians, or by `offset` if `node` is QS_NONE. */
typedef struct qs_factor {
    unsigned axis;
    uint32_t node;
    double scale, offset;
    uint32_t next; /* in its run, or QS_NONE */
} qs_factor;

/* Factors that became one op. Until they are ordered, runs of Z factors alone have a side but no
 * pair, so that factors on other axes can still join them. */
typedef struct qs_fused_op {
    qs_op op;
    uint32_t first, last; /* factors */
    unsigned depends;     /* what their angles depend on */
    double multiple;      /* of every angle */
} qs_fused_op;

typedef struct qs_draft {
    const qs_circuit *circuit;
    qs_program *program;
    QS_ARRAY(qs_factor) factors;
    QS_ARRAY(qs_fused_op) runs;
    uint32_t placed; /* the set of wires that have a bit of the index */
    qs_wires wires;  /* after the gates so far */
    qs_fused_op
        global; /* the global phase, where an output shows it; its first factor is constant */
} qs_draft;

/* Gives each wire in the outputs' light cone its bit of the index, and each start from amplitudes
 * its embedding. */
qs_status qs_draft_place(qs_draft *draft, qs_error *err);

/* Turns the circuit's gates into runs, through the two functions that follow. */
qs_status qs_draft_lower(qs_draft *draft, qs_error *err);

/* Adds a factor to an earlier run that it can reach, or else as a new run. The conditions of
 * `place` are the last in the program. */
qs_status qs_draft_fuse(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err);

/* Multiplies the state by exp(-i angle / 2), unless no output shows its global phase. */
qs_status qs_draft_shift_global(qs_draft *draft, qs_factor angle, qs_error *err);

/* Turns the circuit's outputs into terms and readouts. */
qs_status qs_draft_read(qs_draft *draft, qs_error *err);

/* Drops the runs that no output can show. */
void qs_draft_prune(qs_draft *draft);

/* Makes the runs into proper rotations and phases, with the starts first. */
qs_status qs_draft_order(qs_draft *draft, qs_error *err);

/* Writes both tapes, and an op for each run. */
qs_status qs_draft_record(qs_draft *draft, qs_error *err);

static inline qs_factor qs_factor_about(unsigned axis, double multiple, qs_factor angle) {
    angle.axis = axis;
    angle.scale *= multiple;
    angle.offset *= multiple;
    return angle;
}

/* Whether an angle has an operator, which may be undefined for finite data. That has to show in the
 * outputs. */
static inline bool qs_factor_may_fail(const qs_draft *draft, qs_factor angle) {
    return angle.node != QS_NONE &&
           draft->circuit->nodes.items[angle.node].kind == QS_NODE_OPERATOR;
}

static inline bool qs_draft_has_global(const qs_draft *draft) {
    return draft->global.multiple != 0;
}

static inline bool qs_draft_per_row(const qs_draft *draft, unsigned depends) {
    return depends & (QS_ON_INPUTS | (draft->program->mode.row_weights ? QS_ON_WEIGHTS : 0));
}

static inline bool qs_draft_trained(const qs_draft *draft, unsigned depends) {
    const qs_mode mode = draft->program->mode;
    return depends &
           ((mode.input_grads ? QS_ON_INPUTS : 0) | (mode.weight_grads ? QS_ON_WEIGHTS : 0));
}

#endif
