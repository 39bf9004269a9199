/* The scaling of a tangent's arrays in a queued call, on the caller's stream. It is the source
 * part's job, and works at the front of that part's memory. The front holds, in this order: the
 * inner arrays, the peak of the cotangents, and the values of the scale program. */
#ifndef QS_CUDA_TANGENT_H
#define QS_CUDA_TANGENT_H

#include "cuda/part.h"

/* The size of the front, which is a multiple of QS_CUDA_ALIGNMENT, and 0 without a tangent. */
size_t qs_cuda_tangent_bytes(const qs_queued_call *call);

/* Loads the kernel, and uploads the scale program if the stream state lacks it. */
qs_status qs_cuda_tangent_prepare(const qs_cuda_part *source, qs_error *err);

/* These queue the work before and after the parts' rows, and do nothing without a tangent. */
qs_status qs_cuda_tangent_load(const qs_cuda_part *source, qs_error *err);
qs_status qs_cuda_tangent_store(const qs_cuda_part *source, qs_error *err);

/* Implements `place_tangent` of qs_streams. */
qs_status qs_cuda_place_tangent(const qs_queued_call *call, void **memory, qs_error *err);

#endif
