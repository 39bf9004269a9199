/* Queues a call whose data is on one card, the home, in the order of the caller's stream. */
#ifndef QS_CUDA_RESIDENT_H
#define QS_CUDA_RESIDENT_H

#include "device/device.h"

/* Slots of qs_streams. */
size_t qs_cuda_scratch_bytes(const qs_queued_call *call);
qs_status qs_cuda_enqueue(const qs_queued_call *call, qs_error *err);

#endif
