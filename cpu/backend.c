/* The CPU behind the device interface: each thread takes a run of rows through the SIMD body. */
#include "cpu/backend.h"

#include "base/clock.h"
#include "base/threads.h"
#include "cpu/isa.h"
#include "cpu/shared.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A row's work is that of a vector of rows, in vector multiply-adds. */
static const double WORK_PER_THREAD = 2e4;      /* less is not worth waking a thread for */
static const double WORK_PER_CHUNK = 6e7;       /* for each thread: some tens of milliseconds */
static const double PEAK_WORK_PER_SECOND = 7e9; /* of one core */

typedef struct cpu_engine {
    const qs_cpu_isa *isa;
    qs_cap cap;
    size_t max_parts; /* of the call in progress, as the cap allows */
    char *memory;     /* the shared tape's, then for each part its totals and its workspace */
    size_t capacity;
} cpu_engine;

typedef struct cpu_plan {
    const qs_cpu_body *body;
    size_t own_bytes, shared_bytes, totals_bytes, part_bytes;
    qs_walk walks[];
} cpu_plan;

static qs_status discover(qs_device *devices, unsigned *count, qs_error *err) {
    (void)err;
    qs_device_info *info = &devices->info;
    const qs_cpu_isa *isa = NULL;
    (void)qs_cpu_choose_isa(&isa, NULL); /* a bad choice is reported by the first call */
    devices->units = (unsigned)qs_cores();
    (void)snprintf(info->description, sizeof info->description, "OpenMP, %u core%s, %s",
                   devices->units, devices->units == 1 ? "" : "s", isa->name);
    info->memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    info->float64 = true;
    devices->is_host = true;
    *count = 1;
    return QS_OK;
}

static qs_estimate estimate(const qs_device *device, const qs_slice *whole) {
    (void)device;
    const size_t grain = qs_cpu_best_isa()->bodies[whole->precision]->lanes * whole->threads;
    return (qs_estimate){.latency = 3e-7,
                         .per_row = whole->program->work / PEAK_WORK_PER_SECOND / (double)grain,
                         .grain = grain};
}

static qs_status open_engine(const qs_device *device, qs_cap cap, qs_engine **out, qs_error *err) {
    (void)device;
    const qs_cpu_isa *isa = NULL;
    QS_TRY(qs_cpu_choose_isa(&isa, err));
    cpu_engine *engine = malloc(sizeof *engine);
    if (!engine)
        return qs_fail_memory(err, "the device");
    *engine = (cpu_engine){.isa = isa, .cap = cap};
    *out = (qs_engine *)engine;
    return QS_OK;
}

static void reset(qs_engine *opaque) {
    cpu_engine *engine = (cpu_engine *)opaque;
    free(engine->memory);
    engine->memory = NULL;
    engine->capacity = 0;
}

static void close_engine(qs_engine *engine) {
    free(engine);
}

static size_t aligned(size_t bytes) {
    return qs_round_up(bytes, QS_CPU_ALIGNMENT);
}

static qs_status make_plan(qs_engine *opaque, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    cpu_engine *engine = (cpu_engine *)opaque;
    cpu_plan head = {.body = engine->isa->bodies[precision],
                     .shared_bytes = aligned(qs_cpu_shared_size(program) * sizeof(double)),
                     .totals_bytes = aligned(qs_cpu_totals(program) * sizeof(double))};
    head.part_bytes = head.totals_bytes + aligned(head.body->workspace_bytes(program));
    const size_t bytes = head.own_bytes = sizeof head + program->ops.count * sizeof(qs_walk);
    size_t room = 0;
    QS_TRY(
        qs_cap_room(&engine->cap, bytes, false, head.shared_bytes + head.part_bytes, &room, err));

    cpu_plan *plan = malloc(bytes);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    *plan = head;
    for (size_t i = 0; i < program->ops.count; i++)
        plan->walks[i] = qs_walk_of(program, &program->ops.items[i]);
    engine->cap.kept += bytes;
    *out = (qs_plan *)plan;
    return QS_OK;
}

static void release_plan(qs_engine *engine, qs_plan *plan) {
    ((cpu_engine *)engine)->cap.kept -= ((cpu_plan *)plan)->own_bytes;
    free(plan);
}

static qs_status begin(qs_engine *opaque_engine, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    cpu_engine *engine = (cpu_engine *)opaque_engine;
    const cpu_plan *plan = (const cpu_plan *)opaque_plan;
    size_t room = 0;
    QS_TRY(qs_cap_room(&engine->cap, plan->own_bytes, true, plan->shared_bytes + plan->part_bytes,
                       &room, err));
    engine->max_parts = qs_min(whole->threads, (room - plan->shared_bytes) / plan->part_bytes);
    const size_t vectors = (size_t)ceil(WORK_PER_CHUNK / whole->program->work);
    *out = (qs_chunking){.rows = vectors * plan->body->lanes * engine->max_parts, .lanes = 1};
    return QS_OK;
}

