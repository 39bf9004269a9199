/* What the callers of one simulator share: its programs, its crews and its last report. Any thread
 * may call these, and so may a child that was forked while other threads were in mid-call. */
#ifndef QS_SIMULATOR_POOL_H
#define QS_SIMULATOR_POOL_H

#include "split/exec_context.h"

typedef struct qs_pool {
    qs_circuit *circuit; /* its own */
    qs_settings settings;
    qs_account account; /* of the circuit, the programs and the workers' idle memory */
    qs_program *programs[QS_MODES];
    qs_exec_context *contexts;
    size_t n_contexts; /* those in the list, and any that is being made */
    unsigned generation;
    qs_report report;
} qs_pool;

/* Completes a pool that is all zero but for its settings. It takes a copy of the circuit. */
qs_status qs_pool_init(qs_pool *pool, const qs_circuit *circuit, qs_error *err);

/* No call is under way. The pool may also be one that is all zero. */
void qs_pool_free(qs_pool *pool);

/* Compiles it on first use. */
qs_status qs_pool_program(qs_pool *pool, qs_mode mode, const qs_program **out, qs_error *err);

/* Takes a crew for calls that queue work for data on `home`, or with NULL for any other call. While
 * it waits for one, the progress callback of `batch`, unless that is NULL, can cancel the call. */
qs_status qs_pool_take(qs_pool *pool, const qs_device *home, const qs_batch *batch,
                       qs_exec_context **out, qs_error *err);

/* Gives a crew back. With `publish`, its report becomes the pool's. */
void qs_pool_return(qs_pool *pool, qs_exec_context *exec, bool publish);

size_t qs_pool_report(qs_pool *pool, qs_shard *shards, size_t capacity);

#endif
