/* A stand-in for the CUDA driver, with four cards that run the real kernels on PoCL. This is what
 * it offers to tests beside the driver's own functions.
 *
 * It is stricter than the driver: a call that breaks a rule fails, and is recorded as a violation.
 * Queued work runs only when something waits for it, and then the newest first wherever the order
 * is open. The host cannot read a card's addresses, and new memory holds NaN.
 *
 * An allocation of one byte may last as long as its context, as a module does, and is in no count.
 */
#ifndef STAND_IN_CONTROLS_H
#define STAND_IN_CONTROLS_H

#include <stdbool.h>
#include <stddef.h>

/* Cards 0 and 1 can have access to each other's memory, and so can 2 and 3. */
enum { N_CARDS = 4, NO_CARD = -1 };

/* Since the last `recount`. */
typedef struct card_counts {
    size_t calls;
    size_t kernel_launches, graph_launches; /* a graph's kernels count only as they are captured */
    size_t host_copies;                     /* to or from the host, those of graphs included */
    size_t waits;                           /* calls in which the real driver may block */
    size_t allocations, refused_allocations;
    size_t busy_streams; /* that were given a copy, a kernel or a graph */
    size_t rows;         /* that sweeps have run */
    size_t bytes, peak_bytes;
} card_counts;

typedef struct stand_in_counts {
    card_counts cards[N_CARDS];
    unsigned
        peers[N_CARDS];   /* a bit for each card whose memory the card has been given access to */
    size_t calls, faults; /* since the last `recount` */

    size_t objects; /* allocations, streams, events and graphs that are alive */
    size_t pinned_bytes;
    size_t pushed; /* contexts, on all threads */
    size_t queued; /* copies and kernels that have yet to run, on cards that work */

    size_t violations; /* since the last `reset` */
    char first_violation[256];
} stand_in_counts;

/* A call that frees, waits, pops or ends a capture still does so when it fails. */
typedef enum fault_kind {
    FAULT_ONCE,      /* CUDA_ERROR_UNKNOWN */
    FAULT_NO_MEMORY, /* CUDA_ERROR_OUT_OF_MEMORY, once */
    FAULT_STICKY     /* CUDA_ERROR_ILLEGAL_ADDRESS from then on; the card's queued work is lost */
} fault_kind;

/* All zero is a card that is newer than any other, and that processes can share. */
typedef struct card_traits {
    int architecture; /* as nvcc writes it */
    bool exclusive;   /* its compute mode is exclusive-process */
    bool taken;       /* ... and another process has it */
} card_traits;

typedef struct stand_in_controls {
    stand_in_counts (*counts)(void);
    void (*recount)(void);
    /* Runs all queued work, undoes the controls below, forgets violations and recounts. */
    void (*reset)(void);

    /* The library reads the architecture and the mode once, when it first lists the cards. */
    void (*set_traits)(int card, card_traits traits);
    /* Each row of a sweep takes this long, on top of what PoCL takes. */
    void (*slow_down)(int card, double seconds_per_row);
    void (*limit_memory)(int card, size_t bytes);
    /* Fails the n-th call from now that concerns the card, or NO_CARD. 1 is the next; 0 is none. */
    void (*fail_call)(int card, size_t n, fault_kind kind);
    /* Kernels then do nothing, and new memory holds zeros. */
    void (*skip_kernels)(void);
} stand_in_controls;

/* The name under which the library exports them. */
#define STAND_IN_SYMBOL "stand_in_for_cuda"

#endif
