/* Times a batch on one simulator. A call in which a device gives up is a failure here. */
#ifndef QS_CLI_BENCH_MEASURE_H
#define QS_CLI_BENCH_MEASURE_H

#include "failure.h"

typedef struct cli_speed {
    double first_call_seconds;
    double rows_per_second;          /* from host memory to host memory */
    double resident_rows_per_second; /* with the data already on the device */
    double ceiling_fma_per_second;
} cli_speed;

/* Where the data is when the clock starts. */
typedef enum cli_origin { CLI_FROM_HOST, CLI_RESIDENT } cli_origin;

/* How many calls to make: those that fit in `seconds`, within these bounds. */
typedef struct cli_span {
    size_t min_calls, max_calls;
    double seconds;
} cli_span;

#define CLI_ONE_CALL ((cli_span){.min_calls = 1, .max_calls = 1})

/* Gives the median time of the calls, of which there are from 1 to 1001. */
cli_status cli_measure_calls(qs_simulator *simulator, const qs_batch *batch, cli_origin origin,
                             cli_span span, double *seconds);

/* Runs the batch for long enough that "auto" opens the GPUs, if they are worth it. */
cli_status cli_measure_rouse(qs_simulator *simulator, const qs_batch *batch);

/* Runs the batch often enough for a simulator to try its choices of devices at this size. */
cli_status cli_measure_settle(qs_simulator *simulator, const qs_batch *batch);

/* Sets the fields after the first, in about a second unless one call takes a good part of that. */
cli_status cli_measure_rates(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed);

#endif
