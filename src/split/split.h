/* The splitter: runs rows in host memory on the workers of an execution context, all at once.
 *
 * A call is qs_split_begin, then qs_split_run for each piece of its rows in order, then
 * qs_split_end. A plain call is a single piece. A Jacobian and a staged call must first put their
 * rows together in a buffer, so they take several pieces to keep that buffer small.
 *
 * A piece is run in rounds. In a round, a worker set takes rows from the work queue until it is
 * empty. Another round follows only if a worker fails and hands rows back after the others have
 * finished. */
#ifndef QS_SPLIT_SPLIT_H
#define QS_SPLIT_SPLIT_H

#include "split/exec_context.h"

/* The state of one call. */
typedef struct qs_split {
    qs_exec_context *exec;
    const qs_batch *batch; /* for its progress callback and its `failure` */
    qs_slice whole;        /* all rows of the call */
    pthread_t caller;
    bool timed;
    atomic_bool cancelled;
    size_t rows_before;   /* the rows of earlier pieces */
    size_t repeats;       /* the rows run for each of the caller's rows: 1, except in a Jacobian */
    double last_progress; /* when the progress callback was last due */
} qs_split;

/* `timed` is true for a call from qs_simulator_time. */
qs_split qs_split_begin(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                        bool timed);

/* The number of rows for a piece that must first be put together in a buffer. */
size_t qs_split_piece_rows(const qs_split *split);

/* Runs the next piece, and returns when its results are complete. */
qs_status qs_split_run(qs_split *split, const qs_slice *piece, qs_error *err);

/* Ends every call that was begun. It takes the status so far and returns the final status. After a
 * success it stores the shared weights' gradient at `weight_sum`, if that is wanted, and writes the
 * execution context's report. `seconds` is as for qs_simulator_time, or NULL. */
qs_status qs_split_end(qs_split *split, qs_status status, void *weight_sum, double *seconds,
                       qs_error *err);

#endif
