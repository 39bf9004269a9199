/* The progress bar, which shows only where standard error is a terminal. */
#ifndef QS_CLI_STREAM_PROGRESS_H
#define QS_CLI_STREAM_PROGRESS_H

#include "failure.h"

typedef struct cli_progress {
    bool shown; /* guarded by the lock of stderr */
    double start, last_drawn;
} cli_progress;

cli_progress cli_progress_start(void);

/* `share` is from 0 to 1, or NaN where the size of the data is unknown. */
void cli_progress_update(cli_progress *progress, uint64_t rows, double share);

/* Rubs the bar out for good. Any thread may call it. */
void cli_progress_end(cli_progress *progress);

#endif
