#include "simulator/pool.h"

#include "base/clock.h"
#include "base/fork.h"
#include "circuit/circuit.h"
#include "compile/compile.h"
#include "compile/linear.h"
#include "device/linear_switch.h"
#include "simulator/footprint.h"
#include "split/batch.h"

#include <stdlib.h>

/* One lock serves every pool, so that a fork can take it and the child finds all pools consistent.
 * The lock is only ever held for a moment. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;

static void take_lock(void) {
    (void)pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    (void)pthread_mutex_unlock(&lock);
}

static void drop_lock_in_child(void) {
    returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    drop_lock();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(take_lock, drop_lock, drop_lock_in_child);
}

/* A forked child abandons its parent's execution contexts. It cannot even free them, because their
 * threads and drivers do not exist in the child. */
static void forget_inherited(qs_pool *pool) {
    if (pool->generation == qs_fork_generation())
        return;
    pool->generation = qs_fork_generation();
    pool->contexts = NULL;
    pool->n_contexts = 0;
}

qs_status qs_pool_init(qs_pool *pool, const qs_circuit *circuit, qs_error *err) {
    QS_TRY(qs_linear_switch(&pool->linear, err));
    QS_TRY(qs_circuit_copy(circuit, &pool->circuit, err));
    pool->settings.circuit = pool->circuit;
    pool->settings.account = &pool->account;
    qs_account_add(&pool->account, qs_circuit_footprint(pool->circuit));
    return QS_OK;
}

void qs_pool_free(qs_pool *pool) {
    forget_inherited(pool);
    while (pool->contexts) {
        qs_exec_context *exec = pool->contexts;
        pool->contexts = exec->next;
        qs_exec_destroy(exec);
    }
    for (size_t i = 0; i < pool->programs.count; i++)
        qs_program_destroy(pool->programs.items[i]);
    free(pool->programs.items);
    qs_circuit_destroy(pool->circuit);
    qs_report_free(&pool->report);
    qs_account_subtract(&pool->account, qs_account_bytes(&pool->account));
}

/* The caller holds the lock. */
static const qs_program *find_program(const qs_pool *pool, qs_mode mode) {
    for (size_t i = 0; i < pool->programs.count; i++)
        if (qs_modes_equal(pool->programs.items[i]->mode, mode))
            return pool->programs.items[i];
    return NULL;
}

static qs_status program_for(qs_pool *pool, qs_mode mode, const qs_program **out, qs_error *err) {
    take_lock();
    *out = find_program(pool, mode);
    drop_lock();
    if (*out)
        return QS_OK;

    /* Compiling is slow, so it happens outside the lock, and another thread may finish first. */
    qs_program *program = NULL;
    QS_TRY(qs_compile(pool->circuit, mode, &program, err));
    take_lock();
    const qs_status status =
        find_program(pool, mode) ? QS_OK : qs_array_push(&pool->programs, err, program);
    *out = find_program(pool, mode);
    drop_lock();
    if (program == *out)
        qs_account_add(&pool->account, qs_program_footprint(program));
    else
        qs_program_destroy(program);
    return status;
}

qs_status qs_pool_program(qs_pool *pool, qs_mode mode, size_t rows, const qs_program **out,
                          qs_error *err) {
    QS_TRY(program_for(pool, mode, out, err));
    mode.linear = pool->linear;
    if (mode.shots || (mode.linear == QS_LINEAR_IF_FASTER && !qs_linear_may_pay(*out, rows)))
        return QS_OK;
    return program_for(pool, mode, out, err);
}

/* Waits a short time for any execution context to be returned. If none is, the batch's progress
 * callback gets a chance to cancel the call, and the result is false if it does. The caller holds
 * the lock. */
static bool wait_for_context(const qs_batch *batch) {
    const struct timespec until = qs_deadline(QS_PROGRESS_SECONDS);
    if (pthread_cond_timedwait(&returned, &lock, &until) == 0 || !batch || !batch->progress ||
        !batch->outputs.rows)
        return true;
    drop_lock();
    const bool go_on = batch->progress(batch->progress_context, 0, batch->outputs.rows);
    take_lock();
    return go_on;
}

/* Finds an idle execution context for `source`, or gives NULL if the caller should create one.
 * Returns false if the call was cancelled while it waited. The caller holds the lock.
 *
 * In two cases a call waits for the existing context rather than create another. Queued calls are
 * short, and a capture needs the very context that an earlier call warmed up, so each source GPU
 * has only one. And under a memory cap, a second context would hold the capped memory a second
 * time. */
static bool find_idle(qs_pool *pool, const qs_device *source, const qs_batch *batch,
                      qs_exec_context **out) {
    do {
        size_t others = 0;
        for (*out = pool->contexts; *out; *out = (*out)->next) {
            if ((*out)->source == source && !(*out)->busy)
                return true;
            others += (*out)->source != source;
        }
        if (pool->n_contexts == others || !(source || pool->settings.max_memory))
            return true;
    } while (wait_for_context(batch));
    return false;
}

qs_status qs_pool_take(qs_pool *pool, const qs_device *source, const qs_batch *batch,
                       qs_exec_context **out, qs_error *err) {
    source = pool->settings.max_memory ? NULL : source;
    take_lock();
    forget_inherited(pool);
    qs_exec_context *exec = NULL;
    if (!find_idle(pool, source, batch, &exec)) {
        drop_lock();
        return qs_fail_cancelled(err);
    }
    if (exec)
        exec->busy = true;
    else
        pool->n_contexts++;
    drop_lock();
    *out = exec;
    if (exec)
        return QS_OK;

    const qs_status status = qs_exec_create(&pool->settings, out, err);
    take_lock();
    if (status == QS_OK) {
        /* The oldest context has the most measurements, so it stays first and is preferred. */
        qs_exec_context **end = &pool->contexts;
        while (*end)
            end = &(*end)->next;
        *end = *out;
        (*out)->source = source;
        (*out)->busy = true;
    } else {
        pool->n_contexts--;
    }
    (void)pthread_cond_broadcast(&returned);
    drop_lock();
    return status;
}

void qs_pool_return(qs_pool *pool, qs_exec_context *exec, bool publish) {
    for (size_t i = 0; i < exec->workers.count; i++)
        qs_worker_end_use(exec->workers.items[i]);
    take_lock();
    if (publish) {
        const qs_report older = pool->report;
        pool->report = exec->report;
        exec->report = older;
    }
    exec->busy = false;
    (void)pthread_cond_broadcast(&returned);
    drop_lock();
}

size_t qs_pool_report(qs_pool *pool, qs_shard *shards, size_t capacity) {
    take_lock();
    const size_t count = qs_report_copy(&pool->report, shards, capacity);
    drop_lock();
    return count;
}
