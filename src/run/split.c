#include "run/split.h"

#include "base/clock.h"
#include "run/batch.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* One entry in the list of devices. */
typedef struct worker {
    const qs_device *device;
    qs_options options;
    qs_engine *engine; /* it and the plans are made on first use */
    qs_plan *plans[QS_MODES][2];
    double *weight_sums;

    /* The call in progress. */
    const qs_program *program;
    qs_precision precision;
    qs_slice slice;
    qs_shard shard;
    double stopwatch;
    qs_status status;
    qs_error error;
    pthread_t thread;
    bool has_thread;
} worker;

struct qs_splitter {
    bool all;
    qs_shard report[QS_MAX_CHOSEN];
    size_t n_reported, n_workers;
    worker workers[];
};

qs_status qs_splitter_create(const qs_choice *choice, unsigned max_workers, size_t n_weights,
                             qs_splitter **out, qs_error *err) {
    *out = NULL;
    qs_splitter *splitter = calloc(1, sizeof *splitter + choice->count * sizeof(worker));
    if (!splitter)
        return qs_fail_memory(err, "a simulator's devices");
    splitter->all = choice->all;
    splitter->n_workers = choice->count;
    for (size_t i = 0; i < choice->count; i++) {
        worker *self = &splitter->workers[i];
        self->device = choice->devices[i];
        self->options.max_workers = max_workers;
        memcpy(self->shard.device, self->device->info.name, sizeof self->shard.device);
        self->weight_sums = calloc(n_weights + 1, sizeof *self->weight_sums);
        if (!self->weight_sums) {
            qs_splitter_destroy(splitter);
            return qs_fail_memory(err, "the weights' gradients");
        }
    }
    *out = splitter;
    return QS_OK;
}

void qs_splitter_destroy(qs_splitter *splitter) {
    if (!splitter)
        return;
    for (worker *self = splitter->workers; self < splitter->workers + splitter->n_workers; self++) {
        const qs_backend *backend = self->engine ? self->device->backend : NULL;
        for (size_t mode = 0; backend && mode < QS_MODES; mode++)
            for (size_t precision = 0; precision < 2; precision++)
                if (self->plans[mode][precision])
                    backend->release(self->engine, self->plans[mode][precision]);
        if (backend)
            backend->close(self->engine);
        free(self->weight_sums);
    }
    free(splitter);
}

/* The workers that take part in a call. "all" does without those that lack the precision. */
static qs_status enlist(qs_splitter *splitter, qs_precision precision, worker **crew, size_t *count,
                        qs_error *err) {
    *count = 0;
    for (worker *self = splitter->workers; self < splitter->workers + splitter->n_workers; self++) {
        if (precision == QS_FLOAT32 || self->device->info.float64)
            crew[(*count)++] = self;
        else if (!splitter->all)
            return qs_fail(err, QS_ERR_DEVICE, "%s (%s) has no float64; use float32 on it",
                           self->device->info.name, self->device->info.description);
    }
    return QS_OK;
}

static qs_status open_engine(worker *self) {
    if (self->engine)
        return QS_OK;
    return self->device->backend->open(self->device, &self->options, &self->engine, &self->error);
}

static qs_status pass_on_failure(const worker *self, qs_status status, qs_error *err) {
    if (status != QS_OK)
        qs_error_set(err, "%s: %s", self->device->info.name, self->error.message);
    return status;
}

static qs_status run_shard(worker *self) {
    const qs_backend *backend = self->device->backend;
    qs_plan **plan = &self->plans[qs_mode_index(self->program->mode)][self->precision];
    QS_TRY(open_engine(self));
    if (!*plan)
        QS_TRY(backend->plan(self->engine, self->program, self->precision, plan, &self->error));
    return backend->run(self->engine, *plan, &self->slice, &self->error);
}

static void *work(void *argument) {
    worker *self = argument;
    const double start = qs_seconds();
    self->status = run_shard(self);
    self->shard.seconds = qs_seconds() - start;
    return NULL;
}

/* The first worker, and any for which no thread can be had, run on the caller's thread. */
static qs_status run_together(worker **crew, size_t count, qs_error *err) {
    for (size_t i = 0; i < count; i++)
        crew[i]->has_thread = i > 0 && pthread_create(&crew[i]->thread, NULL, work, crew[i]) == 0;
    for (size_t i = 0; i < count; i++)
        if (!crew[i]->has_thread)
            work(crew[i]);
    for (size_t i = 0; i < count; i++)
        if (crew[i]->has_thread)
            (void)pthread_join(crew[i]->thread, NULL);
    for (size_t i = 0; i < count; i++)
        QS_TRY(pass_on_failure(crew[i], crew[i]->status, err));
    return QS_OK;
}

static void assign(worker *self, const qs_program *program, const qs_batch *batch, size_t first,
                   size_t rows) {
    const qs_slice whole = qs_batch_slice(batch, program->mode);
    self->program = program;
    self->precision = batch->precision;
    self->slice = qs_slice_part(&whole, program, batch->precision, first, rows);
    self->shard.first_row = first;
    self->shard.rows = rows;
    self->stopwatch = 0;
    if (qs_mode_sums_weights(program->mode)) {
        memset(self->weight_sums, 0, program->n_weights * sizeof *self->weight_sums);
        self->slice.weight_sums = self->weight_sums;
    }
}

qs_status qs_splitter_run(qs_splitter *splitter, const qs_program *program, const qs_batch *batch,
                          double *seconds, qs_error *err) {
    const size_t rows = batch->outputs.rows;
    worker *crew[QS_MAX_CHOSEN];
    size_t count = 0;
    QS_TRY(enlist(splitter, batch->precision, crew, &count, err));
    count = qs_min(count, rows);
    for (size_t i = 0; i < count; i++) {
        const size_t first = qs_part_start(rows, count, i);
        assign(crew[i], program, batch, first, qs_part_start(rows, count, i + 1) - first);
        crew[i]->slice.stopwatch = seconds ? &crew[i]->stopwatch : NULL;
    }
    QS_TRY(run_together(crew, count, err));

    for (size_t w = 0; qs_mode_sums_weights(program->mode) && w < program->n_weights; w++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += crew[i]->weight_sums[w];
        qs_real_set(batch->weight_grads.data, w, batch->precision, sum);
    }
    QS_TRY(qs_batch_check_results(batch, program->mode, err));

    double slowest = 0;
    for (size_t i = 0; i < count; i++) {
        splitter->report[i] = crew[i]->shard;
        slowest = fmax(slowest, crew[i]->stopwatch);
    }
    splitter->n_reported = count;
    if (seconds)
        *seconds = slowest;
    return QS_OK;
}

size_t qs_splitter_report(const qs_splitter *splitter, qs_shard *shards, size_t capacity) {
    for (size_t i = 0; i < qs_min(capacity, splitter->n_reported); i++)
        shards[i] = splitter->report[i];
    return splitter->n_reported;
}

qs_status qs_splitter_ceiling(qs_splitter *splitter, qs_precision precision, double *rate,
                              qs_error *err) {
    worker *crew[QS_MAX_CHOSEN];
    size_t count = 0;
    QS_TRY(enlist(splitter, precision, crew, &count, err));
    *rate = 0;
    for (size_t i = 0; i < count; i++) {
        worker *self = crew[i];
        double own = 0;
        qs_status status = open_engine(self);
        if (status == QS_OK)
            status = self->device->backend->ceiling(self->engine, precision, &own, &self->error);
        QS_TRY(pass_on_failure(self, status, err));
        *rate += own;
    }
    return QS_OK;
}
