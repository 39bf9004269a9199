#include "cpu/mixed/job.h"

#include "base/threads.h"
#include "cpu/call.h"

#include <math.h>

/* If threads can share a row, the rows in flight take at most this much memory. */
enum { IN_FLIGHT_BYTES = 1 << 30 };

/* A vector of rows gets more than the fewest slots only within this many, or this much memory.
 * Beyond both, computing a ket again costs little more than fetching it would. */
enum { CHEAP_SLOTS = 16, CHEAP_SLOT_BYTES = 64 << 20 };

/* What threads that share a row achieve, as a part of what they do with a row each. */
static const double SHARED_EFFICIENCY = 0.9;

qs_mixed_job qs_mixed_job_of(const qs_mixed_plan *plan, size_t rows) {
    return (qs_mixed_job){
        .plan = plan, .swept = plan->program->mixed, .rows = rows, .work = plan->work};
}

static size_t vectors_of(const qs_mixed_job *job) {
    return qs_divide_up(job->rows, qs_mixed_rows_at_once(job->plan));
}

static size_t row_bytes(const qs_mixed_job *job, size_t n_slots) {
    return job->plan->row.bytes + n_slots * job->plan->state_bytes;
}

static size_t in_flight_bytes(const qs_mixed_job *job) {
    return row_bytes(job, job->n_slots) +
           (job->stashes ? qs_cpu_aligned(job->plan->stash_bytes) : 0);
}

size_t qs_mixed_job_least_bytes(const qs_mixed_job *job) {
    return job->plan->thread.bytes +
           row_bytes(job, qs_mixed_least_slots(job->swept, job->first_segment));
}

size_t qs_mixed_job_bytes(const qs_mixed_job *job) {
    return job->threads * job->plan->thread.bytes + job->in_flight * in_flight_bytes(job);
}

double qs_mixed_job_time(const qs_mixed_job *job) {
    const double team = (double)job->threads / (double)job->in_flight;
    return (double)qs_divide_up(vectors_of(job), job->in_flight) * job->work /
           (team > 1 ? team * SHARED_EFFICIENCY : 1);
}

/* The threads that are worth waking for some work, out of `threads`. */
static size_t worthwhile(size_t threads, double work) {
    return (size_t)fmax(1, fmin((double)threads, work / QS_CPU_WORK_PER_THREAD));
}

static void choose_threads(qs_mixed_job *job, size_t threads, size_t room) {
    const qs_mixed_plan *plan = job->plan;
    const qs_state_shape shape = plan->schedule.shape;
    const size_t least = qs_mixed_job_least_bytes(job), vectors = vectors_of(job);
    const size_t tiles = (size_t)1 << 2 * (shape.n_wires - shape.tile_wires);
    qs_mixed_job by_tile = *job;
    by_tile.in_flight = 1;
    by_tile.threads =
        worthwhile(qs_min(qs_min(threads, tiles), 1 + (room - least) / (plan->thread.bytes + 1)),
                   job->work / (double)(plan->schedule.passes.count + 1));
    const size_t allowed = by_tile.threads < threads ? room : qs_min(room, IN_FLIGHT_BYTES);
    job->threads = job->in_flight =
        worthwhile(qs_min(qs_min(threads, vectors), allowed / least), job->work * (double)vectors);
    if (qs_mixed_job_time(&by_tile) < qs_mixed_job_time(job))
        *job = by_tile;
}

static void choose_slots(qs_mixed_job *job, size_t room) {
    job->n_slots = qs_mixed_least_slots(job->swept, job->first_segment);
    const size_t wanted = qs_mixed_checkpoints(job->swept, job->first_segment);
    if (wanted <= job->n_slots)
        return;
    const size_t state_bytes = job->plan->state_bytes;
    const size_t fitting = (room - qs_mixed_job_bytes(job)) / job->in_flight / state_bytes;
    const size_t cheap = qs_max(CHEAP_SLOTS, CHEAP_SLOT_BYTES / state_bytes);
    job->n_slots = qs_min(wanted, job->n_slots + qs_min(fitting, cheap));
}

void qs_mixed_job_fit(qs_mixed_job *job, size_t threads, size_t room) {
    job->stashes = false;
    choose_threads(job, threads, room);
    choose_slots(job, room);
    const size_t stashes = job->in_flight * qs_cpu_aligned(job->plan->stash_bytes);
    job->stashes = stashes && qs_mixed_job_bytes(job) + stashes <= room;
}

qs_status qs_mixed_job_order(qs_mixed_job *job, qs_error *err) {
    return qs_mixed_steps(job->swept, job->first_segment, job->n_slots, &job->steps, err);
}

typedef struct running_job {
    const qs_mixed_job *job;
    qs_mixed_function *function;
    const qs_mixed_task *common;
    char *memory;
    atomic_bool failed;
} running_job;

static void run_task(void *context, size_t part, size_t first, size_t end) {
    running_job *self = context;
    const qs_mixed_job *job = self->job;
    const size_t at_once = qs_mixed_rows_at_once(job->plan), thread_bytes = job->plan->thread.bytes;
    qs_mixed_task task = *self->common;
    task.plan = job->plan;
    task.steps = &job->steps;
    task.part = part;
    task.first = first * at_once;
    task.end = qs_min(end * at_once, job->rows);
    task.threads = job->threads / job->in_flight;
    task.thread_memory = self->memory + part * thread_bytes;
    task.row_memory = self->memory + job->threads * thread_bytes + part * in_flight_bytes(job);
    task.stash = job->stashes ? task.row_memory + row_bytes(job, job->n_slots) : NULL;
    if (!self->function(&task))
        self->failed = true;
}

bool qs_mixed_job_run(const qs_mixed_job *job, qs_mixed_function *function,
                      const qs_mixed_task *common, void *memory, double *totals) {
    const qs_mixed_plan *plan = job->plan;
    running_job self = {job, function, common, memory, false};
    const bool is_brief = (double)vectors_of(job) * job->work < QS_CPU_WORK_PER_WAKING;
    (is_brief ? qs_in_brief_ranges : qs_in_ranges)(job->in_flight, vectors_of(job), run_task,
                                                   &self);
    const size_t n_totals = qs_mixed_totals(plan->program);
    for (size_t part = 0; part < job->in_flight; part++) {
        const double *own =
            (double *)(self.memory + part * plan->thread.bytes + plan->thread.totals);
        for (size_t i = 0; i < n_totals; i++)
            totals[i] += own[i];
    }
    return !self.failed;
}
