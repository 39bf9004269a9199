/* The CPU behind the device interface. */
#include "cpu/backend.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "cpu/isa.h"
#include "cpu/plan.h"
#include "device/idle.h"
#include "device/tile_limit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* In vector multiply-adds of one core. */
static const double WORK_PER_CHUNK = 6e7; /* some tens of milliseconds */
static const double PEAK_WORK_PER_SECOND = 7e9;

typedef struct cpu_executor {
    const qs_device *device;
    const qs_cpu_isa *isa;
    qs_cap *cap;
    size_t room;         /* for the call in progress */
    size_t result_bytes; /* of that call's results, until its first chunk starts */
    char *memory;
    size_t capacity;
} cpu_executor;

static atomic_size_t held_bytes; /* by all engines of the process, for rows */

static qs_status discover(qs_device *devices, unsigned *count, qs_error *err) {
    (void)err;
    qs_device_info *info = &devices->info;
    const qs_cpu_isa *isa = NULL;
    (void)qs_cpu_choose_isa(&isa, NULL); /* a bad choice is reported by the first call */
    devices->units = (unsigned)qs_cores();
    (void)snprintf(info->description, sizeof info->description, "OpenMP, %u core%s, %s",
                   devices->units, devices->units == 1 ? "" : "s", isa->name);
    info->memory = qs_memory_total();
    info->float64 = true;
    devices->is_host = true;
    *count = 1;
    return QS_OK;
}

static qs_estimate estimate(const qs_device *device, const qs_slice *whole) {
    (void)device;
    const size_t width = qs_cpu_best_isa()->bodies[whole->precision]->lanes * whole->threads;
    return (qs_estimate){.latency = 3e-7,
                         .per_row = qs_slice_work(whole) / PEAK_WORK_PER_SECOND / (double)width,
                         .grain = whole->program->n_bits > QS_NARROW_BITS ? 1 : width};
}

static qs_status open_executor(const qs_device *device, qs_cap *cap, qs_executor **out,
                               qs_error *err) {
    const qs_cpu_isa *isa = NULL;
    QS_TRY(qs_cpu_choose_isa(&isa, err));
    cpu_executor *executor = malloc(sizeof *executor);
    if (!executor)
        return qs_fail_memory(err, "the device");
    *executor = (cpu_executor){.device = device, .isa = isa, .cap = cap};
    *out = (qs_executor *)executor;
    return QS_OK;
}

static void reset(qs_executor *opaque) {
    cpu_executor *executor = (cpu_executor *)opaque;
    free(executor->memory);
    held_bytes -= executor->capacity;
    executor->memory = NULL;
    executor->capacity = 0;
}

static size_t held(qs_executor *executor) {
    return ((cpu_executor *)executor)->capacity;
}

static void close_executor(qs_executor *executor) {
    free(executor);
}

static void release_plan(qs_executor *executor, qs_plan *opaque) {
    qs_cpu_plan *plan = (qs_cpu_plan *)opaque;
    qs_cap_remove_lasting(((cpu_executor *)executor)->cap, plan->own_bytes);
    qs_tiling_free(&plan->tiling);
    qs_gate_groups_free(&plan->groups);
    free(plan->first_groups.items);
    free(plan);
}

static size_t one_row_bytes(const qs_cpu_plan *plan) {
    return plan->shared_bytes + plan->thread_bytes + plan->row_bytes;
}

static qs_status fill_plan(cpu_executor *executor, const qs_program *program, qs_cpu_plan *plan,
                           qs_error *err) {
    unsigned tile_bits = 0;
    size_t bytes = 0, room = 0;
    QS_TRY(qs_tile_bits_limit(&tile_bits, err));
    plan->wide = program->n_bits > qs_min(tile_bits, QS_NARROW_BITS);
    plan->shared_bytes =
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->shared_angles) * sizeof(double));
    plan->totals_bytes = qs_cpu_aligned(qs_cpu_totals(program) * sizeof(double));
    QS_TRY(plan->wide ? qs_cpu_wide_plan(program, tile_bits, plan, &bytes, err)
                      : qs_cpu_narrow_plan(program, plan, &bytes, err));
    bytes += sizeof *plan + qs_gate_groups_bytes(&plan->groups);
    QS_TRY(qs_check_one_row(one_row_bytes(plan), executor->device->info.memory, "the host's memory",
                            err));
    QS_TRY(qs_cap_room(executor->cap, bytes, false, one_row_bytes(plan), &room, err));
    plan->own_bytes = bytes;
    qs_cap_add_lasting(executor->cap, bytes);
    return QS_OK;
}

static qs_status make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    qs_cpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    plan->body = ((cpu_executor *)executor)->isa->bodies[precision];
    const qs_status status = fill_plan((cpu_executor *)executor, program, plan, err);
    if (status == QS_OK)
        *out = (qs_plan *)plan;
    else
        release_plan(executor, (qs_plan *)plan);
    return status;
}

