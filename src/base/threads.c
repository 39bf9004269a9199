#include "base/threads.h"

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/integers.h"
#include "base/openmp_choice.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024 };

/* More threads than the CPU quota pays for would all be stopped for a part of each period. */
static size_t cores_in_quota;

static void read_quota(void) {
    cores_in_quota = (size_t)fmin(ceil(qs_cgroup_cpu_quota()), MAX_THREADS);
}

size_t qs_cores(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_quota);
    const qs_openmp *openmp = qs_openmp_default();
    return openmp ? qs_min((size_t)openmp->omp_get_num_procs(), cores_in_quota) : 1;
}

/* This reads the variable and does not ask OpenMP, whose default torch.set_num_threads and similar
 * calls change. */
static size_t default_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    const long first = setting ? strtol(setting, NULL, 10) : 0;
    return first > 0 ? (size_t)first : MAX_THREADS;
}

size_t qs_max_threads(unsigned max_workers) {
    return qs_min(max_workers ? max_workers : default_threads(), qs_cores());
}

typedef struct part_call {
    qs_part_function *function;
    void *context;
    size_t part;
    pthread_t thread;
} part_call;

static void *run_part(void *argument) {
    const part_call *call = argument;
    call->function(call->context, call->part);
    return NULL;
}

/* Runs the parts without OpenMP, and returns how many threads were alive at once to do it. */
static size_t run_on_new_threads(size_t parts, qs_part_function *function, void *context) {
    part_call calls[MAX_THREADS];
    size_t started = 0;
    for (; started < parts - 1; started++) {
        calls[started] = (part_call){.function = function, .context = context, .part = started};
        if (pthread_create(&calls[started].thread, NULL, run_part, &calls[started]) != 0)
            break;
    }
    for (size_t part = started; part < parts; part++)
        function(context, part);
    for (size_t i = 0; i < started; i++)
        (void)pthread_join(calls[i].thread, NULL);
    return started + 1;
}

static void do_nothing(void *context, size_t part) {
    (void)context;
    (void)part;
}

typedef struct region {
    qs_openmp_choice choice;
    size_t parts;
    qs_part_function *function;
    void *context;
} region;

static void run_own_parts(void *data) {
    const region *self = data;
    const size_t thread = (size_t)self->choice.openmp->omp_get_thread_num();
    const size_t threads = (size_t)self->choice.openmp->omp_get_num_threads();
    if (thread == 1 && self->choice.clock)
        (void)pthread_getcpuclockid(pthread_self(), self->choice.clock);
    for (size_t part = thread; part < self->parts; part += threads)
        self->function(self->context, part);
}

/* OpenMP ends the process if it cannot start a thread, so a team grows only by threads that have
 * just been seen to start. Each calling thread has a team of its own in each copy of the runtime,
 * and libgomp ends the threads that a smaller region leaves over. */
static size_t available_threads(const qs_openmp *openmp, size_t wanted) {
    static _Thread_local size_t teams[2] = {1, 1};
    size_t *team = &teams[openmp == qs_openmp_default()];
    if (wanted > *team)
        *team += run_on_new_threads(wanted - *team + 1, do_nothing, NULL) - 1;
    return *team = qs_min(wanted, *team);
}

void qs_in_parallel(size_t parts, qs_part_function *function, void *context) {
    if (parts <= 1) {
        if (parts)
            function(context, 0);
        return;
    }
    /* In a forked child, OpenMP would wait for ever on the threads of its parent's team. */
    const qs_openmp_choice choice = qs_is_forked() ? (qs_openmp_choice){0} : qs_openmp_choose();
    const qs_openmp *openmp = choice.openmp;
    if (!openmp) {
        (void)run_on_new_threads(parts, function, context);
        return;
    }
    region self = {choice, parts, function, context};
    openmp->GOMP_parallel(run_own_parts, &self, (unsigned)available_threads(openmp, parts), 0);
}

typedef struct ranges {
    size_t parts, count;
    qs_range_function *function;
    void *context;
} ranges;

static void run_range(void *context, size_t part) {
    const ranges *self = context;
    self->function(self->context, part, qs_part_start(self->count, self->parts, part),
                   qs_part_start(self->count, self->parts, part + 1));
}

/* When this thread's last job of several ranges ended. */
static _Thread_local double last_end;

void qs_in_ranges(size_t parts, size_t count, qs_range_function *function, void *context) {
    ranges self = {parts, count, function, context};
    qs_in_parallel(parts, run_range, &self);
    if (parts > 1)
        last_end = qs_seconds();
}

void qs_in_brief_ranges(size_t parts, size_t count, qs_range_function *function, void *context) {
    if (parts <= 1 || qs_seconds() - last_end < QS_OPENMP_SPIN_SECONDS) {
        qs_in_ranges(parts, count, function, context);
        return;
    }
    ranges self = {parts, count, function, context};
    for (size_t part = 0; part < parts; part++)
        run_range(&self, part);
    last_end = qs_seconds(); /* so that a loop of brief jobs wakes the threads, once */
}
