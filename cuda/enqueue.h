/* Queued calls: calls whose arrays are on one GPU, the source GPU, and which only queue their work,
 * in the order of the caller's stream. */
#ifndef QS_CUDA_ENQUEUE_H
#define QS_CUDA_ENQUEUE_H

#include "device/device.h"

/* Implements `enqueue` of qs_streams. */
qs_status qs_cuda_enqueue(const qs_queued_call *call, qs_error *err);

#endif
