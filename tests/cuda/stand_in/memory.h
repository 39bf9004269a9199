/* The GPUs' memory, and pinned memory on the host. */
#ifndef STAND_IN_MEMORY_H
#define STAND_IN_MEMORY_H

#include "cuda/stand_in/objects.h"

/* What an address points at. */
typedef struct location {
    uintptr_t memory; /* the id of its allocation; 0 for pageable memory */
    int gpu;          /* NO_GPU for the host */
    bool pooled;      /* it is from cuMemAllocAsync */
    unsigned char *data;
    size_t bytes; /* up to the end of the allocation */
} location;

/* Refuses a range that passes the end of its allocation, or is on a GPU and in none. */
CUresult locate(CUdeviceptr address, size_t bytes, location *out);

/* Frees all that was allocated or pinned under the GPU's context. */
void memory_drop_all(int gpu_number);

#endif
