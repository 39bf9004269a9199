/* Finding the CUDA devices. It makes no context, so it takes no memory on any card. */
#ifndef QS_CUDA_DISCOVER_H
#define QS_CUDA_DISCOVER_H

#include "cuda/api.h"
#include "gpu/driver.h"

typedef struct qs_cuda_device {
    CUdevice id;
    int architecture; /* the compute capability as nvcc writes it: 86 for 8.6 */
    bool exclusive;
    qs_gpu_limits limits;
} qs_cuda_device;

/* The slot of qs_backend. Devices keep the numbers that CUDA gives them, as in other libraries. */
qs_status qs_cuda_discover(qs_device *devices, unsigned *count, qs_error *err);

/* What CUDA knows of a device that was discovered. */
const qs_cuda_device *qs_cuda_device_of(const qs_device *device);

/* Fails for a GPU that is older than the kernels. Such a GPU is listed if a newer one is. */
qs_status qs_cuda_check_architecture(const qs_device *device, qs_error *err);

#endif
