/* "auto", once warm, against the best single device, from one row up by factors of four. */
#include "claims.h"
#include "inventory.h"

#include <math.h>
#include <stdio.h>

enum { MAX_RUNNERS = 32, ROUNDS = 3, ROUSING_ROWS = 1024 };
static const double run_seconds = 0.015;

/* A device leaves once it is this far behind, and falling back. While its calls are cheap it stays
 * all the same, as a GPU is far behind on a few rows. */
static const double hopeless_lag = 10, cheap_seconds = 0.02;

/* What "auto" may lose to the best device: a share of its time, or a fixed time. */
static const double allowed_share = 0.1, allowed_seconds = 5e-6;

/* The first runner is "auto", and the others are the single devices that are left. */
typedef struct field {
    bench_runner runners[MAX_RUNNERS];
    double lags[MAX_RUNNERS]; /* each one's time over the best device's, at the last size */
    size_t count;
    unsigned sizes, misses;
} field;

static void line_up(const bench_setting *setting, const cli_inventory *inventory, field *f) {
    f->runners[f->count++].devices = "auto";
    for (size_t i = 0; i < inventory->n_devices && f->count < MAX_RUNNERS; i++) {
        const qs_device_info *device = &inventory->devices[i].info;
        if (device->float64 || setting->precision == QS_FLOAT32)
            f->runners[f->count++].devices = device->name;
    }
}

static cli_status rouse(const bench_setting *setting, bench_runner *runner) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, ROUSING_ROWS, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_enter(setting, &step, runner, 1);
    if (status == CLI_OK)
        status = cli_measure_rouse(runner->simulator, &runner->batch);
    cli_step_release(&step);
    return status;
}

static cli_status race_at(const bench_setting *setting, size_t rows, field *f) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_enter(setting, &step, f->runners, f->count);
    if (status == CLI_OK)
        status = cli_measure_settle(f->runners[0].simulator, &f->runners[0].batch);
    if (status == CLI_OK)
        status = bench_race(f->runners, f->count, ROUNDS, run_seconds);
    cli_step_release(&step);
    return status;
}

static double best_seconds(const field *f) {
    double best = INFINITY;
    for (size_t i = 1; i < f->count; i++)
        best = fmin(best, f->runners[i].seconds);
    return best;
}

static void judge(size_t rows, field *f) {
    const bench_runner *automatic = &f->runners[0];
    double best = best_seconds(f);
    bool within = automatic->seconds <= best + fmax(allowed_share * best, allowed_seconds);
    f->sizes++;
    f->misses += !within;
    printf("  %8zu %12.1f %12.1f %6.2f %-6s %s |", rows, 1e6 * automatic->seconds, 1e6 * best,
           automatic->seconds / best, within ? "yes" : "NO", automatic->used);
    for (size_t i = 1; i < f->count; i++)
        printf(" %s %.1f", f->runners[i].devices, 1e6 * f->runners[i].seconds);
    printf("\n");
    fflush(stdout);
}

static void drop_the_hopeless(field *f) {
    double best = best_seconds(f);
    size_t kept = 1;
    for (size_t i = 1; i < f->count; i++) {
        bench_runner runner = f->runners[i];
        double lag = runner.seconds / best;
        if (lag > hopeless_lag && lag > f->lags[i] && runner.seconds > cheap_seconds) {
            bench_retire(&runner, 1);
        } else {
            f->lags[kept] = lag;
            f->runners[kept++] = runner;
        }
    }
    f->count = kept;
}

static cli_status sweep(const bench_setting *setting, field *f) {
    bench_print_title(setting);
    printf("  %8s %12s %12s %6s %-6s %s\n", "Rows", "auto, us", "Best, us", "Ratio", "Within",
           "What auto used | each device, us");
    for (size_t rows = 1; rows <= setting->rows; rows *= 4) {
        cli_status status = race_at(setting, rows, f);
        if (status != CLI_OK)
            return status;
        judge(rows, f);
        drop_the_hopeless(f);
    }
    printf("  auto is within %.0f%% or %.0f us of the best device at %u of %u sizes\n",
           100 * allowed_share, 1e6 * allowed_seconds, f->sizes - f->misses, f->sizes);
    return CLI_OK;
}

cli_status bench_auto(const bench_setting *setting) {
    field f = {.count = 0};
    for (size_t i = 0; i < MAX_RUNNERS; i++)
        f.lags[i] = INFINITY;
    cli_inventory inventory;
    cli_status status = cli_inventory_take(&inventory);
    if (status == CLI_OK) {
        line_up(setting, &inventory, &f);
        status = rouse(setting, &f.runners[0]);
    }
    if (status == CLI_OK)
        status = sweep(setting, &f);
    bench_retire(f.runners, f.count);
    cli_inventory_release(&inventory);
    return status;
}
