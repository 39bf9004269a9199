/* Times a batch on one simulator. A call in which any device gives up counts as a failure. */
#ifndef QS_CLI_BENCH_MEASURE_H
#define QS_CLI_BENCH_MEASURE_H

#include "failure.h"

typedef struct cli_speed {
    double first_call_seconds;
    double rows_per_second;          /* from host memory to host memory */
    double resident_rows_per_second; /* with the data already on the device */
    double peak_fma_per_second;
} cli_speed;

/* Where the data is when the clock starts. */
typedef enum cli_origin { CLI_FROM_HOST, CLI_RESIDENT } cli_origin;

/* How many calls to make: as many as fit in `seconds`, but from `min_calls` to `max_calls`. */
typedef struct cli_span {
    size_t min_calls, max_calls;
    double seconds;
} cli_span;

#define CLI_ONE_CALL ((cli_span){.min_calls = 1, .max_calls = 1})

/* Sets `*seconds` to the median time of the calls. It makes at least 1 call and at most 1001. */
cli_status cli_measure_calls(qs_simulator *simulator, const qs_batch *batch, cli_origin origin,
                             cli_span span, double *seconds);

/* Runs the batch for long enough that "auto" opens the GPUs, if it expects them to help. */
cli_status cli_measure_warm_up(qs_simulator *simulator, const qs_batch *batch);

/* Runs the batch often enough for the simulator to try each of its worker sets at this size. */
cli_status cli_measure_settle(qs_simulator *simulator, const qs_batch *batch);

/* Sets every field of `speed` but first_call_seconds. This takes about a second, or longer if the
 * calls are slow. */
cli_status cli_measure_rates(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed);

#endif
