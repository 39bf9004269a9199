/* The OpenCL backend, which is there if QS_WITH_OPENCL is defined. */
#ifndef QS_CL_BACKEND_H
#define QS_CL_BACKEND_H

#include "device/device.h"

extern const qs_backend qs_opencl_backend;

#endif
