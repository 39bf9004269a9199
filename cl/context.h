/* Each OpenCL device's context and programs. The first thread that needs one creates it, and it
 * lasts as long as the process.
 *
 * If creating a context fails, the next call tries again. A failed build is tried again only if it
 * lacked memory, because any other build would take seconds to fail in the same way. */
#ifndef QS_CL_CONTEXT_H
#define QS_CL_CONTEXT_H

#include "cl/api.h"
#include "gpu/driver.h"

qs_status qs_opencl_context(const qs_device *device, cl_context *out, qs_error *err);

/* Gives the device's program for a module, and builds it if necessary. qs_opencl_context must have
 * succeeded for the device. */
qs_status qs_opencl_program(const qs_device *device, qs_gpu_module module, cl_program *out,
                            qs_error *err);

#endif
