/* The CUDA driver as the library's callers use it, be it the real one or the stand-in. */
#ifndef TESTS_DRIVER_H
#define TESTS_DRIVER_H

#include "cuda/stand_in/controls.h"
#include "support/expect.h"

#include <cuda.h>

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit)                                                                                      \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxReset)                                                                     \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuMemAlloc)                                                                                  \
    X(cuMemAllocAsync)                                                                             \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpyAsync)                                                                               \
    X(cuMemcpyPeerAsync)                                                                           \
    X(cuLaunchKernel)                                                                              \
    X(cuLaunchHostFunc)                                                                            \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamWaitEvent)                                                                           \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamBeginCapture)                                                                        \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuStreamEndCapture)                                                                          \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventRecord)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphExecDestroy)

#define DRIVER_MEMBER(function) __typeof__(function) *(function);
typedef struct driver_api {
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
} driver_api;

extern driver_api cu;
extern const stand_in_controls *stand_in; /* NULL with the real driver */

/* Loads the stand-in without calling it, or ends the program. */
void use_stand_in(void);

/* With the argument "real", loads the machine's driver, and ends the program as skipped if that has
 * no GPU, unless QSHARD_TEST_BACKENDS names cuda. Without it, as use_stand_in. */
void use_driver(int argc, char **argv);

/* Skips the test on a real GPU without OpenCL, unless QSHARD_TEST_BACKENDS names opencl. */
void need_opencl(void);

int count_gpus(void);
CUcontext context_of(int gpu);

/* Resets the GPU's primary context, as another library may. It stays inactive until its next use.
 */
void reset_gpu(int gpu);

/* Calls the driver under the GPU's context, and leaves the thread with none. */
#define try_on(gpu, function, ...) (push_gpu(gpu), pop_gpu(cu.function(__VA_ARGS__)))
#define on(gpu, function, ...)                                                                     \
    expect_success_at(__FILE__, __LINE__, #function,                                               \
                      (push_gpu(gpu), pop_gpu(cu.function(__VA_ARGS__))))

void push_gpu(int gpu);
CUresult pop_gpu(CUresult passed_on);
void expect_success_at(const char *file, int line, const char *function, CUresult result);

CUstream stream_new(int gpu);

static inline void *as_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): as qs_batch takes it */
}

/* The counts of all GPUs of the stand-in, added up. */
gpu_counts total_counts(void);

/* Since the test began, no rule of the stand-in was broken and all that was made has been freed. */
void expect_clean(const char *where);

/* A test that starts with the stand-in reset, and ends in expect_clean. */
#define clean_test(name) cmocka_unit_test_setup_teardown(name, start_clean, end_clean)
int start_clean(void **state);
int end_clean(void **state);

#endif
