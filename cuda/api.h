/* The functions of the CUDA driver API that we use, and their errors. */
#ifndef QS_CUDA_API_H
#define QS_CUDA_API_H

#include "base/library.h"

#include <cuda.h>

/* cuda.h maps many of these to names such as cuMemAlloc_v2, in the table and in its symbols alike.
 * Before CUDA 13 it does not map cuDeviceGetUuid, whose first version cannot tell the parts of a
 * partitioned card apart. */
#define QS_CUDA_FUNCTIONS(X)                                                                       \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxEnablePeerAccess)                                                                       \
    X(cuCtxPopCurrent)                                                                             \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleUnload)                                                                              \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuLaunchKernel)                                                                              \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamWaitEvent)                                                                           \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuStreamIsCapturing)                                                                         \
    X(cuGraphCreate)                                                                               \
    X(cuGraphAddKernelNode)                                                                        \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphExecDestroy)                                                                          \
    X(cuEventCreate)                                                                               \
    X(cuEventRecord)                                                                               \
    X(cuEventRecordWithFlags)                                                                      \
    X(cuEventQuery)                                                                                \
    X(cuEventElapsedTime)                                                                          \
    X(cuEventDestroy)                                                                              \
    X(cuGraphAddMemcpyNode)                                                                        \
    X(cuMemcpyAsync)                                                                               \
    X(cuMemcpyPeerAsync)                                                                           \
    X(cuPointerGetAttributes)

typedef struct qs_cuda_api {
    QS_CUDA_FUNCTIONS(QS_LIBRARY_MEMBER)
} qs_cuda_api;

/* Filled in by qs_cuda_load, and constant from then on. */
extern qs_cuda_api qs_cuda;

qs_status qs_cuda_load(qs_error *err);

/* Turns the code that `function` gave into a status and a message. */
qs_status qs_cuda_check(CUresult code, const char *function, qs_error *err);

#define QS_CUDA_CALL(err, function, ...)                                                           \
    qs_cuda_check(qs_cuda.function(__VA_ARGS__), #function, err)

#endif
