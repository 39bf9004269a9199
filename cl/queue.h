/* The driver interface of gpu/driver.h for OpenCL. Each queue is one in-order command queue. */
#ifndef QS_CL_QUEUE_H
#define QS_CL_QUEUE_H

#include "gpu/driver.h"

extern const qs_gpu_driver qs_opencl_driver;

#endif
