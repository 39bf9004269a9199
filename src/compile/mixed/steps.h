/* The order in which a row of a mixed program takes its segments, with its checkpoints.
 *
 * A checkpoint is a copy of the ket. With too few slots for them, the backward sweep computes some
 * kets again, by the binomial method of Griewank, "Achieving logarithmic growth of temporal and
 * spatial complexity in reverse automatic differentiation" (1992). Any number of slots works, even
 * none, and all numbers give the same bits. */
#ifndef QS_COMPILE_MIXED_STEPS_H
#define QS_COMPILE_MIXED_STEPS_H

#include "compile/mixed/mixed.h"

typedef enum qs_sweep_step_kind {
    QS_SWEEP_START,   /* sets the ket to the initial one */
    QS_SWEEP_FORWARD, /* takes the ket through the segments from `first` up to `end` */
    QS_SWEEP_SAVE,    /* copies the ket to slot `first` */
    QS_SWEEP_LOAD,    /* copies slot `first` to the ket */
    QS_SWEEP_MEASURE, /* writes the outputs and, if there is a backward sweep, sets the bra */
    QS_SWEEP_BACKWARD /* goes back through the segments from `end` - 1 down to `first` */
} qs_sweep_step_kind;

typedef struct qs_sweep_step {
    qs_sweep_step_kind kind;
    uint32_t first, end;
} qs_sweep_step;

typedef QS_ARRAY(qs_sweep_step) qs_sweep_steps;

/* The slots with which nothing is computed twice. `first_segment` is as for qs_mixed_steps. */
size_t qs_mixed_checkpoints(const qs_mixed_program *mixed, size_t first_segment);

/* The fewest slots that a backend should accept. With these, no segment runs more than a few dozen
 * times. */
size_t qs_mixed_least_slots(const qs_mixed_program *mixed, size_t first_segment);

/* Appends the steps of one row, which use up to `n_slots` slots. The slopes of a trained start come
 * after the last step. `first_segment` is 0, or the program's `first_shared` for the sweep of a
 * linear form, whose initial ket is the one before that segment. */
qs_status qs_mixed_steps(const qs_mixed_program *mixed, size_t first_segment, size_t n_slots,
                         qs_sweep_steps *steps, qs_error *err);

#endif
