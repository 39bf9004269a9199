/* The progress bar, which shows only where standard error is a terminal. */
#ifndef QS_CLI_STREAM_PROGRESS_H
#define QS_CLI_STREAM_PROGRESS_H

#include "failure.h"

#include <stdatomic.h>

typedef struct cli_progress {
    atomic_bool shown;
    double start, next_drawing;
} cli_progress;

/* Results that go to a pipe may reach the same terminal, as they do through `head`. So if `piped`
 * is true, the bar appears only after a second, and a short run shows none. */
void cli_progress_start(cli_progress *progress, bool piped);

/* `fraction` is from 0 to 1, or NaN if the size of the data is unknown. */
void cli_progress_update(cli_progress *progress, uint64_t rows, double fraction);

/* Erases the bar, and stops any further drawing. Any thread may call this. */
void cli_progress_end(cli_progress *progress);

#endif
