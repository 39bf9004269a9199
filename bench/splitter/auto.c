/* Compares "auto", once it has settled on its devices, with the best single device. The batch grows
 * from one row by factors of four. */
#include "claims.h"
#include "inventory.h"

#include <math.h>
#include <stdio.h>

enum { MAX_CONTENDERS = 32, ROUNDS = 3, OPENING_ROWS = 1024 };
static const double turn_seconds = 0.015;

/* A device is dropped once its time is over max_lag times the best, and that ratio is growing. It
 * stays while a call takes under cheap_seconds, because a GPU is always far behind on few rows. */
static const double max_lag = 10, cheap_seconds = 0.02;

/* "auto" may be slower than the best device by this share, or by this time if that is more. */
static const double allowed_share = 0.1, allowed_seconds = 5e-6;

/* The first contender is "auto", and the others are the single devices that are left. */
typedef struct comparison {
    bench_contender contenders[MAX_CONTENDERS];
    double lags[MAX_CONTENDERS]; /* time / best time, for each contender at the last size */
    size_t count;
    unsigned sizes, misses;
} comparison;

static void add_contenders(const bench_setting *setting, const cli_inventory *inventory,
                           comparison *c) {
    c->contenders[c->count++].devices = "auto";
    for (size_t i = 0; i < inventory->n_devices && c->count < MAX_CONTENDERS; i++) {
        const qs_device_info *device = &inventory->devices[i].info;
        if (device->float64 || setting->precision == QS_FLOAT32)
            c->contenders[c->count++].devices = device->name;
    }
}

/* Runs "auto" for long enough that it opens the devices that it would use. */
static cli_status open_devices(const bench_setting *setting, bench_contender *contender) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, OPENING_ROWS, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_prepare(setting, &step, contender, 1);
    if (status == CLI_OK)
        status = cli_measure_warm_up(contender->simulator, &contender->batch);
    cli_step_release(&step);
    return status;
}

static cli_status race_at(const bench_setting *setting, size_t rows, comparison *c) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_prepare(setting, &step, c->contenders, c->count);
    if (status == CLI_OK)
        status = cli_measure_settle(c->contenders[0].simulator, &c->contenders[0].batch);
    if (status == CLI_OK)
        status = bench_race(c->contenders, c->count, ROUNDS, turn_seconds);
    cli_step_release(&step);
    return status;
}

static double best_seconds(const comparison *c) {
    double best = INFINITY;
    for (size_t i = 1; i < c->count; i++)
        best = fmin(best, c->contenders[i].seconds);
    return best;
}

static void report_size(size_t rows, comparison *c) {
    const bench_contender *automatic = &c->contenders[0];
    double best = best_seconds(c);
    bool within = automatic->seconds <= best + fmax(allowed_share * best, allowed_seconds);
    c->sizes++;
    c->misses += !within;
    printf("  %8zu %12.1f %12.1f %6.2f %-6s %s |", rows, 1e6 * automatic->seconds, 1e6 * best,
           automatic->seconds / best, within ? "yes" : "NO", automatic->used);
    for (size_t i = 1; i < c->count; i++)
        printf(" %s %.1f", c->contenders[i].devices, 1e6 * c->contenders[i].seconds);
    printf("\n");
    fflush(stdout);
}

static void drop_slow_devices(comparison *c) {
    double best = best_seconds(c);
    size_t kept = 1;
    for (size_t i = 1; i < c->count; i++) {
        bench_contender contender = c->contenders[i];
        double lag = contender.seconds / best;
        if (lag > max_lag && lag > c->lags[i] && contender.seconds > cheap_seconds) {
            bench_release(&contender, 1);
        } else {
            c->lags[kept] = lag;
            c->contenders[kept++] = contender;
        }
    }
    c->count = kept;
}

static cli_status race_each_size(const bench_setting *setting, comparison *c) {
    bench_print_title(setting);
    printf("  %8s %12s %12s %6s %-6s %s\n", "Rows", "auto, us", "Best, us", "Ratio", "Within",
           "What auto used | each device, us");
    for (size_t rows = 1; rows <= setting->rows; rows *= 4) {
        cli_status status = race_at(setting, rows, c);
        if (status != CLI_OK)
            return status;
        report_size(rows, c);
        drop_slow_devices(c);
    }
    printf("  auto is within %.0f%% or %.0f us of the best device at %u of %u sizes\n",
           100 * allowed_share, 1e6 * allowed_seconds, c->sizes - c->misses, c->sizes);
    return CLI_OK;
}

cli_status bench_auto(const bench_setting *setting) {
    comparison c = {.count = 0};
    for (size_t i = 0; i < MAX_CONTENDERS; i++)
        c.lags[i] = INFINITY;
    cli_inventory inventory;
    cli_status status = cli_inventory_take(&inventory);
    if (status == CLI_OK) {
        add_contenders(setting, &inventory, &c);
        status = open_devices(setting, &c.contenders[0]);
    }
    if (status == CLI_OK)
        status = race_each_size(setting, &c);
    bench_release(c.contenders, c.count);
    cli_inventory_release(&inventory);
    return status;
}
