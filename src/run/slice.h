/* Consecutive rows of a batch. */
#ifndef QS_RUN_SLICE_H
#define QS_RUN_SLICE_H

#include "base/reals.h"
#include "compile/program.h"

/* Arrays are as in qs_batch, and NULL where the program has no use for them. */
typedef struct qs_slice {
    const qs_program *program;
    qs_precision precision;
    size_t rows;
    const void *inputs, *weights, *cotangents;
    void *outputs, *input_grads;
    void *weight_grads;  /* where weights are per row */
    double *weight_sums; /* where they are shared: [n_weights], to be added to */
    double *stopwatch;   /* if not NULL, add to it the seconds of computing, without transfers */
    size_t threads;      /* the host's cores that the device may use, at least 1 */
    bool not_finite;     /* a backend sets this if it met NaN or infinity in the rows' arrays */
} qs_slice;

/* All rows of a batch that has passed its check. */
qs_slice qs_slice_of(const qs_batch *batch, const qs_program *program);

/* `rows` of a slice's rows, from `first` on. */
qs_slice qs_slice_part(const qs_slice *slice, size_t first, size_t rows);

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

/* What each row adds to the total of a slice's arrays. */
size_t qs_slice_row_bytes(const qs_slice *slice);

/* The same slice with its arrays in `block`, as qs_slice_arrays places them. */
qs_slice qs_slice_move(const qs_slice *slice, void *block);

#endif
