#include "split/worker.h"

#include "base/clock.h"
#include "split/finite.h"

#include <stdlib.h>
#include <string.h>

enum { SHRINKAGE = 4 }; /* of the chunks, each time that memory runs out */

qs_status qs_worker_create(const qs_device *device, size_t max_memory, size_t n_listings,
                           qs_account *account, size_t n_weights, qs_worker **out, qs_error *err) {
    qs_worker *worker = calloc(1, sizeof *worker + n_weights * sizeof(double));
    if (!worker)
        return qs_fail_memory(err, "a simulator's devices");
    const qs_status status = qs_cap_create(max_memory, n_listings, &worker->cap, err);
    if (status != QS_OK) {
        free(worker);
        return status;
    }
    worker->device = device;
    worker->idle = (qs_idle_entry){.device = device, .account = account};
    worker->weight_sums = (double *)(worker + 1);
    *out = worker;
    return QS_OK;
}

/* Releases all plans but the one in a slot, and says whether there were any. */
static bool release_plans(qs_worker *worker, qs_plan *const *kept) {
    const qs_backend *backend = worker->device->backend;
    bool any = false;
    backend->reset(worker->executor);
    for (size_t i = 0; i < 2 * QS_MODES; i++) {
        qs_plan **plan = &worker->plans[i / 2][i % 2];
        if (*plan && plan != kept) {
            backend->release(worker->executor, *plan);
            *plan = NULL;
            any = true;
        }
    }
    return any;
}

bool qs_worker_make_room(qs_worker *worker, const qs_slice *whole) {
    qs_idle_take(&worker->idle);
    return (worker->executor && qs_cap_may_release_plans(worker->cap) &&
            release_plans(worker, qs_worker_plan_slot(worker, whole))) ||
           qs_idle_release(NULL, worker->device);
}

void qs_worker_rest(qs_worker *worker) {
    qs_idle_offer(&worker->idle, worker->executor);
}

void qs_worker_destroy(qs_worker *worker) {
    qs_helper_stop(&worker->helper);
    qs_idle_take(&worker->idle);
    if (worker->executor) {
        release_plans(worker, NULL);
        worker->device->backend->close(worker->executor);
    }
    qs_cap_destroy(worker->cap);
    free(worker->finished.items);
    free(worker);
}

static atomic_bool gpu_is_open;

bool qs_any_gpu_is_open(void) {
    return gpu_is_open;
}

qs_status qs_worker_open(qs_worker *worker) {
    const qs_device *device = worker->device;
    qs_idle_take(&worker->idle);
    if (worker->executor)
        return QS_OK;
    QS_TRY(device->backend->open(device, worker->cap, &worker->executor, &worker->error));
    if (!device->is_host)
        gpu_is_open = true;
    return QS_OK;
}

qs_status qs_worker_plan(qs_worker *worker, const qs_slice *whole, qs_call_kind kind,
                         qs_plan **out) {
    const qs_backend *backend = worker->device->backend;
    qs_plan **plan = qs_worker_plan_slot(worker, whole);
    QS_TRY(qs_worker_open(worker));
    if (qs_cap_is_set(worker->cap) && (!*plan || kind != worker->last_kind))
        backend->reset(worker->executor);
    worker->last_kind = kind;
    if (!*plan)
        QS_TRY(backend->plan(worker->executor, whole->program, whole->precision, plan,
                             &worker->error));
    *out = *plan;
    return QS_OK;
}

qs_status qs_worker_blame(const qs_worker *worker, qs_status status, qs_error *err) {
    if (status != QS_OK)
        qs_error_set(err, "%s: %s", worker->device->info.name, worker->error.message);
    return status;
}

/* The rows that a worker holds, on their way through its tracks. Rows leave the claims only when
 * their results are in, so after a failure the claims are just what is undone. */
typedef struct chunk_pipeline {
    qs_worker *worker;
    qs_plan *plan;
    qs_chunking chunking;
    qs_range claims[QS_MAX_PIPELINE_SLOTS];
    size_t n_claims, submitted; /* how many rows of the claims, in order, are under way */
    qs_slice chunks[QS_MAX_PIPELINE_SLOTS];
    unsigned oldest, n_chunks;
    size_t largest; /* of the chunks that were tried */
    double last_finish;
} chunk_pipeline;

/* The next chunk's rows, from a new claim if need be. */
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
    /* Once a chunk's sums are added, nothing may keep it from counting as finished. */
    QS_TRY(qs_array_reserve(&worker->finished, self->n_chunks, &worker->error));
    return worker->device->backend->submit(worker->executor, self->plan, slot, &self->chunks[slot],
                                           &worker->error);
}

static void record(qs_worker *worker, qs_range range, double seconds) {
    range.first += worker->first_row;
    qs_finished *next = worker->finished.items + worker->finished.count;
    if (worker->finished.count && next[-1].range.first + next[-1].range.rows == range.first) {
        next[-1].range.rows += range.rows;
        next[-1].seconds += seconds;
    } else {
        *next = (qs_finished){range, seconds};
        worker->finished.count++;
    }
}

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
    (void)qs_slice_goes_on(chunk); /* a no also stops the feed */
    return QS_OK;
}

static qs_status convey(chunk_pipeline *self) {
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

static qs_status work(chunk_pipeline *self) {
    qs_worker *worker = self->worker;
    const qs_status begun = begin(self);
    QS_TRY(begun == QS_ERR_MEMORY && qs_worker_make_room(worker, &worker->whole) ? begin(self)
                                                                                 : begun);
    self->last_finish = qs_seconds();
    qs_work_queue_arrive(worker->work_queue, &worker->consumer, self->last_finish);

    for (bool has_released = false;;) {
        const qs_status status = convey(self);
        if (status != QS_ERR_MEMORY)
            return status;
        worker->device->backend->reset(worker->executor);
        /* Idle states go before the chunks shrink, since small chunks are slow. They are asked for
         * only once at each size, as other threads may leave new ones all the time. */
        has_released = !has_released && qs_idle_release(NULL, worker->device);
        if (!has_released && self->largest == 1 && self->chunking.slots == 1)
            return status;
        if (!has_released)
            self->chunking = (qs_chunking){qs_divide_up(self->largest, SHRINKAGE), 1};
        self->submitted = self->largest = self->oldest = self->n_chunks = 0;
    }
}

void qs_worker_run(void *worker_pointer) {
    qs_worker *worker = worker_pointer;
    chunk_pipeline self = {.worker = worker};
    worker->status = work(&self);
    if (worker->status != QS_OK && worker->executor)
        worker->device->backend->reset(worker->executor);
    if (worker->status != QS_OK && worker->share) /* fixed shares cannot be taken over */
        worker->work_queue->stopped = true;
    qs_worker_rest(worker);
    qs_work_queue_leave(worker->work_queue, &worker->consumer, self.claims, self.n_claims);
}
