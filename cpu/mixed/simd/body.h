/* The interface of the SIMD body for mixed programs, which is their vector code for one instruction
 * set and one precision. */
#ifndef QS_CPU_MIXED_SIMD_BODY_H
#define QS_CPU_MIXED_SIMD_BODY_H

#include "compile/mixed/steps.h"
#include "cpu/mixed/linear_plan.h"
#include "device/slice.h"

/* The part of a job (job.h) that runs in one place for a vector of rows in flight. */
typedef struct qs_mixed_task {
    const qs_slice *chunk;
    const void *tables[2]; /* the constant and the shared one, in the working precision */

    /* Only a chunk that goes by linearity has these. Its memory has the shared arrays, and then
     * those of `n_totals` threads. */
    const qs_mixed_linear_plan *linear;
    char *linear_memory;
    size_t n_totals;

    /* The job sets the rest. */
    const qs_mixed_plan *plan;
    const qs_sweep_steps *steps;
    size_t part;       /* the number of the task in its job */
    size_t first, end; /* its rows */
    size_t threads;    /* those that share each row; their memories are consecutive */
    char *thread_memory, *row_memory;
    void *stash; /* NULL if there is no room for it */
} qs_mixed_task;

/* Sets the totals of the task's first thread, and returns whether every number in the rows' arrays
 * was finite. */
typedef bool qs_mixed_function(const qs_mixed_task *task);

typedef struct qs_mixed_body {
    unsigned lane_bits;
    qs_mixed_function *run_rows;
    /* The three jobs of linearity. The rows of the first and the last are the program's outputs. */
    qs_mixed_function *pull_observables, *run_linear_rows, *sweep_totals;
} qs_mixed_body;

#define QS_CPU_DECLARE_MIXED_BODIES(isa)                                                           \
    extern const qs_mixed_body qs_cpu_##isa##_f32_mixed, qs_cpu_##isa##_f64_mixed
QS_CPU_DECLARE_MIXED_BODIES(baseline);
QS_CPU_DECLARE_MIXED_BODIES(avx2);
QS_CPU_DECLARE_MIXED_BODIES(avx512);

#endif
