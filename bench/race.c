#include "race.h"

#include "arguments.h"
#include "bench/agreement.h"
#include "bench/report.h"

#include <math.h>
#include <stdio.h>

static const char *name_of(const bench_runner *runner) {
    return runner->devices ? runner->devices : "default";
}

static cli_status prepare(const bench_setting *setting, bench_runner *runner) {
    if (runner->simulator)
        return CLI_OK;
    qs_options options = setting->options;
    options.devices = runner->devices;
    qs_error err;
    return cli_check(
        qs_simulator_create(setting->workload.circuit, &options, &runner->simulator, &err), &err);
}

cli_status bench_enter(const bench_setting *setting, const cli_step *step, bench_runner *runners,
                       size_t count) {
    cli_status status = CLI_OK;
    for (bench_runner *runner = runners; status == CLI_OK && runner < runners + count; runner++) {
        runner->batch = cli_step_batch(step, runner == runners ? &step->reference : &step->trial);
        status = prepare(setting, runner);
        if (status == CLI_OK)
            status = cli_measure_calls(runner->simulator, &runner->batch, runner->origin,
                                       CLI_ONE_CALL, &runner->seconds);
        if (status == CLI_OK && runner != runners)
            status = cli_check_agreement(step, name_of(runners), name_of(runner));
    }
    return status;
}

static cli_status run(bench_runner *runner, double run_seconds) {
    const cli_span span = {.min_calls = 1, .max_calls = SIZE_MAX, .seconds = run_seconds};
    double seconds = 0;
    cli_status status =
        cli_measure_calls(runner->simulator, &runner->batch, runner->origin, span, &seconds);
    if (status != CLI_OK || seconds >= runner->seconds)
        return status;
    runner->seconds = seconds;
    return cli_report_describe(runner->simulator, runner->used, sizeof runner->used);
}

cli_status bench_race(bench_runner *runners, size_t count, unsigned rounds, double run_seconds) {
    for (size_t i = 0; i < count; i++)
        runners[i].seconds = INFINITY;
    cli_status status = CLI_OK;
    for (size_t i = 0; status == CLI_OK && i < rounds * count; i++)
        status = run(&runners[i % count], run_seconds);
    return status;
}

cli_status bench_contest(const bench_setting *setting, bench_runner *runners, size_t count,
                         unsigned rounds, double run_seconds) {
    cli_step step;
    cli_status status = cli_step_make(&setting->workload, setting->rows, setting->precision, &step);
    if (status == CLI_OK)
        status = bench_enter(setting, &step, runners, count);
    if (status == CLI_OK)
        status = bench_race(runners, count, rounds, run_seconds);
    bench_retire(runners, count);
    cli_step_release(&step);
    return status;
}

void bench_retire(bench_runner *runners, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qs_simulator_destroy(runners[i].simulator);
        runners[i].simulator = NULL;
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

void bench_print_runner(const bench_runner *runner) {
    size_t rows = runner->batch.outputs.rows;
    printf("  %-14s %8zu rows %-9s %12.1f us  %9.3e rows/s  on %s\n", name_of(runner), rows,
           runner->origin == CLI_RESIDENT ? "resident" : "from host", 1e6 * runner->seconds,
           (double)rows / runner->seconds, runner->used);
}
