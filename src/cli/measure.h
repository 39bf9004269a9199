/* Times a batch on one simulator. */
#ifndef QS_CLI_MEASURE_H
#define QS_CLI_MEASURE_H

#include "failure.h"

typedef struct cli_speed {
    double first_call_seconds;
    double rows_per_second;          /* from host memory to host memory */
    double resident_rows_per_second; /* with the data already on the device */
    double ceiling_fma_per_second;
} cli_speed;

/* Runs the batch once on a simulator that has not run yet, and sets first_call_seconds. */
cli_status cli_measure_first_call(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed);

/* Sets the other fields, in about a second unless one call takes a good part of that. */
cli_status cli_measure_rates(qs_simulator *simulator, const qs_batch *batch, cli_speed *speed);

#endif
