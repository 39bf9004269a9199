/* Times contenders in turn, round after round, so that a busy spell on the machine hits all. */
#ifndef QS_BENCH_RACE_H
#define QS_BENCH_RACE_H

#include "bench/measure.h"
#include "bench/step.h"

/* The command line, with the subcommand's defaults filled in. */
typedef struct bench_setting {
    cli_workload workload;
    size_t rows;
    qs_precision precision;
    qs_options options;
    bool json;
} bench_setting;

typedef struct bench_runner {
    const char *devices; /* NULL for the library's default */
    cli_origin origin;
    qs_simulator *simulator; /* made on first use */
    qs_batch batch;
    double seconds; /* of a call: the median within a run, in the best run */
    char used[256]; /* the devices that ended that run */
} bench_runner;

/* Gives each runner the step, makes one call with it, and checks the results against the first's.
 */
cli_status bench_enter(const bench_setting *setting, const cli_step *step, bench_runner *runners,
                       size_t count);

/* Sets `seconds` and `used`. A run is the calls that fit in `run_seconds`, or one: threads fall
 * asleep between runs, and the median leaves out the call that wakes them. */
cli_status bench_race(bench_runner *runners, size_t count, unsigned rounds, double run_seconds);

/* Makes a step of the setting's rows, enters the runners, races them and retires them. */
cli_status bench_contest(const bench_setting *setting, bench_runner *runners, size_t count,
                         unsigned rounds, double run_seconds);

/* Destroys the simulators. */
void bench_retire(bench_runner *runners, size_t count);

void bench_print_title(const bench_setting *setting);
void bench_print_runner(const bench_runner *runner);

#endif
