/* The arrays of the training step that a benchmark times: seeded data, and room for the values and
 * gradients. */
#ifndef QS_CLI_BENCH_STEP_H
#define QS_CLI_BENCH_STEP_H

#include "bench/workload.h"

typedef struct cli_results {
    qs_matrix outputs, input_grads, weight_grads;
} cli_results;

typedef struct cli_step {
    qs_precision precision;
    qs_matrix inputs, weights, cotangents;
    cli_results reference; /* what the first device computed */
    cli_results trial;     /* what a later device computed */
} cli_step;

/* The data is the same on every machine. Release `out` whether or not this succeeds. */
cli_status cli_step_make(const cli_workload *workload, size_t rows, qs_precision precision,
                         cli_step *out);
void cli_step_release(cli_step *step);

/* Returns a batch that writes to `results`, which this first fills with NaN. So a value that a
 * device skips cannot pass for a result, and no timed call pays for page faults. */
qs_batch cli_step_batch(const cli_step *step, const cli_results *results);

/* Returns element `index`, in row-major order, of one of the step's arrays. */
double cli_step_element(const cli_step *step, const qs_matrix *matrix, size_t index);

#endif
