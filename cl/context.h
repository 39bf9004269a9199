/* Each device's context and programs. They are made on first use, by whichever thread comes first,
 * and last for the process. A context that failed is tried again at the next call. A build that
 * failed is not, unless it lacked memory: it would take seconds to fail alike. */
#ifndef QS_CL_CONTEXT_H
#define QS_CL_CONTEXT_H

#include "cl/api.h"
#include "gpu/driver.h"

qs_status qs_opencl_context(const qs_device *device, cl_context *out, qs_error *err);

/* The device must have its context. */
qs_status qs_opencl_program(const qs_device *device, qs_gpu_module module, cl_program *out,
                            qs_error *err);

#endif
