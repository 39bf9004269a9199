/* Describes the CPU as a device, opens executors on it, and gathers the functions of the device
 * interface. */
#include "cpu/backend.h"

#include "base/memory.h"
#include "base/threads.h"
#include "compile/mixed/linearity.h"
#include "cpu/call.h"
#include "cpu/mixed/call.h"
#include "cpu/peak_rate.h"
#include "cpu/plan_pair.h"
#include "cpu/row_memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* An estimate of one core's peak rate, in vector multiply-adds. */
static const double PEAK_WORK_PER_SECOND = 7e9;

static qs_status discover(qs_device *devices, unsigned *count, qs_error *err) {
    (void)err;
    qs_device_info *info = &devices->info;
    const qs_cpu_isa *isa = NULL;
    (void)qs_cpu_choose_isa(&isa, NULL); /* the first call reports a bad QSHARD_CPU_ISA */
    devices->units = (unsigned)qs_cores();
    (void)snprintf(info->description, sizeof info->description, "OpenMP, %u core%s, %s",
                   devices->units, devices->units == 1 ? "" : "s", isa->name);
    info->memory = qs_memory_total();
    info->float64 = true;
    devices->is_host = true;
    *count = 1;
    return QS_OK;
}

/* Even one row of a mixed program fills the lanes of a thread, or nearly. By linearity, a row that
 * starts from rotations about one axis has only 3 of the 4 coefficients of each wire. */
static qs_estimate estimate_mixed(const qs_slice *whole, size_t width) {
    const qs_program *program = whole->program;
    double work = qs_slice_work(whole);
    if (program->mode.linear != QS_LINEAR_NEVER && qs_mixed_can_be_linear(program->mixed))
        work = fmin(work, qs_mixed_linear_work(program, pow(0.75, program->mixed->n_wires)));
    return (qs_estimate){
        .latency = 3e-7, .per_row = work / PEAK_WORK_PER_SECOND / (double)width, .grain = 1};
}

static qs_estimate estimate(const qs_device *device, const qs_slice *whole) {
    (void)device;
    const size_t width = qs_cpu_best_isa()->bodies[whole->precision]->lanes * whole->threads;
    if (whole->program->mixed)
        return estimate_mixed(whole, width);
    /* Few rows of a narrow circuit may take its wide plan, where one row fills a thread. */
    const unsigned bits = whole->program->n_bits;
    const size_t narrow_grain =
        bits >= QS_MIN_TILE_BITS && whole->rows < width ? whole->threads : width;
    const qs_linear_form *form = whole->program->linear;
    const double by_matrix =
        form ? qs_linear_cost_of(form, (qs_linear_rates){.product = 1}).for_row : INFINITY;
    const double work = fmin(qs_slice_work(whole), by_matrix);
    return (qs_estimate){.latency = 3e-7,
                         .per_row = work / PEAK_WORK_PER_SECOND / (double)width,
                         .grain = bits > QS_NARROW_BITS ? 1 : narrow_grain};
}

static qs_status open_executor(const qs_device *device, qs_cap *cap, qs_executor **out,
                               qs_error *err) {
    const qs_cpu_isa *isa = NULL;
    QS_TRY(qs_cpu_choose_isa(&isa, err));
    qs_cpu_executor *executor = malloc(sizeof *executor);
    if (!executor)
        return qs_fail_memory(err, "the device");
    *executor = (qs_cpu_executor){.device = device, .isa = isa, .cap = cap};
    *out = (qs_executor *)executor;
    return QS_OK;
}

static void close_executor(qs_executor *executor) {
    free(executor);
}

/* A mixed program has plans of its own kind, so each of these four passes its work on. */
static qs_status make_plan(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    if (program->mixed)
        return qs_mixed_plans_create((qs_cpu_executor *)executor, program, precision, out, err);
    return qs_cpu_make_pair(executor, program, precision, out, err);
}

static void release_plan(qs_executor *executor, qs_plan *plan) {
    if ((*(const qs_program **)plan)->mixed)
        qs_mixed_plans_release((qs_cpu_executor *)executor, plan);
    else
        qs_cpu_release_pair(executor, plan);
}

static qs_status begin(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    if (whole->program->mixed)
        return qs_mixed_begin((qs_cpu_executor *)executor, (qs_mixed_plans *)plan, whole, out, err);
    return qs_cpu_begin(executor, plan, whole, out, err);
}

static qs_status submit(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                        qs_error *err) {
    if (chunk->program->mixed)
        return qs_mixed_submit((qs_cpu_executor *)executor, (const qs_mixed_plans *)plan, chunk,
                               err);
    return qs_cpu_submit(executor, plan, slot, chunk, err);
}

const qs_backend qs_cpu_backend = {.discover = discover,
                                   .estimate = estimate,
                                   .open = open_executor,
                                   .close = close_executor,
                                   .reset = qs_cpu_free_rows,
                                   .held = qs_cpu_held_bytes,
                                   .plan = make_plan,
                                   .release = release_plan,
                                   .begin = begin,
                                   .submit = submit,
                                   .peak_rate = qs_cpu_peak_rate};
