#include "measure.h"

#include <stdlib.h>
#include <time.h>

/* A median is of the calls that fit in this time, within these bounds. */
static const double seconds_per_median = 0.4;
enum { MIN_CALLS = 3, MAX_CALLS = 1001 };

typedef qs_status timed_call(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                             qs_error *err);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static qs_status time_from_host(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                                qs_error *err) {
    double start = now();
    qs_status status = qs_simulator_run(simulator, batch, err);
    *seconds = now() - start;
    return status;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static qs_status median_rate(timed_call *call, qs_simulator *simulator, const qs_batch *batch,
                             double *rows_per_second, qs_error *err) {
    double seconds[MAX_CALLS];
    size_t count = 0;
    double deadline = now() + seconds_per_median;
    while (count < MIN_CALLS || (count < MAX_CALLS && now() < deadline)) {
        qs_status status = call(simulator, batch, &seconds[count++], err);
        if (status != QS_OK)
            return status;
    }
    qsort(seconds, count, sizeof *seconds, ascending);
    double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    *rows_per_second = (double)batch->outputs.rows / median;
    return QS_OK;
}

cli_status cli_measure_first_call(qs_simulator *simulator, const qs_batch *batch,
                                  cli_speed *speed) {
    qs_error err;
    return cli_check(time_from_host(simulator, batch, &speed->first_call_seconds, &err), &err);
}

cli_status cli_measure_rates(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed) {
    qs_error err;
    qs_status status = median_rate(time_from_host, simulator, batch, &speed->rows_per_second, &err);
    if (status == QS_OK)
        status = median_rate(qs_simulator_time, simulator, batch, &speed->resident_rows_per_second,
                             &err);
    if (status == QS_OK)
        status =
            qs_simulator_ceiling(simulator, batch->precision, &speed->ceiling_fma_per_second, &err);
    return cli_check(status, &err);
}
