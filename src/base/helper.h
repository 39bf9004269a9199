/* A thread that runs one job at a time for its owner, and sleeps between them. */
#ifndef QS_BASE_HELPER_H
#define QS_BASE_HELPER_H

#include <pthread.h>
#include <stdbool.h>

/* A zeroed struct is a helper that has no thread yet. Once it has one, the struct must not move. */
typedef struct qs_helper {
    bool has_thread, quit;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*job)(void *argument); /* NULL while it is idle */
    void *argument;
} qs_helper;

/* Gives an idle helper a job. Returns false if the helper has no thread and none can be started. */
bool qs_helper_start(qs_helper *helper, void (*job)(void *argument), void *argument);

/* Waits up to `seconds`, which is under 1, for the helper to be idle, and says whether it is. */
bool qs_helper_wait(qs_helper *helper, double seconds);

/* Ends an idle helper's thread, if it has one. */
void qs_helper_stop(qs_helper *helper);

#endif
