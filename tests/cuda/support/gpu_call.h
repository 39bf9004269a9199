/* A test call whose arrays are in GPU memory, with optional scratch from the caller. */
#ifndef TESTS_GPU_CALL_H
#define TESTS_GPU_CALL_H

#include "cuda/support/driver.h"
#include "support/call.h"

/* The arrays share one allocation. Each lies between guards, and is aligned no better than its
 * elements must be. */
typedef struct gpu_call {
    call *host;
    qs_batch batch;      /* with the GPU's addresses */
    qs_cuda_place place; /* without scratch at first */
    CUdeviceptr buffer;
    unsigned char *image; /* of the buffer */
    size_t bytes;
    bool pooled; /* whether the buffer and any scratch are from the GPU's memory pool */
} gpu_call;

/* Both end with gpu_call_send. The second allocates as cudaMallocAsync does. */
gpu_call *gpu_call_new(const sample *s, gradients wanted, int gpu, CUstream stream);
gpu_call *gpu_call_new_pooled(const sample *s, gradients wanted, int gpu, CUstream stream);
void gpu_call_free(gpu_call *c);

/* Queues, and does not wait for, a copy of the host's data, with NaN in the arrays to be written.
 */
void gpu_call_send(const gpu_call *c);

/* Sends another sample of the same shapes to the same addresses. */
void gpu_call_change(gpu_call *c, const sample *s);

void gpu_call_run(const gpu_call *c, qs_simulator *simulator, const char *where);

/* Copies all arrays to the host's call, in the order of the stream, and checks the guards. It waits
 * for that stream alone. */
void gpu_call_fetch(const gpu_call *c, const char *where);

/* Fetches, and then as call_check. */
void gpu_call_check(const gpu_call *c, const char *where);

/* Gives the call `bytes` of scratch between guards, `skew` bytes past an aligned address. */
void gpu_call_lend(gpu_call *c, size_t bytes, size_t skew);

/* Checks the guards and frees the scratch. Gives whether any of it was written. */
bool gpu_call_take_back(gpu_call *c, const char *where);

#endif
