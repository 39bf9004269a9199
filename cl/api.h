/* The OpenCL 1.2 functions that the backend uses, and the translation of their error codes. The
 * functions are loaded from the ICD loader at run time, so the library also works without
 * OpenCL. */
#ifndef QS_CL_API_H
#define QS_CL_API_H

#include "base/library.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#define QS_OPENCL_FUNCTIONS(X)                                                                     \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clCreateContext)                                                                             \
    X(clCreateProgramWithSource)                                                                   \
    X(clCreateProgramWithBinary)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramInfo)                                                                            \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clSetKernelArg)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clCreateBuffer)                                                                              \
    X(clCreateSubBuffer)                                                                           \
    X(clReleaseMemObject)                                                                          \
    X(clCreateCommandQueue)                                                                        \
    X(clReleaseCommandQueue)                                                                       \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clReleaseEvent)                                                                              \
    X(clGetEventInfo)                                                                              \
    X(clFlush)                                                                                     \
    X(clFinish)

typedef struct qs_opencl_api {
    QS_OPENCL_FUNCTIONS(QS_LIBRARY_MEMBER)
} qs_opencl_api;

/* qs_opencl_load fills in these function pointers, which never change afterwards. */
extern qs_opencl_api qs_opencl;

qs_status qs_opencl_load(qs_error *err);

/* Turns the error code that `function` returned into a status and a message. */
qs_status qs_opencl_check(cl_int code, const char *function, qs_error *err);

/* Calls an OpenCL function whose return value is its error code, and checks that code. */
#define QS_OPENCL_CALL(err, function, ...)                                                         \
    qs_opencl_check(qs_opencl.function(__VA_ARGS__), #function, err)

#endif