static qs_status begin(qs_executor *opaque_executor, qs_plan *opaque_plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    cpu_executor *executor = (cpu_executor *)opaque_executor;
    const qs_cpu_plan *plan = (const qs_cpu_plan *)opaque_plan;
    QS_TRY(qs_cap_room(executor->cap, plan->own_bytes, true, one_row_bytes(plan), &executor->room,
                       err));
    const size_t spare = qs_cap_share_of(executor->cap, executor->device->info.memory / 2);
    executor->room = qs_min(executor->room, qs_max(one_row_bytes(plan), spare));
    const qs_arrays arrays = qs_slice_arrays(whole);
    executor->result_bytes = arrays.total - arrays.offsets[QS_OUTPUTS];
    const double lanes = (double)plan->body->lanes, vectors = WORK_PER_CHUNK / qs_slice_work(whole);
    const double rows = plan->wide ? ceil(vectors * lanes) : ceil(vectors) * lanes;
    *out = (qs_chunking){.rows = (size_t)rows * whole->threads, .slots = 1};
    return QS_OK;
}

/* Says whether the process can take `bytes` more and live. If memory is tight, the idle states of
 * all simulators are freed first. The call's results count towards that, because a caller's new
 * arrays take no memory until they are written. */
static bool find_room(cpu_executor *executor, size_t bytes) {
    enum { WORTH_ASKING = 16 << 20, MARGIN = 64 << 20 };
    const size_t wanted = bytes + executor->result_bytes;
    executor->result_bytes = 0;
    if (wanted < WORTH_ASKING)
        return true;
    qs_memory_left left = qs_memory_left_now();
    if (wanted + MARGIN > left.easily && qs_idle_release(NULL, executor->device))
        left = qs_memory_left_now();
    return bytes <= left.at_most;
}

/* Tiles are scattered over a state, so with small pages most of their vectors would miss the TLB.
 */
static qs_status reserve(cpu_executor *executor, size_t bytes, qs_error *err) {
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes <= executor->capacity) {
        (void)find_room(executor, 0);
        return QS_OK;
    }
    reset((qs_executor *)executor);
    const bool has_room = find_room(executor, bytes);
    /* The kernel does not know yet of states that other calls have allocated but not written. */
    const size_t others = atomic_fetch_add(&held_bytes, bytes);
    if (has_room && others + bytes <= executor->device->info.memory)
        executor->memory = aligned_alloc(QS_CPU_ALIGNMENT, bytes);
    if (!executor->memory) {
        held_bytes -= bytes;
        return qs_fail(err, QS_ERR_MEMORY,
                       "not enough host memory for %zu bytes of states, beside the %zu that other "
                       "calls are using",
                       bytes, others);
    }
    executor->capacity = bytes;
    const size_t skipped = -(uintptr_t)executor->memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        (void)madvise(executor->memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE,
                      MADV_HUGEPAGE);
    return QS_OK;
}

static void finish_shared(const qs_cpu_call *call, qs_scalar_angles angles) {
    const qs_program *program = angles.program;
    double *totals = qs_cpu_call_totals(call, 0);
    const size_t n_totals = qs_cpu_totals(program);
    for (size_t thread = 1; thread < call->threads; thread++)
        for (size_t i = 0; i < n_totals; i++)
            totals[i] += qs_cpu_call_totals(call, thread)[i];
    qs_scalar_finish(angles, totals);
    const double *of_rows = totals + QS_AXES * (size_t)program->shared_angles.n_trained;
    for (unsigned w = 0; w < program->n_weights; w++)
        call->chunk->weight_sums[w] +=
            of_rows[w] + qs_scalar_gradient(angles, program->n_inputs + w);
}

static qs_status submit(qs_executor *opaque_executor, const qs_plan *opaque_plan, unsigned slot,
                        qs_slice *chunk, qs_error *err) {
    (void)slot;
    cpu_executor *executor = (cpu_executor *)opaque_executor;
    const qs_cpu_plan *plan = (const qs_cpu_plan *)opaque_plan;
    qs_cpu_call call = {.plan = plan,
                        .chunk = chunk,
                        .threads = chunk->threads,
                        .thread_bytes = plan->thread_bytes};
    (plan->wide ? qs_cpu_wide_staff : qs_cpu_narrow_staff)(&call,
                                                           executor->room - plan->shared_bytes);
    QS_TRY(reserve(executor,
                   plan->shared_bytes + call.threads * call.thread_bytes +
                       call.rows_in_flight * plan->row_bytes,
                   err));
    call.memory = executor->memory;

    const double start = chunk->stopwatch ? qs_seconds() : 0;
    const qs_scalar_angles shared = {chunk->program, &chunk->program->shared_angles,
                                     (double *)call.memory};
    qs_scalar_prepare(shared, chunk);
    (plan->wide ? qs_cpu_wide_run : qs_cpu_narrow_run)(&call);
    if (chunk->weight_sums)
        finish_shared(&call, shared);
    if (chunk->stopwatch)
        *chunk->stopwatch += qs_seconds() - start;
    chunk->not_finite = call.not_finite;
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

static qs_status peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err) {
    enum { TRIES = 8 };
    (void)err;
    burning self = {.body = ((const cpu_executor *)executor)->isa->bodies[precision]};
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
                                   .open = open_executor,
                                   .close = close_executor,
                                   .reset = reset,
                                   .held = held,
                                   .plan = make_plan,
                                   .release = release_plan,
                                   .begin = begin,
                                   .submit = submit,
                                   .peak_rate = peak_rate};
