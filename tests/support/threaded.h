/* Several threads that call the library at once. Their calls are checked once they have ended,
 * since cmocka's assertions are for the thread that runs the test. */
#ifndef TESTS_THREADED_H
#define TESTS_THREADED_H

#include "support/call.h"

#include <pthread.h>

/* A call that takes longer than this has hung. An emulator is hundreds of times as slow as the
 * processor. */
enum { PATIENCE_SECONDS = 600 };

typedef struct threaded_setup {
    size_t threads;
    qs_options options;
    bool float64;        /* whether half of the threads may use it */
    bool own_simulators; /* a new one for each call, instead of one for all */
} threaded_setup;

/* Each thread makes a dozen calls, with rows, weights and gradients of its own. */
void threaded_check(threaded_setup c);

/* One call on a thread of its own. */
typedef struct background_call {
    qs_simulator *simulator;
    call *call;
    pthread_t thread;
    qs_status status;
    qs_error err;
} background_call;

void background_call_start(background_call *e);
/* Waits for all of them, checks their answers and frees their calls. */
void background_calls_finish(background_call *background_calls, size_t count, const char *where);

/* Holds calls in their progress callbacks until all that are expected have arrived, or
 * PATIENCE_SECONDS have passed. */
typedef struct rendezvous {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t expected, arrived;
    size_t under_way; /* those that came with rows still to do */
    bool abandoned;
} rendezvous;

#define RENDEZVOUS_OF(count)                                                                       \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .expected = (count) }

/* A progress callback, whose context is the rendezvous. */
bool rendezvous_attend(void *context, size_t rows_done, size_t rows);
/* Waits, without attending, until `count` have come. */
void rendezvous_await(rendezvous *m, size_t count);

/* Calls from `threads` threads on one simulator are all under way at one moment, and are right. */
void threaded_check_overlap(const qs_options *options, size_t threads);

#endif
