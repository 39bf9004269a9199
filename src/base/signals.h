/* Keeps a GPU driver from changing how the program takes signals.
 *
 * Some drivers install process-wide handlers as they start. PoCL does so through LLVM, whose
 * handler swallows the SIGUSR1 with which a job scheduler warns of a job's end. So the calls that
 * list devices, make a context or compile kernels stand between qs_signals_save and
 * qs_signals_restore, on one thread. Several threads may be between the two at once. */
#ifndef QS_BASE_SIGNALS_H
#define QS_BASE_SIGNALS_H

#include <signal.h>

typedef struct qs_signals {
    struct sigaction actions[NSIG];
    sigset_t mask;
    stack_t alternate_stack;
} qs_signals;

/* Records the process's handlers, and the calling thread's mask and alternate stack. */
void qs_signals_save(qs_signals *saved);

/* Blocks the signals that the program handles until qs_signals_restore, so that one which comes to
 * this thread in the meantime waits for the program's handler. It is for short calls only. */
void qs_signals_defer(const qs_signals *saved);

/* Undoes what a driver has changed. A handler that another of the program's threads has installed
 * in the meantime stays. */
void qs_signals_restore(const qs_signals *saved);

#endif
