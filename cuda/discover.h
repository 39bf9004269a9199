/* Finds the CUDA devices. Discovery creates no context, so it takes no memory on any GPU. */
#ifndef QS_CUDA_DISCOVER_H
#define QS_CUDA_DISCOVER_H

#include "cuda/api.h"
#include "gpu/driver.h"

typedef struct qs_cuda_device {
    CUdevice id;
    int architecture; /* the compute capability as nvcc writes it: 86 for 8.6 */
    bool exclusive;   /* whether its compute mode is exclusive-process */
    qs_gpu_limits limits;
} qs_cuda_device;

/* Implements `discover` of qs_backend. Devices keep the numbers that CUDA gives them, so cuda:1 is
 * the same GPU here as in other libraries. */
qs_status qs_cuda_discover(qs_device *devices, unsigned *count, qs_error *err);

/* Returns the CUDA details of a device that qs_cuda_discover found. */
const qs_cuda_device *qs_cuda_device_of(const qs_device *device);

/* Fails for a GPU that is older than every architecture that the kernels were built for. Discovery
 * lists such a GPU only if the machine also has one that is new enough. */
qs_status qs_cuda_check_architecture(const qs_device *device, qs_error *err);

#endif
