/* The stand-in's GPUs and their primary contexts. */
#ifndef STAND_IN_GPUS_H
#define STAND_IN_GPUS_H

#include "cuda/stand_in/entry.h"

enum { GPU_BYTES = 1 << 30 };

/* Returns the GPU of a context that has been retained, and NO_GPU for any other handle. */
int gpu_of_context(CUcontext context);

#endif
