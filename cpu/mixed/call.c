#include "cpu/mixed/call.h"

#include "base/clock.h"
#include "cpu/call.h"
#include "cpu/mixed/shared_table.h"
#include "cpu/row_memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By linearity, a chunk has at least this many times the work of its sweeps, which it repeats. */
enum { WORK_PER_SWEEPS = 8 };

/* A thread's totals stay accurate in float32 for a chunk of this many vectors of rows. */
enum { MOST_LINEAR_VECTORS = 1 << 14 };

/* The jobs of one chunk. Only a chunk that goes by linearity has `outputs`, whose rows are the
 * program's outputs. That job runs twice: for the observables, and for the totals. */
typedef struct method {
    const qs_mixed_linear_plan *linear;
    qs_mixed_job rows, outputs;
    size_t linear_bytes;
    double time; /* infinite if the method does not fit */
} method;

/* Fits a job on whichever plan is faster for it. It has no threads if neither fits the room. */
static qs_mixed_job best_sweeps(const qs_mixed_plans *plans, const qs_slice *slice, size_t rows,
                                size_t first_segment, size_t room) {
    const double drawing = qs_slice_work(slice) - slice->program->work;
    qs_mixed_job best = qs_mixed_job_of(plans->plans[plans->wide_needs_least], rows);
    for (size_t wide = 0; wide < 2; wide++) {
        if (!plans->plans[wide])
            continue;
        qs_mixed_job job = qs_mixed_job_of(plans->plans[wide], rows);
        job.first_segment = first_segment;
        job.work += drawing * (double)qs_min(rows, qs_mixed_rows_at_once(job.plan));
        if (qs_mixed_job_least_bytes(&job) > room)
            continue;
        qs_mixed_job_fit(&job, slice->threads, room);
        if (!best.threads || qs_mixed_job_time(&job) < qs_mixed_job_time(&best))
            best = job;
    }
    return best;
}

static method by_rows(const qs_mixed_plans *plans, const qs_slice *slice, size_t room) {
    const qs_mixed_job rows = best_sweeps(plans, slice, slice->rows, 0, room);
    return (method){.rows = rows, .time = qs_mixed_job_time(&rows)};
}

/* The time of both jobs on the outputs. Taking the observables back is one sweep of the bra. The
 * entries of the matrices move one by one, and each thread has a matrix of totals. */
static double time_of_outputs(const method *self) {
    enum { PER_ENTRY = 4 };
    const qs_mixed_linear_plan *linear = self->linear;
    const double pull = qs_mixed_has_backward(self->outputs.swept) ? 0.25 : 1;
    const size_t matrices = 1 + (linear->sums_totals ? self->rows.threads : 0);
    return qs_mixed_job_time(&self->outputs) * (pull + linear->sums_totals) +
           PER_ENTRY * (double)(matrices * linear->height * linear->width) /
               (double)self->outputs.in_flight;
}

/* Takes the most threads for which there is room. */
static method by_linearity(const qs_mixed_plans *plans, const qs_slice *slice, size_t room) {
    const qs_mixed_linear_plan *linear = plans->linear;
    const qs_mixed_program *mixed = plans->program->mixed;
    const size_t vector = qs_real_size(slice->precision) << plans->body->lane_bits;
    method self = {linear,
                   {linear->rows, &linear->prefix, .rows = slice->rows, .work = linear->work},
                   .time = INFINITY};
    const size_t least = qs_mixed_job_least_bytes(&self.rows);
    for (size_t threads = slice->threads; threads && least <= room; threads--) {
        qs_mixed_job_fit(&self.rows, threads, room);
        threads = self.rows.threads;
        self.linear_bytes =
            qs_cpu_aligned((linear->shared_vectors + threads * linear->thread_vectors) * vector);
        if (self.linear_bytes + threads * least > room)
            continue;
        qs_mixed_job_fit(&self.rows, threads, room - self.linear_bytes);
        self.outputs = best_sweeps(plans, slice, mixed->sums.count, mixed->first_shared,
                                   room - self.linear_bytes);
        if (self.outputs.threads) {
            self.time = qs_mixed_job_time(&self.rows) + time_of_outputs(&self);
            break;
        }
    }
    return self;
}

/* Linearity must be this many times as fast by the estimates, since it rounds differently and needs
 * more memory. */
static const double LINEAR_MARGIN = 1.2;

