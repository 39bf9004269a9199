/* A stand-in for the CUDA driver, with four GPUs that run the real kernels on PoCL. This header has
 * the controls and counters that it offers to tests, in addition to the driver's own functions.
 *
 * The stand-in is stricter than the driver: a call that breaks a rule fails, and is recorded as a
 * violation. Queued work runs only when something waits for it, and where the order is not fixed,
 * the newest work runs first. The host cannot read a GPU's addresses, and new memory holds NaN.
 *
 * An allocation of one byte, such as the library's sentinel for resets, is not counted. Like a
 * module, it may last as long as its context. */
#ifndef STAND_IN_CONTROLS_H
#define STAND_IN_CONTROLS_H

#include <stdbool.h>
#include <stddef.h>

/* GPUs 0 and 1 can have access to each other's memory, and so can 2 and 3. */
enum { N_GPUS = 4, NO_GPU = -1 };

/* What one GPU has done since the last `recount`. */
typedef struct gpu_counts {
    size_t calls;
    size_t kernel_launches, graph_launches; /* a graph's kernels count only as they are captured */
    size_t host_copies;                     /* to or from the host, those of graphs included */
    size_t waits;                           /* calls in which the real driver may block */
    size_t allocations, refused_allocations;
    size_t busy_streams; /* that were given a copy, a kernel or a graph */
    size_t rows;         /* that sweeps have run */
    size_t bytes, peak_bytes;
} gpu_counts;

typedef struct stand_in_counts {
    gpu_counts gpus[N_GPUS];
    unsigned peers[N_GPUS]; /* a bit for each GPU whose memory the GPU has been given access to */
    size_t calls, faults;   /* since the last `recount` */

    size_t objects; /* allocations, streams, events and graphs that are alive */
    size_t pinned_bytes;
    size_t pushed; /* contexts, on all threads */
    size_t queued; /* copies and kernels that have yet to run, on GPUs that work */

    size_t violations; /* since the last `reset` */
    char first_violation[256];
} stand_in_counts;

/* A call that frees, waits, pops or ends a capture still does so when it fails. */
typedef enum fault_kind {
    FAULT_ONCE,      /* CUDA_ERROR_UNKNOWN */
    FAULT_NO_MEMORY, /* CUDA_ERROR_OUT_OF_MEMORY, once */
    FAULT_STICKY     /* CUDA_ERROR_ILLEGAL_ADDRESS from then on; the GPU's queued work is lost */
} fault_kind;

/* A zeroed struct describes a GPU of the newest architecture that processes can share. */
typedef struct gpu_traits {
    int architecture; /* as nvcc writes it */
    bool exclusive;   /* its compute mode is exclusive-process */
    bool taken;       /* ... and another process has it */
} gpu_traits;

typedef struct stand_in_controls {
    stand_in_counts (*counts)(void);
    void (*recount)(void);
    /* Runs all queued work, undoes the controls below, forgets violations and recounts. */
    void (*reset)(void);

    /* The library reads the architecture and the mode once, when it first lists the GPUs. */
    void (*set_traits)(int gpu, gpu_traits traits);
    /* Each row of a sweep takes this long, on top of what PoCL takes. */
    void (*slow_down)(int gpu, double seconds_per_row);
    void (*limit_memory)(int gpu, size_t bytes);
    /* Fails the n-th driver call from now that concerns `gpu`, which may be NO_GPU for the calls
     * that concern none. If n is 1 the next call fails, and if n is 0 none does. */
    void (*fail_call)(int gpu, size_t n, fault_kind kind);
    /* Makes kernels do nothing, and new memory hold zeros. */
    void (*skip_kernels)(void);
} stand_in_controls;

/* The symbol under which the stand-in exports its controls. */
#define STAND_IN_SYMBOL "stand_in_for_cuda"

#endif
