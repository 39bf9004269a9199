/* A call whose arrays lie on a card, and scratch for one. */
#ifndef TESTS_CARD_CALL_H
#define TESTS_CARD_CALL_H

#include "cuda/support/driver.h"
#include "support/call.h"

/* The arrays share one allocation. Each lies between guards, and is aligned no better than its
 * elements must be. */
typedef struct card_call {
    call *host;
    qs_batch batch;      /* with the card's addresses */
    qs_cuda_place place; /* without scratch at first */
    CUdeviceptr block;
    unsigned char *image; /* of the block */
    size_t bytes;
    bool pooled; /* whether the block and any scratch are from the card's memory pool */
} card_call;

/* Both end with card_call_send. The second allocates as cudaMallocAsync does. */
card_call *card_call_new(const sample *s, gradients wanted, int card, CUstream stream);
card_call *card_call_new_pooled(const sample *s, gradients wanted, int card, CUstream stream);
void card_call_free(card_call *c);

/* Queues, and does not wait for, a copy of the host's data, with NaN in the arrays to be written.
 */
void card_call_send(const card_call *c);

/* Sends another sample of the same shapes to the same addresses. */
void card_call_change(card_call *c, const sample *s);

void card_call_run(const card_call *c, qs_simulator *simulator, const char *where);

/* Copies all arrays to the host's call, in the order of the stream, and checks the guards. It waits
 * for that stream alone. */
void card_call_fetch(const card_call *c, const char *where);

/* Fetches, and then as call_check. */
void card_call_check(const card_call *c, const char *where);

/* Gives the call `bytes` of scratch between guards, `skew` bytes past an aligned address. */
void card_call_lend(card_call *c, size_t bytes, size_t skew);

/* Checks the guards and frees the scratch. Gives whether any of it was written. */
bool card_call_take_back(card_call *c, const char *where);

#endif
