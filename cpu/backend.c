/* The CPU behind the device interface: each thread takes a run of rows through the SIMD body. */
#include "cpu/backend.h"

#include "base/clock.h"
#include "cpu/isa.h"
#include "cpu/shared.h"
#include "cpu/threads.h"
#include "run/batch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Work is counted in vector multiply-adds. Less than this is not worth waking a thread for. */
enum { WORK_PER_THREAD = 30000 };

typedef struct cpu_engine {
    const qs_cpu_isa *isa;
    size_t max_threads;
    char *memory; /* kept from call to call */
    size_t capacity;
} cpu_engine;

typedef struct cpu_plan {
    const qs_program *program;
    qs_precision precision;
    const qs_cpu_body *body;
    size_t work; /* for one vector of rows, roughly */
    qs_walk walks[];
} cpu_plan;

static qs_status discover(qs_device *devices, unsigned *count, qs_error *err) {
    (void)err;
    qs_device_info *info = &devices->info;
    const size_t threads = qs_cpu_max_threads(0);
    (void)snprintf(info->description, sizeof info->description, "OpenMP, %zu thread%s, %s", threads,
                   threads == 1 ? "" : "s", qs_cpu_best_isa()->name);
    info->memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    info->float64 = true;
    devices->is_host = true;
    *count = 1;
    return QS_OK;
}

static qs_status open_engine(const qs_device *device, const qs_options *options, qs_engine **out,
                             qs_error *err) {
    (void)device;
    const qs_cpu_isa *isa = NULL;
    QS_TRY(qs_cpu_choose_isa(&isa, err));
    cpu_engine *engine = malloc(sizeof *engine);
    if (!engine)
        return qs_fail_memory(err, "the device");
    *engine = (cpu_engine){.isa = isa, .max_threads = qs_cpu_max_threads(options->max_workers)};
    *out = (qs_engine *)engine;
    return QS_OK;
}

static void close_engine(qs_engine *engine) {
    free(((cpu_engine *)engine)->memory);
    free(engine);
}

static qs_status make_plan(qs_engine *engine, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    enum { PER_VISIT = 16, PER_FACTOR = 40, PER_COLUMN = 30, BACKWARD_TOO = 4 };
    cpu_plan *plan = malloc(sizeof *plan + program->ops.count * sizeof(qs_walk));
    if (!plan)
        return qs_fail_memory(err, "a plan");
    plan->program = program;
    plan->precision = precision;
    plan->body = ((cpu_engine *)engine)->isa->bodies[precision];
    size_t visits = (1 + program->terms.count - program->n_diagonal) << program->n_bits;
    for (size_t i = 0; i < program->ops.count; i++) {
        plan->walks[i] = qs_walk_of(program, &program->ops.items[i]);
        visits += (size_t)plan->walks[i].count * (qs_program_undoes(program, i) ? BACKWARD_TOO : 1);
    }
    plan->work = PER_VISIT * visits + PER_FACTOR * program->row_tape.factors.count +
                 PER_COLUMN * ((size_t)program->n_inputs + program->n_outputs);
    *out = (qs_plan *)plan;
    return QS_OK;
}

static void release_plan(qs_engine *engine, qs_plan *plan) {
    (void)engine;
    free(plan);
}

/* The engine's memory holds the shared tape's, then for each part its totals and its workspace. */
typedef struct call {
    const cpu_plan *plan;
    const qs_slice *slice;
    size_t vectors, parts;
    char *memory;
    size_t shared_bytes, totals_bytes, part_bytes;
} call;

static double *totals_of(const call *self, size_t part) {
    return (double *)(self->memory + self->shared_bytes + part * self->part_bytes);
}

static void run_part(void *context, size_t part) {
    const call *self = context;
    const cpu_plan *plan = self->plan;
    const size_t first = qs_part_start(self->vectors, self->parts, part) * plan->body->lanes;
    const size_t end = qs_part_start(self->vectors, self->parts, part + 1) * plan->body->lanes;
    const qs_cpu_task task = {.program = plan->program,
                              .walks = plan->walks,
                              .shared_gates = (const double *)self->memory,
                              .slice = qs_slice_part(self->slice, plan->program, plan->precision,
                                                     first, qs_min(end, self->slice->rows) - first),
                              .workspace = (char *)totals_of(self, part) + self->totals_bytes,
                              .totals = totals_of(self, part)};
    plan->body->run(&task);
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

static qs_status run(qs_engine *opaque_engine, const qs_plan *opaque_plan, const qs_slice *slice,
                     qs_error *err) {
    cpu_engine *engine = (cpu_engine *)opaque_engine;
    const cpu_plan *plan = (const cpu_plan *)opaque_plan;
    const qs_program *program = plan->program;
    const size_t n_totals = qs_cpu_totals(program);

    call self = {.plan = plan, .slice = slice};
    self.vectors = qs_divide_up(slice->rows, plan->body->lanes);
    self.parts = self.vectors / qs_divide_up(WORK_PER_THREAD, plan->work);
    self.parts = qs_max(1, qs_min(self.parts, engine->max_threads));
    self.shared_bytes = qs_round_up(qs_cpu_shared_size(program) * sizeof(double), QS_CPU_ALIGNMENT);
    self.totals_bytes = qs_round_up(n_totals * sizeof(double), QS_CPU_ALIGNMENT);
    self.part_bytes =
        self.totals_bytes + qs_round_up(plan->body->workspace_bytes(program), QS_CPU_ALIGNMENT);
    QS_TRY(reserve(engine, self.shared_bytes + self.parts * self.part_bytes, err));
    self.memory = engine->memory;

    const double start = slice->stopwatch ? qs_seconds() : 0;
    qs_cpu_shared_prepare(program, slice->weights, plan->precision, (double *)self.memory);
    qs_cpu_in_parallel(self.parts, run_part, &self);
    if (slice->weight_sums) {
        double *totals = totals_of(&self, 0);
        for (size_t part = 1; part < self.parts; part++)
            for (size_t i = 0; i < n_totals; i++)
                totals[i] += totals_of(&self, part)[i];
        qs_cpu_shared_finish(program, totals, (double *)self.memory, slice->weight_sums);
    }
    if (slice->stopwatch)
        *slice->stopwatch += qs_seconds() - start;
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

static qs_status ceiling(qs_engine *opaque, qs_precision precision, double *rate, qs_error *err) {
    enum { TRIES = 8 };
    (void)err;
    const cpu_engine *engine = (const cpu_engine *)opaque;
    burning self = {.body = engine->isa->bodies[precision]};
    *rate = 0;
    for (int i = 0; i < TRIES; i++) {
        const double start = qs_seconds();
        qs_cpu_in_parallel(engine->max_threads, burn_part, &self);
        *rate = fmax(*rate, self.each * (double)engine->max_threads / (qs_seconds() - start));
    }
    return QS_OK;
}

const qs_backend qs_cpu_backend = {.discover = discover,
                                   .open = open_engine,
                                   .close = close_engine,
                                   .plan = make_plan,
                                   .release = release_plan,
                                   .run = run,
                                   .ceiling = ceiling};
