/* Reads the system's clocks. */
#ifndef QS_BASE_CLOCK_H
#define QS_BASE_CLOCK_H

#include <time.h>

/* Seconds since some fixed moment. */
static inline double qs_seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The moment `seconds` from now, which is under 1, as pthread_cond_timedwait takes it. */
static inline struct timespec qs_deadline(double seconds) {
    enum { NANOSECONDS = 1000000000 };
    struct timespec until;
    (void)clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(seconds * NANOSECONDS);
    until.tv_sec += until.tv_nsec / NANOSECONDS;
    until.tv_nsec %= NANOSECONDS;
    return until;
}

#endif
