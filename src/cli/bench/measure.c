#include "bench/measure.h"

#include "bench/report.h"
#include "clock.h"

#include <stdlib.h>

enum { MAX_CALLS = 1001 };

static const double warm_up_seconds = 1;
static const cli_span settling = {.min_calls = 4, .max_calls = 20, .seconds = 1};
static const cli_span timing = {.min_calls = 3, .max_calls = MAX_CALLS, .seconds = 0.4};

static cli_status time_call(qs_simulator *simulator, const qs_batch *batch, cli_origin origin,
                            double *seconds) {
    qs_error err;
    qs_status status = QS_OK;
    if (origin == CLI_RESIDENT) {
        status = qs_simulator_time(simulator, batch, seconds, &err);
    } else {
        double start = cli_now();
        status = qs_simulator_run(simulator, batch, &err);
        *seconds = cli_now() - start;
    }
    return status == QS_OK ? cli_report_check(simulator) : cli_check(status, &err);
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

cli_status cli_measure_calls(qs_simulator *simulator, const qs_batch *batch, cli_origin origin,
                             cli_span span, double *seconds) {
    double times[MAX_CALLS];
    size_t count = 0;
    double deadline = cli_now() + span.seconds;
    do {
        cli_status status = time_call(simulator, batch, origin, &times[count++]);
        if (status != CLI_OK)
            return status;
    } while (count < MAX_CALLS && count < span.max_calls &&
             (count < span.min_calls || cli_now() < deadline));
    qsort(times, count, sizeof *times, ascending);
    *seconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
    return CLI_OK;
}

cli_status cli_measure_warm_up(qs_simulator *simulator, const qs_batch *batch) {
    cli_status status = CLI_OK;
    for (double spent = 0, seconds = 0; status == CLI_OK && spent < warm_up_seconds;) {
        status = time_call(simulator, batch, CLI_FROM_HOST, &seconds);
        spent += seconds;
    }
    return status;
}

cli_status cli_measure_settle(qs_simulator *simulator, const qs_batch *batch) {
    double seconds = 0;
    return cli_measure_calls(simulator, batch, CLI_FROM_HOST, settling, &seconds);
}

static cli_status median_rate(qs_simulator *simulator, const qs_batch *batch, cli_origin origin,
                              double *rows_per_second) {
    double seconds = 0;
    cli_status status = cli_measure_calls(simulator, batch, origin, timing, &seconds);
    if (status == CLI_OK)
        *rows_per_second = (double)batch->outputs.rows / seconds;
    return status;
}

cli_status cli_measure_rates(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed) {
    cli_status status = median_rate(simulator, batch, CLI_FROM_HOST, &speed->rows_per_second);
    if (status == CLI_OK)
        status = median_rate(simulator, batch, CLI_RESIDENT, &speed->resident_rows_per_second);
    if (status != CLI_OK)
        return status;
    qs_error err;
    return cli_check(
        qs_simulator_ceiling(simulator, batch->precision, &speed->peak_fma_per_second, &err), &err);
}
