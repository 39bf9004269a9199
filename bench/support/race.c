#include "race.h"

#include "arguments.h"
#include "bench/agreement.h"
#include "bench/report.h"

#include <math.h>
#include <stdio.h>

static const char *name_of(const bench_contender *contender) {
    return contender->devices ? contender->devices : "default";
}

static cli_status create_simulator(const bench_setting *setting, bench_contender *contender) {
    if (contender->simulator)
        return CLI_OK;
    qs_options options = setting->options;
    options.devices = contender->devices;
    qs_error err;
    return cli_check(
        qs_simulator_create(setting->workload.circuit, &options, &contender->simulator, &err),
        &err);
}

cli_status bench_prepare(const bench_setting *setting, const cli_step *step,
                         bench_contender *contenders, size_t count) {
    cli_status status = CLI_OK;
    for (bench_contender *contender = contenders;
         status == CLI_OK && contender < contenders + count; contender++) {
        contender->batch =
            cli_step_batch(step, contender == contenders ? &step->reference : &step->trial);
        status = create_simulator(setting, contender);
        if (status == CLI_OK)
            status = cli_measure_calls(contender->simulator, &contender->batch, contender->origin,
                                       CLI_ONE_CALL, &contender->seconds);
        if (status == CLI_OK && contender != contenders)
            status = cli_check_agreement(step, name_of(contenders), name_of(contender));
    }
    return status;
}

static cli_status take_turn(bench_contender *contender, double turn_seconds) {
    const cli_span span = {.min_calls = 1, .max_calls = SIZE_MAX, .seconds = turn_seconds};
    double seconds = 0;
    cli_status status = cli_measure_calls(contender->simulator, &contender->batch,
                                          contender->origin, span, &seconds);
    if (status != CLI_OK || seconds >= contender->seconds)
        return status;
    contender->seconds = seconds;
    return cli_report_describe(contender->simulator, contender->used, sizeof contender->used);
}

cli_status bench_race(bench_contender *contenders, size_t count, unsigned rounds,
                      double turn_seconds) {
    for (size_t i = 0; i < count; i++)
        contenders[i].seconds = INFINITY;
    cli_status status = CLI_OK;
    for (size_t i = 0; status == CLI_OK && i < rounds * count; i++)
        status = take_turn(&contenders[i % count], turn_seconds);
    return status;
}

cli_status bench_race_once(const bench_setting *setting, bench_contender *contenders, size_t count,
                           unsigned rounds, double turn_seconds) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, setting->rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_prepare(setting, &step, contenders, count);
    if (status == CLI_OK)
        status = bench_race(contenders, count, rounds, turn_seconds);
    bench_release(contenders, count);
    cli_step_release(&step);
    return status;
}

void bench_release(bench_contender *contenders, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qs_simulator_destroy(contenders[i].simulator);
        contenders[i].simulator = NULL;
    }
}

void bench_print_title(const bench_setting *setting) {
    printf("%s, %s", setting->workload.name, cli_precision_name(setting->precision));
    if (setting->options.max_workers)
        printf(", max_workers %u", setting->options.max_workers);
    if (setting->options.max_memory)
        printf(", max_memory %zu", setting->options.max_memory);
    printf("\n");
}

void bench_print_contender(const bench_contender *contender) {
    size_t rows = contender->batch.outputs.rows;
    printf("  %-14s %8zu rows %-9s %12.1f us  %9.3e rows/s  on %s\n", name_of(contender), rows,
           contender->origin == CLI_RESIDENT ? "resident" : "from host", 1e6 * contender->seconds,
           (double)rows / contender->seconds, contender->used);
}
