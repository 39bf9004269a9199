#include "cuda/stand_in/entry.h"

#include "cuda/stand_in/streams.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

machine_state machine;
_Thread_local thread_state caller;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool inherited;

void lock_machine(void) {
    pthread_mutex_lock(&lock);
}

void unlock_machine(void) {
    pthread_mutex_unlock(&lock);
}

static void enter_child(void) {
    inherited = machine.initialised;
    unlock_machine();
}

__attribute__((constructor)) static void watch_forks(void) {
    if (pthread_atfork(lock_machine, unlock_machine, enter_child) != 0)
        give_up("it cannot watch for forks");
}

void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("The stand-in for the CUDA driver gives up: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void *resize(void *memory, size_t bytes) {
    void *resized = realloc(memory, bytes ? bytes : 1);
    if (!resized)
        give_up("the host lacks %zu bytes", bytes);
    return resized;
}

void record_violation(const char *format, ...) {
    if (caller.capture)
        caller.capture->spoilt = true;
    if (machine.counts.violations++ > 0)
        return;
    char rule[200];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(rule, sizeof rule, format, arguments);
    va_end(arguments);
    (void)snprintf(machine.counts.first_violation, sizeof machine.counts.first_violation,
                   "%.50s: %s", caller.function, rule);
}

CUresult inject(int gpu_number) {
    static const CUresult codes[] = {[FAULT_ONCE] = CUDA_ERROR_UNKNOWN,
                                     [FAULT_NO_MEMORY] = CUDA_ERROR_OUT_OF_MEMORY,
                                     [FAULT_STICKY] = CUDA_ERROR_ILLEGAL_ADDRESS};
    const bool due = machine.fault.countdown > 0 && machine.fault.gpu == gpu_number &&
                     --machine.fault.countdown == 0;
    machine.counts.faults += due;
    if (gpu_number != NO_GPU) {
        machine.counts.gpus[gpu_number].calls++;
        machine.gpus[gpu_number].dead |= due && machine.fault.kind == FAULT_STICKY;
        if (machine.gpus[gpu_number].dead)
            return codes[FAULT_STICKY];
    }
    return due ? codes[machine.fault.kind] : CUDA_SUCCESS;
}

CUresult enter(const char *function, unsigned rules) {
    caller.function = function;
    /* A callback runs under the lock. */
    REQUIRE(!caller.in_callback, CUDA_ERROR_NOT_PERMITTED, "called from a host callback");
    lock_machine();
    machine.counts.calls++;
    REQUIRE(!inherited, CUDA_ERROR_NOT_INITIALIZED, "called after a fork");
    REQUIRE(machine.initialised || rules & ANY_TIME, CUDA_ERROR_NOT_INITIALIZED,
            "called before cuInit");
    REQUIRE(caller.n_pushed > 0 || rules & NO_CONTEXT, CUDA_ERROR_INVALID_CONTEXT,
            "called with no context");
    REQUIRE(rules & (NO_CONTEXT | AFTER_RESET) || !machine.gpus[current_gpu()].was_reset,
            CUDA_ERROR_CONTEXT_IS_DESTROYED, "called under a context that has been reset");
    REQUIRE(!(caller.capture && rules & NO_CAPTURE) ||
                caller.mode == CU_STREAM_CAPTURE_MODE_RELAXED,
            CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "called during a capture");
    if (rules & BLOCKS)
        current_counts()->waits++;
    if (rules & OWN_FAULT)
        return CUDA_SUCCESS;
    caller.fault = inject(rules & NO_CONTEXT ? NO_GPU : current_gpu());
    return rules & ALWAYS_ACTS ? CUDA_SUCCESS : caller.fault;
}

void leave(const CUresult *entered) {
    (void)entered;
    if (caller.in_callback)
        return;
    unlock_machine();
    if (caller.delay > 0) {
        const time_t seconds = (time_t)caller.delay;
        const long nanoseconds = (long)((caller.delay - (double)seconds) * 1e9);
        (void)nanosleep(&(struct timespec){.tv_sec = seconds, .tv_nsec = nanoseconds}, NULL);
        caller.delay = 0;
    }
}
