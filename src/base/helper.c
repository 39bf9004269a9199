#include "base/helper.h"

#include "base/clock.h"

#include <signal.h>

static void *serve(void *argument) {
    qs_helper *helper = argument;
    (void)pthread_mutex_lock(&helper->lock);
    while (!helper->quit) {
        if (!helper->job) {
            (void)pthread_cond_wait(&helper->changed, &helper->lock);
            continue;
        }
        (void)pthread_mutex_unlock(&helper->lock);
        helper->job(helper->argument);
        (void)pthread_mutex_lock(&helper->lock);
        helper->job = NULL;
        (void)pthread_cond_broadcast(&helper->changed);
    }
    (void)pthread_mutex_unlock(&helper->lock);
    return NULL;
}

static bool create_thread(qs_helper *helper) {
    helper->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    helper->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    /* The thread inherits this mask, which leaves the program's signals to its own threads. */
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    (void)sigdelset(&blocked, SIGSEGV);
    (void)sigdelset(&blocked, SIGFPE);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    helper->has_thread = pthread_create(&helper->thread, NULL, serve, helper) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return helper->has_thread;
}

bool qs_helper_start(qs_helper *helper, void (*job)(void *argument), void *argument) {
    if (!helper->has_thread && !create_thread(helper))
        return false;
    (void)pthread_mutex_lock(&helper->lock);
    helper->job = job;
    helper->argument = argument;
    (void)pthread_mutex_unlock(&helper->lock);
    (void)pthread_cond_broadcast(&helper->changed);
    return true;
}

bool qs_helper_wait(qs_helper *helper, double seconds) {
    const struct timespec until = qs_deadline(seconds);
    (void)pthread_mutex_lock(&helper->lock);
    while (helper->job && pthread_cond_timedwait(&helper->changed, &helper->lock, &until) == 0)
        continue;
    const bool idle = !helper->job;
    (void)pthread_mutex_unlock(&helper->lock);
    return idle;
}

void qs_helper_stop(qs_helper *helper) {
    if (!helper->has_thread)
        return;
    (void)pthread_mutex_lock(&helper->lock);
    helper->quit = true;
    (void)pthread_mutex_unlock(&helper->lock);
    (void)pthread_cond_broadcast(&helper->changed);
    (void)pthread_join(helper->thread, NULL);
}
