#include "split/chunk_pipeline.h"

#include "base/clock.h"
#include "split/finite.h"
#include "split/worker.h"

#include <string.h>

/* Each time that memory runs out, the chunks become this many times smaller. */
enum { SHRINKAGE = 4 };

/* A claim stays in `claims` until the results of its rows are in. So after a failure, the claims
 * are exactly the rows that remain to be done. The chunks in flight form a ring: chunk i, counted
 * from the oldest, is in pipeline slot (oldest + i) % chunking.slots. */
typedef struct chunk_pipeline {
    qs_worker *worker;
    qs_plan *plan;
    qs_chunking chunking;
    qs_range claims[QS_MAX_PIPELINE_SLOTS];
    size_t n_claims, submitted; /* `submitted` rows, from the first claim on, are in flight */
    qs_slice chunks[QS_MAX_PIPELINE_SLOTS];
    unsigned oldest, n_chunks;
    size_t largest; /* the rows of the largest chunk that was tried */
    double last_finish;
} chunk_pipeline;

/* Gives the rows of the next chunk, and claims more from the work queue if all claimed rows are in
 * flight. The range is empty if there is nothing to submit. */
static qs_range next_chunk(chunk_pipeline *self) {
    qs_worker *worker = self->worker;
    if (worker->work_queue->stopped)
        return (qs_range){0};
    size_t skip = self->submitted, i = 0;
    for (; i < self->n_claims && skip >= self->claims[i].rows; i++)
        skip -= self->claims[i].rows;
    if (i == self->n_claims) {
        self->claims[i] = qs_work_queue_claim(worker->work_queue, &worker->consumer, qs_seconds());
        self->n_claims += self->claims[i].rows > 0;
    }
    return (qs_range){self->claims[i].first + skip,
                      qs_min(self->claims[i].rows - skip, self->chunking.rows)};
}

static qs_status submit(chunk_pipeline *self, qs_range range) {
    qs_worker *worker = self->worker;
    const unsigned slot = (self->oldest + self->n_chunks++) % self->chunking.slots;
    self->largest = qs_max(self->largest, range.rows);
    self->submitted += range.rows;
    self->chunks[slot] = qs_slice_part(&worker->whole, range.first, range.rows);
    /* Reserve the chunk's record now. Once the chunk has added to the weight sums it must count as
     * finished, or its rows would be run and added again. */
    QS_TRY(qs_array_reserve(&worker->finished, self->n_chunks, &worker->error));
    return worker->device->backend->submit(worker->executor, self->plan, slot, &self->chunks[slot],
                                           &worker->error);
}

/* Adds finished rows to the worker's list, in one entry with the previous rows if they adjoin. */
static void record(qs_worker *worker, qs_range range, double seconds) {
    range.first += worker->first_row;
    qs_timed_range *next = worker->finished.items + worker->finished.count;
    if (worker->finished.count && next[-1].range.first + next[-1].range.rows == range.first) {
        next[-1].range.rows += range.rows;
        next[-1].seconds += seconds;
    } else {
        *next = (qs_timed_range){range, seconds};
        worker->finished.count++;
    }
}

/* Waits for the oldest chunk in flight, and accounts for its rows. */
static qs_status collect(chunk_pipeline *self) {
    qs_worker *worker = self->worker;
    const qs_backend *backend = worker->device->backend;
    qs_slice *chunk = &self->chunks[self->oldest];
    if (backend->collect)
        QS_TRY(backend->collect(worker->executor, self->plan, self->oldest, chunk, &worker->error));
    self->oldest = (self->oldest + 1) % self->chunking.slots;
    self->n_chunks--;

    const qs_range range = {self->claims[0].first, chunk->rows};
    self->submitted -= range.rows;
    self->claims[0] = (qs_range){range.first + range.rows, self->claims[0].rows - range.rows};
    if (!self->claims[0].rows)
        memmove(self->claims, self->claims + 1, --self->n_claims * sizeof *self->claims);

    const double now = qs_seconds();
    record(worker, range, now - self->last_finish);
    self->last_finish = now;
    qs_work_queue_complete(worker->work_queue, &worker->consumer, range.rows, now);
    const bool is_bad =
        chunk->not_finite && (!chunk->allows_nonfinite_grads || qs_has_bad_row(chunk));
    if (is_bad && (!worker->bad_rows.rows || range.first < worker->bad_rows.first)) {
        worker->bad_rows = range;
        worker->work_queue->stopped = true;
    }
    (void)qs_slice_goes_on(chunk); /* reports progress; a cancellation stops the work queue */
    return QS_OK;
}

/* Keeps the pipeline slots full until the work queue has no more rows for this worker. */
static qs_status run_chunks(chunk_pipeline *self) {
    for (;;) {
        const qs_range range =
            self->n_chunks < self->chunking.slots ? next_chunk(self) : (qs_range){0};
        if (!range.rows && !self->n_chunks)
            return QS_OK;
        QS_TRY(range.rows ? submit(self, range) : collect(self));
    }
}

static qs_status begin(chunk_pipeline *self) {
    qs_worker *worker = self->worker;
    const qs_slice *whole = &worker->whole;
    QS_TRY(qs_worker_plan(worker, whole, whole->stopwatch ? QS_TIMED_CALL : QS_HOST_CALL,
                          &self->plan));
    return worker->device->backend->begin(worker->executor, self->plan, whole, &self->chunking,
                                          &worker->error);
}

/* Runs the worker's rows, and recovers from a lack of memory where it can. */
static qs_status work(chunk_pipeline *self) {
    qs_worker *worker = self->worker;
    const qs_status begun = begin(self);
    QS_TRY(begun == QS_ERR_MEMORY && qs_worker_make_room(worker, &worker->whole) ? begin(self)
                                                                                 : begun);
    self->last_finish = qs_seconds();
    qs_work_queue_ready(worker->work_queue, &worker->consumer, self->last_finish);

    for (bool has_released = false;;) {
        const qs_status status = run_chunks(self);
        if (status != QS_ERR_MEMORY)
            return status;
        worker->device->backend->reset(worker->executor);
        /* Free idle states before shrinking the chunks, because small chunks are slow. Do so only
         * once for each chunk size, because other threads may leave new idle states all the
         * time. */
        has_released = !has_released && qs_idle_release(NULL, worker->device);
        if (!has_released && self->largest == 1 && self->chunking.slots == 1)
            return status;
        if (!has_released)
            self->chunking = (qs_chunking){qs_divide_up(self->largest, SHRINKAGE), 1};
        self->submitted = self->largest = self->oldest = self->n_chunks = 0;
    }
}

void qs_chunk_pipeline_run(void *worker_pointer) {
    qs_worker *worker = worker_pointer;
    chunk_pipeline self = {.worker = worker};
    worker->status = work(&self);
    if (worker->status != QS_OK && worker->executor)
        worker->device->backend->reset(worker->executor);
    if (worker->status != QS_OK && worker->share) /* fixed shares cannot be taken over */
        worker->work_queue->stopped = true;
    qs_worker_end_use(worker);
    qs_work_queue_leave(worker->work_queue, &worker->consumer, self.claims, self.n_claims);
}
