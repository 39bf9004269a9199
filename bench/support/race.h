/* A race times several contenders in turn, round after round, so that a busy spell on the machine
 * slows them all alike. Each contender is a simulator on its own choice of devices. */
#ifndef QS_BENCH_RACE_H
#define QS_BENCH_RACE_H

#include "bench/measure.h"
#include "bench/step.h"

/* What to measure: the options from the command line, with defaults filled in. */
typedef struct bench_setting {
    cli_workload workload;
    size_t rows;
    qs_precision precision;
    qs_options options;
    bool json;
} bench_setting;

typedef struct bench_contender {
    const char *devices; /* NULL for the library's default */
    cli_origin origin;
    qs_simulator *simulator; /* made on first use */
    qs_batch batch;
    double seconds; /* the median time of a call, in the contender's best turn */
    char used[256]; /* the devices that ran the last call of that turn */
} bench_contender;

/* Gives each contender a simulator, if it has none, and a batch on the arrays of `step`. Makes one
 * call with each, and checks that the results agree with the first contender's. */
cli_status bench_prepare(const bench_setting *setting, const cli_step *step,
                         bench_contender *contenders, size_t count);

/* Gives each contender `rounds` turns, and sets its `seconds` and `used`. A turn is as many calls
 * as fit in `turn_seconds`, and at least one. Threads fall asleep between turns, and taking the
 * median leaves out the call that wakes them. */
cli_status bench_race(bench_contender *contenders, size_t count, unsigned rounds,
                      double turn_seconds);

/* Makes a step of the setting's rows, and then prepares, races and releases the contenders. */
cli_status bench_race_once(const bench_setting *setting, bench_contender *contenders, size_t count,
                           unsigned rounds, double turn_seconds);

/* Destroys the contenders' simulators. */
void bench_release(bench_contender *contenders, size_t count);

void bench_print_title(const bench_setting *setting);
void bench_print_contender(const bench_contender *contender);

#endif
