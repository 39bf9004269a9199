/* A slice is any consecutive rows of a batch: a whole call, a chunk or a single row. It is the form
 * in which a backend gets its work. */
#ifndef QS_DEVICE_SLICE_H
#define QS_DEVICE_SLICE_H

#include "device/kept.h"

/* What determines the samples, as in qs_shots: the shots for each row, the seed, and the number of
 * the slice's first row. All are zero in a call without shots. */
typedef struct qs_draws {
    uint64_t shots, seed, first_row;
} qs_draws;

/* The arrays have the layouts of qs_batch, and are NULL where the program has no use for them. */
typedef struct qs_slice {
    const qs_program *program;
    qs_precision precision;
    size_t rows;
    const void *inputs, *weights, *cotangents;
    qs_draws draws;
    void *outputs; /* with shots, uint64_t outcomes, which may be aligned only as reals are */
    void *input_grads;
    void *weight_grads;  /* only if weights are per row */
    double *weight_sums; /* if weights are shared: [n_weights], to add their gradient to */
    double *stopwatch;   /* if not NULL, add the seconds of computing, without transfers */
    size_t threads;      /* the host's cores that the device may use, at least 1 */
    qs_kept_rows kept;   /* a backend is free to ignore these */
    /* During a long chunk, a backend should call this now and then through qs_slice_goes_on, from
     * any thread. It reports progress. Once it returns false, the call is cancelled and the chunk's
     * results do not matter. */
    bool (*go_on)(void *context);
    void *context;
    bool allows_nonfinite_grads; /* as the flag of qs_batch; backends need not look at it */
    bool not_finite; /* a backend sets this if it met NaN or infinity in the rows' arrays */
} qs_slice;

/* Gives all rows of a batch that has passed its checks. Its shots, if any, must have their seed.
 * The slice has no kept states. */
qs_slice qs_slice_of(const qs_batch *batch, const qs_program *program);

/* Gives `rows` of a slice's rows, from its row `first` on. */
qs_slice qs_slice_part(const qs_slice *slice, size_t first, size_t rows);

static inline bool qs_slice_goes_on(const qs_slice *slice) {
    return !slice->go_on || slice->go_on(slice->context);
}

/* Estimates the multiply-adds for one row: the program's work, plus that of drawing the shots. */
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

/* A slice's arrays, indexed by role. `offsets` and `total` lay them side by side in one buffer. The
 * gradient of shared weights has a size, but no data. Only the arrays from QS_OUTPUTS on may be
 * written. */
typedef struct qs_arrays {
    void *data[QS_ARRAYS];
    size_t bytes[QS_ARRAYS], offsets[QS_ARRAYS];
    size_t total;
} qs_arrays;

qs_arrays qs_slice_arrays(const qs_slice *slice);

/* The precision in which to read an array when searching it for NaN and infinity. The outcomes of
 * shots are read as float64: every valid outcome is then finite, and QS_NO_OUTCOME is a NaN. */
static inline qs_precision qs_slice_precision(const qs_slice *slice, qs_array_role role) {
    return role == QS_OUTPUTS && slice->draws.shots ? QS_FLOAT64 : slice->precision;
}

/* The bytes that each row adds to the total of a slice's arrays. */
size_t qs_slice_row_bytes(const qs_slice *slice);

/* Gives the same slice with its arrays in `buffer`, at the offsets of qs_slice_arrays. No data is
 * copied. */
qs_slice qs_slice_move(const qs_slice *slice, void *buffer);

#endif