typedef struct call {
    const cpu_plan *plan;
    const qs_slice *chunk;
    size_t vectors, parts;
    char *memory;
    atomic_bool not_finite;
} call;

static double *totals_of(const call *self, size_t part) {
    return (double *)(self->memory + self->plan->shared_bytes + part * self->plan->part_bytes);
}

static void run_part(void *context, size_t part) {
    call *self = context;
    const cpu_plan *plan = self->plan;
    const size_t first = qs_part_start(self->vectors, self->parts, part) * plan->body->lanes;
    const size_t end = qs_part_start(self->vectors, self->parts, part + 1) * plan->body->lanes;
    const qs_cpu_task task = {
        .program = self->chunk->program,
        .walks = plan->walks,
        .shared_gates = (const double *)self->memory,
        .slice = qs_slice_part(self->chunk, first, qs_min(end, self->chunk->rows) - first),
        .workspace = (char *)totals_of(self, part) + plan->totals_bytes,
        .totals = totals_of(self, part)};
    if (!plan->body->run(&task))
        self->not_finite = true;
}

static qs_status reserve(cpu_engine *engine, size_t bytes, qs_error *err) {
    if (bytes <= engine->capacity)
        return QS_OK;
    free(engine->memory);
    engine->memory = aligned_alloc(QS_CPU_ALIGNMENT, bytes);
    engine->capacity = engine->memory ? bytes : 0;
    if (!engine->memory)
        return qs_fail(err, QS_ERR_MEMORY, "not enough host memory for %zu bytes of states", bytes);
    return QS_OK;
}

static qs_status submit(qs_engine *opaque_engine, const qs_plan *opaque_plan, unsigned lane,
                        qs_slice *chunk, qs_error *err) {
    (void)lane;
    cpu_engine *engine = (cpu_engine *)opaque_engine;
    const cpu_plan *plan = (const cpu_plan *)opaque_plan;
    const qs_program *program = chunk->program;

    call self = {.plan = plan, .chunk = chunk};
    self.vectors = qs_divide_up(chunk->rows, plan->body->lanes);
    self.parts = self.vectors / (size_t)ceil(WORK_PER_THREAD / program->work);
    self.parts = qs_max(1, qs_min(self.parts, engine->max_parts));
    QS_TRY(reserve(engine, plan->shared_bytes + self.parts * plan->part_bytes, err));
    self.memory = engine->memory;

    const double start = chunk->stopwatch ? qs_seconds() : 0;
    qs_cpu_shared_prepare(program, chunk->weights, chunk->precision, (double *)self.memory);
    qs_in_parallel(self.parts, run_part, &self);
    if (chunk->weight_sums) {
        double *totals = totals_of(&self, 0);
        const size_t n_totals = qs_cpu_totals(program);
        for (size_t part = 1; part < self.parts; part++)
            for (size_t i = 0; i < n_totals; i++)
                totals[i] += totals_of(&self, part)[i];
        qs_cpu_shared_finish(program, totals, (double *)self.memory, chunk->weight_sums);
    }
    if (chunk->stopwatch)
        *chunk->stopwatch += qs_seconds() - start;
    chunk->not_finite = self.not_finite;
    return QS_OK;
}

typedef struct burning {
    const qs_cpu_body *body;
    double each; /* multiply-adds of one thread */
} burning;

static void burn_part(void *context, size_t part) {
    enum { REPEATS = 1 << 22 };
    burning *self = context;
    const double count = self->body->burn(REPEATS);
    if (part == 0)
        self->each = count;
}

static qs_status ceiling(qs_engine *engine, qs_precision precision, size_t threads, double *rate,
                         qs_error *err) {
    enum { TRIES = 8 };
    (void)err;
    burning self = {.body = ((const cpu_engine *)engine)->isa->bodies[precision]};
    *rate = 0;
    for (int i = 0; i < TRIES; i++) {
        const double start = qs_seconds();
        qs_in_parallel(threads, burn_part, &self);
        *rate = fmax(*rate, self.each * (double)threads / (qs_seconds() - start));
    }
    return QS_OK;
}

const qs_backend qs_cpu_backend = {.discover = discover,
                                   .estimate = estimate,
                                   .open = open_engine,
                                   .close = close_engine,
                                   .reset = reset,
                                   .plan = make_plan,
                                   .release = release_plan,
                                   .begin = begin,
                                   .submit = submit,
                                   .ceiling = ceiling};
