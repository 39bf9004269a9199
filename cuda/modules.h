/* Loads the kernels, which the build compiles and embeds in the library, into a CUDA context. */
#ifndef QS_CUDA_MODULES_H
#define QS_CUDA_MODULES_H

#include "cuda/api.h"
#include "gpu/driver.h"

#include <pthread.h>

typedef struct qs_cuda_module {
    bool ready;
    CUfunction kernels[QS_GPU_KERNELS];
} qs_cuda_module;

/* The modules of one context. They are never unloaded. */
typedef struct qs_cuda_modules {
    pthread_mutex_t lock;
    qs_cuda_module loaded[QS_GPU_MODULES]; /* indexed by qs_gpu_module_index */
} qs_cuda_modules;

/* Gives a module's kernels, indexed by qs_gpu_kernel. The first thread that needs the module loads
 * it, and if that fails, the next call tries again. The modules' context must be current. */
qs_status qs_cuda_kernels(qs_cuda_modules *modules, qs_gpu_module module, const CUfunction **out,
                          qs_error *err);

#endif
