/* The pool holds what the callers of one simulator share: its programs, its execution contexts and
 * its last report. Any thread may call these functions, and so may a child that was forked while
 * other threads were in the middle of a call. */
#ifndef QS_SIMULATOR_POOL_H
#define QS_SIMULATOR_POOL_H

#include "split/exec_context.h"

typedef struct qs_pool {
    qs_circuit *circuit; /* the pool's own copy */
    qs_settings settings;
    qs_account account;              /* of the circuit, the programs and the workers' idle memory */
    QS_ARRAY(qs_program *) programs; /* one for each mode that has been used */
    qs_linear_use linear;            /* as the environment had it when the pool began */
    qs_exec_context *contexts;
    size_t n_contexts;   /* the contexts in the list, and any that are being created */
    unsigned generation; /* the fork generation of the process that owns the contexts */
    qs_report report;
} qs_pool;

/* Completes a pool that is all zero but for its settings. It takes a copy of the circuit. */
qs_status qs_pool_init(qs_pool *pool, const qs_circuit *circuit, qs_error *err);

/* No call may be under way. A pool that is all zero may be freed too. */
void qs_pool_free(qs_pool *pool);

/* Gives the program for a call's mode and number of rows, and compiles it on first use. It lasts as
 * long as the pool. Calls of many rows share a program of their own, whose mode has `linear` set,
 * so that the other calls spend nothing on shortcuts for many rows. */
qs_status qs_pool_program(qs_pool *pool, qs_mode mode, size_t rows, const qs_program **out,
                          qs_error *err);

/* Borrows an execution context. `source` is the source GPU of a queued call, and NULL for any other
 * call. If this has to wait, the progress callback of `batch` can cancel the call; `batch` may be
 * NULL. */
qs_status qs_pool_take(qs_pool *pool, const qs_device *source, const qs_batch *batch,
                       qs_exec_context **out, qs_error *err);

/* Gives an execution context back. If `publish` is true, its report becomes the pool's. */
void qs_pool_return(qs_pool *pool, qs_exec_context *exec, bool publish);

size_t qs_pool_report(qs_pool *pool, qs_shard *shards, size_t capacity);

#endif
