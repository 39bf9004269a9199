/* The progress bar, which shows only where standard error is a terminal. */
#ifndef QS_CLI_STREAM_PROGRESS_H
#define QS_CLI_STREAM_PROGRESS_H

#include "failure.h"

#include <stdatomic.h>

typedef struct cli_progress {
    atomic_bool shown;
    double start, next_drawing;
} cli_progress;

/* Results that go to a pipe may reach the same terminal, as through `head`. The bar then holds back
 * at first, so that a short run shows none. */
void cli_progress_start(cli_progress *progress, bool piped);

/* `share` is from 0 to 1, or NaN where the size of the data is unknown. */
void cli_progress_update(cli_progress *progress, uint64_t rows, double share);

/* Rubs the bar out for good. Any thread may call it. */
void cli_progress_end(cli_progress *progress);

#endif
