#ifndef QS_BASE_CLOCK_H
#define QS_BASE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment. */
static inline double qs_seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
