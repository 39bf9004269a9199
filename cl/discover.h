/* Finding the OpenCL devices that can run our kernels. It makes no context, so it is quick. */
#ifndef QS_CL_DISCOVER_H
#define QS_CL_DISCOVER_H

#include "cl/api.h"
#include "gpu/driver.h"

typedef struct qs_opencl_device {
    cl_platform_id platform;
    cl_device_id id;
    qs_gpu_limits limits;
    bool is_nvidia; /* under NVIDIA's own platform, whose compiler takes inline PTX */
    bool is_pocl;
    uint64_t cache_key; /* for the device, its driver and its platform */
} qs_opencl_device;

/* The slot of qs_backend. */
qs_status qs_opencl_discover(qs_device *devices, unsigned *count, qs_error *err);

/* What OpenCL knows of a device that was discovered. */
const qs_opencl_device *qs_opencl_device_of(const qs_device *device);

#endif
