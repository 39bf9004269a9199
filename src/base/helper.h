/* A thread that runs one job at a time for its owner, and sleeps between them. */
#ifndef QS_BASE_HELPER_H
#define QS_BASE_HELPER_H

#include <pthread.h>
#include <stdbool.h>

/* All zero is one that has no thread yet. It must not move once it has. */
typedef struct qs_helper {
    bool has_thread, quit;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*job)(void *argument); /* NULL while it is idle */
    void *argument;
} qs_helper;

/* Gives an idle helper a job. False if no thread can be had for it. */
bool qs_helper_start(qs_helper *helper, void (*job)(void *argument), void *argument);

/* Waits up to `seconds`, which is under 1, for the helper to be idle, and says whether it is. */
bool qs_helper_wait(qs_helper *helper, double seconds);

/* Ends an idle helper's thread, if it has one. */
void qs_helper_stop(qs_helper *helper);

#endif
