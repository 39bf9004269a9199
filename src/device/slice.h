/* Consecutive rows of a batch. */
#ifndef QS_DEVICE_SLICE_H
#define QS_DEVICE_SLICE_H

#include "base/reals.h"
#include "compile/program.h"

/* What decides the samples. All zero in a call without shots. */
typedef struct qs_draws {
    uint64_t shots, seed, first_row;
} qs_draws;

/* Arrays are as in qs_batch, and NULL where the program has no use for them. */
typedef struct qs_slice {
    const qs_program *program;
    qs_precision precision;
    size_t rows;
    const void *inputs, *weights, *cotangents;
    qs_draws draws;
    void *outputs; /* of outcomes, these may be aligned no better than reals */
    void *input_grads;
    void *weight_grads;  /* where weights are per row */
    double *weight_sums; /* where they are shared: [n_weights], to be added to */
    double *stopwatch;   /* if not NULL, add to it the seconds of computing, without transfers */
    size_t threads;      /* the host's cores that the device may use, at least 1 */
    /* Any thread may ask this in a long chunk. After a no, the chunk's results do not matter. */
    bool (*go_on)(void *context);
    void *context;
    bool allows_nonfinite_grads; /* as the flag of qs_batch; backends need not look at it */
    bool not_finite; /* a backend sets this if it met NaN or infinity in the rows' arrays */
} qs_slice;

/* All rows of a batch that has passed its check. Its shots, if any, have their seed. */
qs_slice qs_slice_of(const qs_batch *batch, const qs_program *program);

/* `rows` of a slice's rows, from `first` on. */
qs_slice qs_slice_part(const qs_slice *slice, size_t first, size_t rows);

static inline bool qs_slice_goes_on(const qs_slice *slice) {
    return !slice->go_on || slice->go_on(slice->context);
}

/* Multiply-adds for one row, as in qs_program, with its shots. */
static inline double qs_slice_work(const qs_slice *slice) {
    enum { PER_BIT = 50 };
    return slice->program->work + PER_BIT * (double)(slice->draws.shots * slice->program->n_bits);
}

/* The arrays that a device reads, and then those that it writes. */
typedef enum qs_array_role {
    QS_INPUTS,
    QS_WEIGHTS,
    QS_COTANGENTS,
    QS_OUTPUTS,
    QS_INPUT_GRADS,
    QS_WEIGHT_GRADS,
    QS_ARRAYS
} qs_array_role;

/* A slice's arrays, side by side in one block. The gradient of shared weights has a size, but no
 * data. Only those from QS_OUTPUTS on may be written. */
typedef struct qs_arrays {
    void *data[QS_ARRAYS];
    size_t bytes[QS_ARRAYS], offsets[QS_ARRAYS];
    size_t total;
} qs_arrays;

qs_arrays qs_slice_arrays(const qs_slice *slice);

/* How to read an array in a search for what is not finite. Outcomes pass for float64: every one is
 * then finite, and QS_NO_OUTCOME is a NaN. */
static inline qs_precision qs_slice_precision(const qs_slice *slice, qs_array_role role) {
    return role == QS_OUTPUTS && slice->draws.shots ? QS_FLOAT64 : slice->precision;
}

/* What each row adds to the total of a slice's arrays. */
size_t qs_slice_row_bytes(const qs_slice *slice);

/* The same slice with its arrays in `block`, as qs_slice_arrays places them. */
qs_slice qs_slice_move(const qs_slice *slice, void *block);

#endif