static method best_method(const qs_cpu_executor *executor, const qs_mixed_plans *plans,
                          const qs_slice *slice) {
    const size_t room = executor->room - plans->shared_bytes;
    const method plain = by_rows(plans, slice, room);
    if (!plans->linear)
        return plain;
    const method linear = by_linearity(plans, slice, room);
    const bool always = plans->program->mode.linear == QS_LINEAR_ALWAYS;
    return linear.time * LINEAR_MARGIN < (always ? INFINITY : plain.time) ? linear : plain;
}

qs_status qs_mixed_begin(qs_cpu_executor *executor, const qs_mixed_plans *plans,
                         const qs_slice *whole, qs_chunking *out, qs_error *err) {
    QS_TRY(qs_cap_room(executor->cap, plans->own_bytes, true, plans->one_row_bytes, &executor->room,
                       err));
    qs_cpu_expect_call(executor, whole, plans->one_row_bytes);
    const method best = best_method(executor, plans, whole);
    double vectors = ceil(QS_CPU_WORK_PER_CHUNK / best.rows.work);
    if (best.linear)
        vectors = fmin(fmax(vectors, WORK_PER_SWEEPS * time_of_outputs(&best) / best.rows.work),
                       MOST_LINEAR_VECTORS);
    *out = (qs_chunking){.rows = (size_t)vectors * qs_mixed_rows_at_once(best.rows.plan) *
                                 best.rows.in_flight,
                         .slots = 1};
    return QS_OK;
}

static void run_jobs(const qs_mixed_plans *plans, const method *self, qs_slice *chunk,
                     char *memory) {
    const qs_program *program = plans->program;
    const qs_mixed_body *body = plans->body;
    double *totals = (double *)memory + qs_shared_table_size(program);
    char *of_jobs = memory + plans->shared_bytes + self->linear_bytes;
    const qs_mixed_task common = {
        .chunk = chunk,
        .tables = {plans->constants, qs_shared_table_prepare(chunk, (double *)memory)},
        .linear = self->linear,
        .linear_memory = memory + plans->shared_bytes,
        .n_totals = self->rows.in_flight};
    memset(totals, 0, qs_mixed_totals(program) * sizeof *totals);
    if (self->linear) {
        memset(common.linear_memory, 0,
               self->linear->shared_vectors * qs_real_size(chunk->precision) << body->lane_bits);
        (void)qs_mixed_job_run(&self->outputs, body->pull_observables, &common, of_jobs, totals);
    }
    chunk->not_finite =
        !qs_mixed_job_run(&self->rows, self->linear ? body->run_linear_rows : body->run_rows,
                          &common, of_jobs, totals);
    if (!chunk->weight_sums)
        return;
    if (self->linear && self->linear->sums_totals)
        (void)qs_mixed_job_run(&self->outputs, body->sweep_totals, &common, of_jobs, totals);
    qs_shared_table_finish(chunk, (double *)memory, totals);
    for (size_t w = 0; w < qs_weights_in_rows(program); w++)
        chunk->weight_sums[w] += totals[program->mixed->shared.n_slopes + w];
}

/* Gets all the memory that a method needs. */
static qs_status make_ready(qs_cpu_executor *executor, const qs_mixed_plans *plans, method *self,
                            qs_error *err) {
    size_t bytes = qs_mixed_job_bytes(&self->rows);
    QS_TRY(qs_mixed_job_order(&self->rows, err));
    if (self->linear) {
        bytes = qs_max(bytes, qs_mixed_job_bytes(&self->outputs));
        QS_TRY(qs_mixed_job_order(&self->outputs, err));
    }
    return qs_cpu_reserve_rows(executor, plans->shared_bytes + self->linear_bytes + bytes, err);
}

static qs_status run_method(qs_cpu_executor *executor, const qs_mixed_plans *plans, method *self,
                            qs_slice *chunk, qs_error *err) {
    const qs_status status = make_ready(executor, plans, self, err);
    if (status == QS_OK) {
        const double began = chunk->stopwatch ? qs_seconds() : 0;
        run_jobs(plans, self, chunk, executor->memory);
        if (chunk->stopwatch)
            *chunk->stopwatch += qs_seconds() - began;
    }
    free(self->rows.steps.items);
    free(self->outputs.steps.items);
    return status;
}

qs_status qs_mixed_submit(qs_cpu_executor *executor, const qs_mixed_plans *plans, qs_slice *chunk,
                          qs_error *err) {
    method self = best_method(executor, plans, chunk);
    if (run_method(executor, plans, &self, chunk, err) == QS_OK)
        return QS_OK;
    /* One row with the fewest checkpoints may fit where the host has no memory for more. */
    self = by_rows(plans, chunk, plans->one_row_bytes - plans->shared_bytes);
    return run_method(executor, plans, &self, chunk, err);
}
