/* Captures calls into a graph of the caller's, on GPU 0. */
#ifndef TESTS_CAPTURE_H
#define TESTS_CAPTURE_H

#include "cuda/support/gpu_call.h"

void begin_capture(CUstream stream);

/* Fails the test if anything has spoilt the capture. */
CUgraphExec end_capture(CUstream stream);

/* A graph of the call, made so many times. */
CUgraphExec capture(const gpu_call *c, qs_simulator *simulator, int calls, const char *where);

/* Replays the graph on another sample of the same shapes, and checks its answers. */
void check_replay(CUgraphExec exec, gpu_call *c, const sample *s, const char *where);

#endif
