/* What every function of the stand-in starts with: one lock, the rules on contexts and captures,
 * and the faults that a test has asked for. */
#ifndef STAND_IN_ENTRY_H
#define STAND_IN_ENTRY_H

#include "cuda/stand_in/controls.h"

#include <stdint.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

typedef struct gpu {
    bool retained, dead;
    bool was_reset; /* and has not been retained since */
    gpu_traits traits;
    size_t memory_limit; /* 0 for none */
    double seconds_per_row;
    double clock; /* the seconds that its work has taken, by a model */
} gpu;

/* Read and written under the lock. */
typedef struct machine_state {
    bool initialised, skips_kernels;
    gpu gpus[N_GPUS];
    stand_in_counts counts;
    unsigned epoch; /* goes up as the counts start again */
    struct {
        int gpu;
        size_t countdown;
        fault_kind kind;
    } fault;
} machine_state;

enum { MAX_PUSHED = 16 };

typedef struct thread_state {
    int pushed[MAX_PUSHED];
    unsigned n_pushed;
    struct graph *capture; /* that this thread began */
    CUstreamCaptureMode mode;
    bool in_callback;
    const char *function; /* that it is in */
    CUresult fault;       /* what a function that ALWAYS_ACTS is to return */
    double delay;         /* seconds to sleep once the lock is free */
} thread_state;

extern machine_state machine;
extern _Thread_local thread_state caller;

enum {
    ANY_TIME = 1,    /* needs no cuInit */
    NO_CONTEXT = 2,  /* needs none, and so concerns no GPU */
    OWN_FAULT = 4,   /* calls `inject` itself */
    ALWAYS_ACTS = 8, /* does its job in spite of a fault, and then returns caller.fault */
    NO_CAPTURE = 16, /* is illegal while the thread captures, unless its mode is relaxed */
    BLOCKS = 32,     /* counts as a wait */
    AFTER_RESET = 64 /* works under a context that has been reset */
};

CUresult enter(const char *function, unsigned rules);
void leave(const CUresult *entered);

/* Holds the lock until the function returns. */
#define ENTER(rules)                                                                               \
    const CUresult entered __attribute__((cleanup(leave))) = enter(__func__, rules);               \
    if (entered != CUDA_SUCCESS)                                                                   \
    return entered

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const CUresult tried = (call);                                                             \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

/* Unless the condition holds, records a violation and returns `code`. */
#define REQUIRE(condition, code, ...)                                                              \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            record_violation(__VA_ARGS__);                                                         \
            return code;                                                                           \
        }                                                                                          \
    } while (0)

/* It also spoils the capture that the thread has begun. */
void record_violation(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Counts a call, and returns the error that a test has asked this call to fail with, if any. */
CUresult inject(int gpu_number);

void lock_machine(void);
void unlock_machine(void);

/* Ends the process, for a failure after which the stand-in itself cannot go on. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As realloc, but never NULL. */
void *resize(void *memory, size_t bytes);

static inline int current_gpu(void) {
    return caller.pushed[caller.n_pushed - 1];
}

static inline gpu_counts *current_counts(void) {
    return &machine.counts.gpus[current_gpu()];
}

#endif
