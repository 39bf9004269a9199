#include "pipeline.h"

#include <pthread.h>
#include <string.h>

typedef struct pipeline {
    cli_task *const *tasks;
    void *context;
    cli_row_block *ring;
    size_t n_blocks;
    atomic_bool *stop;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t done[CLI_TASKS]; /* how many row blocks each task has finished */
    size_t total;           /* the number of row blocks; SIZE_MAX until reading has ended */
    cli_status status;
} pipeline;

static bool is_over(const pipeline *p, size_t task) {
    return p->status != CLI_OK || p->done[task] == p->total;
}

static bool has_block(const pipeline *p, size_t task) {
    return p->done[task] <
           (task == CLI_READ ? p->done[CLI_WRITE] + p->n_blocks : p->done[task - 1]);
}

/* Records the first failure, and wakes the other threads. The caller holds the lock. */
static void announce(pipeline *p, cli_status status) {
    if (status != CLI_OK && p->status == CLI_OK) {
        p->status = status;
        atomic_store(p->stop, true);
    }
    pthread_cond_broadcast(&p->changed);
}

static void work(pipeline *p, size_t task) {
    pthread_mutex_lock(&p->lock);
    while (!is_over(p, task)) {
        if (!has_block(p, task)) {
            pthread_cond_wait(&p->changed, &p->lock);
            continue;
        }
        cli_row_block *block = &p->ring[p->done[task] % p->n_blocks];
        pthread_mutex_unlock(&p->lock);
        const cli_status status = p->tasks[task](p->context, block);
        pthread_mutex_lock(&p->lock);
        if (block->rows.count == 0)
            p->total = p->done[task];
        else
            p->done[task]++;
        announce(p, status);
    }
    pthread_mutex_unlock(&p->lock);
}

static void *read_blocks(void *p) {
    work(p, CLI_READ);
    return NULL;
}

static void *write_blocks(void *p) {
    work(p, CLI_WRITE);
    return NULL;
}

static bool start(pipeline *p, void *(*function)(void *), pthread_t *out) {
    const int error = pthread_create(out, NULL, function, p);
    if (error != 0) {
        pthread_mutex_lock(&p->lock);
        announce(p, CLI_FAIL("cannot start a thread: %s", strerror(error)));
        pthread_mutex_unlock(&p->lock);
    }
    return error == 0;
}

cli_status cli_pipeline_run(cli_task *const tasks[CLI_TASKS], void *context, cli_row_block *ring,
                            size_t n_blocks, atomic_bool *stop) {
    pipeline p = {tasks,
                  context,
                  ring,
                  n_blocks,
                  stop,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER,
                  .total = SIZE_MAX};
    pthread_t reader, writer;
    if (!start(&p, write_blocks, &writer))
        return p.status;
    if (start(&p, read_blocks, &reader)) {
        work(&p, CLI_SIMULATE);
        pthread_join(reader, NULL);
    }
    pthread_join(writer, NULL);
    return p.status;
}
