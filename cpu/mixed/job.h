/* A job takes some rows through one function of the SIMD body, on one plan. Each thread takes whole
 * vectors of rows where there are enough of those and enough memory. Otherwise the rows run one at
 * a time, and the threads divide the tiles of each pass.
 *
 * A job's memory has each thread's part, and then that of each vector of rows in flight, with its
 * slots for checkpoints and its stash (plan.h). */
#ifndef QS_CPU_MIXED_JOB_H
#define QS_CPU_MIXED_JOB_H

#include "cpu/mixed/simd/body.h"

typedef struct qs_mixed_job {
    const qs_mixed_plan *plan;
    const qs_mixed_program *swept; /* the program whose segments the rows take, */
    size_t first_segment;          /* from this one on */
    size_t rows;
    double work; /* for a vector of rows */

    /* qs_mixed_job_fit sets these. */
    size_t threads, in_flight, n_slots;
    bool stashes;
    qs_sweep_steps steps; /* qs_mixed_job_order appends these, and the caller frees them */
} qs_mixed_job;

/* A job that takes rows through all of a plan's program. */
qs_mixed_job qs_mixed_job_of(const qs_mixed_plan *plan, size_t rows);

/* The least memory with which the job can run. */
size_t qs_mixed_job_least_bytes(const qs_mixed_job *job);

/* Chooses as many of `threads` threads as are worth using and fit in `room` bytes, and then the
 * slots. The room is at least the job's least bytes. */
void qs_mixed_job_fit(qs_mixed_job *job, size_t threads, size_t room);

/* These need a job that has been fitted. The time is in vector multiply-adds. */
size_t qs_mixed_job_bytes(const qs_mixed_job *job);
double qs_mixed_job_time(const qs_mixed_job *job);
qs_status qs_mixed_job_order(qs_mixed_job *job, qs_error *err);

/* Runs the job in `memory`, and adds its sums over rows to `totals`, in a fixed order. Each task
 * is a copy of `common`, with the job's own fields set. Returns whether every task returned true.
 */
bool qs_mixed_job_run(const qs_mixed_job *job, qs_mixed_function *function,
                      const qs_mixed_task *common, void *memory, double *totals);

#endif
