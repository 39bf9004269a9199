/* Finds the OpenCL devices that can run the kernels. Discovery creates no context, so it is
 * quick. */
#ifndef QS_CL_DISCOVER_H
#define QS_CL_DISCOVER_H

#include "cl/api.h"
#include "gpu/driver.h"

typedef struct qs_opencl_device {
    cl_platform_id platform;
    cl_device_id id;
    qs_gpu_limits limits;
    bool is_nvidia; /* whether the platform is NVIDIA's own, whose compiler accepts inline PTX */
    bool is_pocl;
    uint64_t cache_key; /* a hash of the names and versions of the device, driver and platform */
} qs_opencl_device;

/* Implements `discover` of qs_backend. */
qs_status qs_opencl_discover(qs_device *devices, unsigned *count, qs_error *err);

/* Returns the OpenCL details of a device that qs_opencl_discover found. */
const qs_opencl_device *qs_opencl_device_of(const qs_device *device);

#endif
