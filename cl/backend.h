/* The OpenCL backend: the GPU runtime of gpu/runtime on the driver of cl/queue.h. It is built only
 * if QS_WITH_OPENCL is defined. */
#ifndef QS_CL_BACKEND_H
#define QS_CL_BACKEND_H

#include "device/device.h"

extern const qs_backend qs_opencl_backend;

#endif
