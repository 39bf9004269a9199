/* The splitter: runs rows in host memory on a crew's devices, all at once. */
#ifndef QS_SPLIT_SPLIT_H
#define QS_SPLIT_SPLIT_H

#include "split/exec_context.h"

/* One call. Its rows may come in several pieces, in order. */
typedef struct qs_split {
    qs_exec_context *exec;
    const qs_batch *batch; /* for its progress callback and its rows */
    qs_slice whole;
    pthread_t caller;
    bool timed;
    atomic_bool cancelled;
    size_t rows_before; /* those of earlier pieces */
    size_t repeats;     /* 1 at first: how many of these rows stand for each of the caller's */
    double last_told;
} qs_split;

qs_split qs_split_begin(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                        bool timed);

/* How many rows to take at a time, where they must first be put together in host memory. */
size_t qs_split_piece_rows(const qs_split *split);

qs_status qs_split_run(qs_split *split, const qs_slice *piece, qs_error *err);

/* Must follow qs_split_begin, with the status so far. After a success it stores the shared weights'
 * gradient, if that is wanted, and writes the crew's report. `seconds` is as for qs_simulator_time,
 * or NULL. */
qs_status qs_split_end(qs_split *split, qs_status status, void *weight_sum, double *seconds,
                       qs_error *err);

#endif
