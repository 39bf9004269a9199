/* Queries and copies on the caller's streams and pointers. These functions implement the members of
 * qs_streams that need no executor. */
#ifndef QS_CUDA_CALLER_STREAM_H
#define QS_CUDA_CALLER_STREAM_H

#include "device/device.h"

qs_status qs_cuda_is_capturing(const qs_device *device, void *stream, bool *out, qs_error *err);
qs_status qs_cuda_check_pointer(const qs_device *device, const void *pointer, qs_error *err);
qs_status qs_cuda_copy(const qs_device *device, void *stream, void *to, const void *from,
                       size_t bytes, qs_error *err);

#endif
