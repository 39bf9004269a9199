/* The shared team counts as busy by the CPU time of one of its threads. That says nothing while
 * qshard itself uses the team, so qshard leaves it again after a while, and looks anew. */
#include "base/openmp_choice.h"

#include "base/clock.h"

#include <limits.h>

static const double SECONDS_BETWEEN_LOOKS = 0.02, SECONDS_ON_SHARED_TEAM = 3;

/* The team is busy if its thread takes BUSY_SECONDS of CPU time within a window. That is more than
 * the spinning that follows a single region, which lasts at most 20 ms. */
static const double BUSY_SECONDS = 0.03, WINDOW_SECONDS = 0.25;

typedef struct watch {
    const qs_openmp *shared; /* NULL until the program has loaded it */
    clockid_t clock;         /* of the CPU time of thread 1 of the shared team */
    double window_end;
    double window_cpu_time; /* what the clock read when the window began */
    double next_look;
    bool uses_shared; /* until the next look */
} watch;

static void look(watch *self, double now) {
    struct timespec reading;
    if (clock_gettime(self->clock, &reading) != 0) {
        /* The thread is not known yet, or has ended. One region on the shared team will find it. */
        self->uses_shared = true;
        self->window_end = 0;
        return;
    }
    const double cpu_time = (double)reading.tv_sec + 1e-9 * (double)reading.tv_nsec;
    self->uses_shared = self->window_end && cpu_time - self->window_cpu_time > BUSY_SECONDS;
    self->next_look = now + (self->uses_shared ? SECONDS_ON_SHARED_TEAM : SECONDS_BETWEEN_LOOKS);
    if (self->uses_shared) {
        self->window_end = 0;
    } else if (now > self->window_end) {
        self->window_end = now + WINDOW_SECONDS;
        self->window_cpu_time = cpu_time;
    }
}

qs_openmp_choice qs_openmp_choose(void) {
    static _Thread_local watch self = {.clock = INT_MAX}; /* no clock has that number */
    const qs_openmp_choice by_default = {qs_openmp_default(), NULL};
    const double now = qs_seconds();
    if (!self.shared && now >= self.next_look) {
        self.shared = qs_openmp_shared();
        self.next_look = self.shared ? now : now + WINDOW_SECONDS;
    }
    if (!self.shared || self.shared == by_default.openmp)
        return by_default;
    /* Within the program's own parallel region, its runtime decides whether regions may nest. */
    if (self.shared->omp_in_parallel())
        return (qs_openmp_choice){self.shared, NULL};
    if (now >= self.next_look)
        look(&self, now);
    return self.uses_shared ? (qs_openmp_choice){self.shared, &self.clock} : by_default;
}
