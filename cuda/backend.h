/* The CUDA backend, which is there if QS_WITH_CUDA is defined. */
#ifndef QS_CUDA_BACKEND_H
#define QS_CUDA_BACKEND_H

#include "device/device.h"

extern const qs_backend qs_cuda_backend;

/* Whether only one process at a time may open the device. */
bool qs_cuda_is_exclusive(const qs_device *device);

#endif
