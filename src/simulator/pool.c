#include "simulator/pool.h"

#include "base/clock.h"
#include "base/fork.h"
#include "circuit/circuit.h"
#include "compile/compile.h"
#include "split/batch.h"

#include <stdlib.h>

/* One lock serves every pool, so that a fork can take it. It is only ever held for a moment. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;

static void enter(void) {
    (void)pthread_mutex_lock(&lock);
}

static void leave(void) {
    (void)pthread_mutex_unlock(&lock);
}

static void leave_as_child(void) {
    returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    leave();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(enter, leave, leave_as_child);
}

/* A child cannot even free its parent's crews: their threads and drivers are gone. */
static void disown_inherited(qs_pool *pool) {
    if (pool->generation == qs_fork_generation())
        return;
    pool->generation = qs_fork_generation();
    pool->contexts = NULL;
    pool->n_contexts = 0;
}

#define BYTES_OF(array) ((array).capacity * qs_array_item_size(&(array)))

static size_t circuit_bytes(const qs_circuit *circuit) {
    return BYTES_OF(circuit->nodes) + BYTES_OF(circuit->amplitudes) + BYTES_OF(circuit->calls) +
           BYTES_OF(circuit->entries) + BYTES_OF(circuit->terms) + BYTES_OF(circuit->spellings);
}

static size_t tape_bytes(const qs_angle_program *angles) {
    return BYTES_OF(angles->nodes) + BYTES_OF(angles->factors) + BYTES_OF(angles->amplitudes) +
           BYTES_OF(angles->first_factor) + BYTES_OF(angles->first_edge) +
           BYTES_OF(angles->numbers);
}

/* A device's plan for a program is taken to be as large as the program. */
static size_t program_and_plan_bytes(const qs_program *program) {
    return 2 * (BYTES_OF(program->ops) + BYTES_OF(program->conditions) + BYTES_OF(program->terms) +
                BYTES_OF(program->expectations) + tape_bytes(&program->shared_angles) +
                tape_bytes(&program->row_angles));
}

qs_status qs_pool_init(qs_pool *pool, const qs_circuit *circuit, qs_error *err) {
    QS_TRY(qs_circuit_copy(circuit, &pool->circuit, err));
    pool->settings.circuit = pool->circuit;
    pool->settings.account = &pool->account;
    qs_account_add(&pool->account, circuit_bytes(pool->circuit));
    return QS_OK;
}

void qs_pool_free(qs_pool *pool) {
    disown_inherited(pool);
    while (pool->contexts) {
        qs_exec_context *exec = pool->contexts;
        pool->contexts = exec->next;
        qs_exec_destroy(exec);
    }
    for (size_t mode = 0; mode < QS_MODES; mode++)
        qs_program_destroy(pool->programs[mode]);
    qs_circuit_destroy(pool->circuit);
    qs_report_free(&pool->report);
    qs_account_subtract(&pool->account, qs_account_bytes(&pool->account));
}

qs_status qs_pool_program(qs_pool *pool, qs_mode mode, const qs_program **out, qs_error *err) {
    qs_program **slot = &pool->programs[qs_mode_index(mode)];
    enter();
    *out = *slot;
    leave();
    if (*out)
        return QS_OK;

    qs_program *program = NULL;
    QS_TRY(qs_compile(pool->circuit, mode, &program, err));
    enter();
    if (!*slot)
        *slot = program;
    *out = *slot;
    leave();
    if (program == *out)
        qs_account_add(&pool->account, program_and_plan_bytes(program));
    else /* another thread was quicker */
        qs_program_destroy(program);
    return QS_OK;
}

/* Waits a while for some crew to come back, and then lets the batch's callback cancel the call. */
static bool wait_a_turn(const qs_batch *batch) {
    const struct timespec until = qs_deadline(QS_PROGRESS_SECONDS);
    if (pthread_cond_timedwait(&returned, &lock, &until) == 0 || !batch || !batch->progress ||
        !batch->outputs.rows)
        return true;
    leave();
    const bool go_on = batch->progress(batch->progress_context, 0, batch->outputs.rows);
    enter();
    return go_on;
}

/* Finds an idle crew, or NULL; false if the call was cancelled. Calls that only queue work are
 * brief, and a capture needs the crew that an earlier call made ready, so those wait for the one
 * crew of their card. So do all under a cap on memory, which a second crew would break. */
static bool find_idle(qs_pool *pool, const qs_device *home, const qs_batch *batch,
                      qs_exec_context **out) {
    do {
        size_t others = 0;
        for (*out = pool->contexts; *out; *out = (*out)->next) {
            if ((*out)->home == home && !(*out)->busy)
                return true;
            others += (*out)->home != home;
        }
        if (pool->n_contexts == others || !(home || pool->settings.max_memory))
            return true;
    } while (wait_a_turn(batch));
    return false;
}

qs_status qs_pool_take(qs_pool *pool, const qs_device *home, const qs_batch *batch,
                       qs_exec_context **out, qs_error *err) {
    home = pool->settings.max_memory ? NULL : home;
    enter();
    disown_inherited(pool);
    qs_exec_context *exec = NULL;
    if (!find_idle(pool, home, batch, &exec)) {
        leave();
        return qs_fail_cancelled(err);
    }
    if (exec)
        exec->busy = true;
    else
        pool->n_contexts++;
    leave();
    *out = exec;
    if (exec)
        return QS_OK;

    const qs_status status = qs_exec_create(&pool->settings, out, err);
    enter();
    if (status == QS_OK) {
        qs_exec_context **end = &pool->contexts; /* the oldest, which knows most, stays first */
        while (*end)
            end = &(*end)->next;
        *end = *out;
        (*out)->home = home;
        (*out)->busy = true;
    } else {
        pool->n_contexts--;
    }
    (void)pthread_cond_broadcast(&returned);
    leave();
    return status;
}

void qs_pool_return(qs_pool *pool, qs_exec_context *exec, bool publish) {
    for (size_t i = 0; i < exec->workers.count; i++)
        qs_worker_rest(exec->workers.items[i]);
    enter();
    if (publish) {
        const qs_report older = pool->report;
        pool->report = exec->report;
        exec->report = older;
    }
    exec->busy = false;
    (void)pthread_cond_broadcast(&returned);
    leave();
}

size_t qs_pool_report(qs_pool *pool, qs_shard *shards, size_t capacity) {
    enter();
    const size_t count = qs_report_copy(&pool->report, shards, capacity);
    leave();
    return count;
}
