/* Describes the CPU as a device, opens executors on it, and gathers the functions of the device
 * interface. */
#include "cpu/backend.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/call.h"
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

static qs_estimate estimate(const qs_device *device, const qs_slice *whole) {
    (void)device;
    const size_t width = qs_cpu_best_isa()->bodies[whole->precision]->lanes * whole->threads;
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

const qs_backend qs_cpu_backend = {.discover = discover,
                                   .estimate = estimate,
                                   .open = open_executor,
                                   .close = close_executor,
                                   .reset = qs_cpu_free_rows,
                                   .held = qs_cpu_held_bytes,
                                   .plan = qs_cpu_make_pair,
                                   .release = qs_cpu_release_pair,
                                   .begin = qs_cpu_begin,
                                   .submit = qs_cpu_submit,
                                   .peak_rate = qs_cpu_peak_rate};
