/* The functions of the CUDA driver API that the backend uses, and the translation of their error
 * codes. The functions are loaded at run time, so the library also works without NVIDIA's
 * driver. */
#ifndef QS_CUDA_API_H
#define QS_CUDA_API_H

#include "base/library.h"

#include <cuda.h>

/* cuda.h maps many of these names to versioned ones such as cuMemAlloc_v2, and that applies both to
 * the members of qs_cuda_api and to the symbols that are looked up. cuDeviceGetUuid_v2 is spelt out
 * because cuda.h does not map it before CUDA 13, and its first version cannot tell the MIG
 * instances of one GPU apart. */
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

/* qs_cuda_load fills in these function pointers, which never change afterwards. */
extern qs_cuda_api qs_cuda;

qs_status qs_cuda_load(qs_error *err);

/* Turns the error code that `function` returned into a status and a message. */
qs_status qs_cuda_check(CUresult code, const char *function, qs_error *err);

#define QS_CUDA_CALL(err, function, ...)                                                           \
    qs_cuda_check(qs_cuda.function(__VA_ARGS__), #function, err)

#endif
