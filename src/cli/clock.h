/* The clock for timings and for the progress bar. */
#ifndef QS_CLI_CLOCK_H
#define QS_CLI_CLOCK_H

#include <time.h>

/* Returns the seconds since a fixed moment in the past. */
static inline double cli_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#endif
