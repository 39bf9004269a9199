#include "cuda/modules.h"

#include "base/error.h"
#include "base/signals.h"

/* The fat binaries that the build embeds. */
extern const unsigned char qs_cuda_float32_register_bits2[], qs_cuda_float32_register_bits4[],
    qs_cuda_float32_stored[], qs_cuda_float32_wide[], qs_cuda_float32_stored_dense[],
    qs_cuda_float32_wide_dense[];
extern const unsigned char qs_cuda_float64_register_bits2[], qs_cuda_float64_register_bits4[],
    qs_cuda_float64_stored[], qs_cuda_float64_wide[], qs_cuda_float64_stored_dense[],
    qs_cuda_float64_wide_dense[];
extern const unsigned char qs_cuda_float32_real[], qs_cuda_float32_wide_real[];
extern const unsigned char qs_cuda_float32_shortcuts[], qs_cuda_float64_shortcuts[];
extern const unsigned char qs_cuda_float32_mixed[], qs_cuda_float64_mixed[], qs_cuda_tangent[];

_Static_assert(QS_GPU_FEW_REGISTER_BITS == 2 && QS_GPU_MANY_REGISTER_BITS == 4 &&
                   QS_GPU_MODULES == 19,
               "cuda/CMakeLists.txt must build the modules of gpu/driver.h");

/* Indexed by qs_gpu_module_index. */
static const unsigned char *const images[QS_GPU_MODULES] = {qs_cuda_float32_register_bits2,
                                                            qs_cuda_float32_register_bits4,
                                                            qs_cuda_float32_stored,
                                                            qs_cuda_float32_wide,
                                                            qs_cuda_float32_stored_dense,
                                                            qs_cuda_float32_wide_dense,
                                                            qs_cuda_float64_register_bits2,
                                                            qs_cuda_float64_register_bits4,
                                                            qs_cuda_float64_stored,
                                                            qs_cuda_float64_wide,
                                                            qs_cuda_float64_stored_dense,
                                                            qs_cuda_float64_wide_dense,
                                                            qs_cuda_float32_real,
                                                            qs_cuda_float32_wide_real,
                                                            qs_cuda_float32_shortcuts,
                                                            qs_cuda_float64_shortcuts,
                                                            qs_cuda_float32_mixed,
                                                            qs_cuda_float64_mixed,
                                                            qs_cuda_tangent};

static qs_status load_module(qs_gpu_module module, qs_cuda_module *loaded, qs_error *err) {
    CUmodule handle = NULL;
    QS_TRY(QS_CUDA_CALL(err, cuModuleLoadData, &handle, images[qs_gpu_module_index(module)]));
    for (unsigned i = 0; i < QS_GPU_KERNELS; i++) {
        if (!qs_gpu_has_kernel(module, i))
            continue;
        const qs_status status = QS_CUDA_CALL(err, cuModuleGetFunction, &loaded->kernels[i], handle,
                                              qs_gpu_kernel_names[i]);
        if (status != QS_OK) {
            qs_error_prefix(err, qs_gpu_kernel_names[i]);
            (void)qs_cuda.cuModuleUnload(handle);
            return status;
        }
    }
    loaded->ready = true;
    return QS_OK;
}

qs_status qs_cuda_kernels(qs_cuda_modules *modules, qs_gpu_module module, const CUfunction **out,
                          qs_error *err) {
    qs_cuda_module *loaded = &modules->loaded[qs_gpu_module_index(module)];
    qs_status status = QS_OK;
    pthread_mutex_lock(&modules->lock);
    if (!loaded->ready) {
        /* The driver may have to compile the module, and its compiler may change signal
         * handlers. */
        qs_signals signals;
        qs_signals_save(&signals);
        status = load_module(module, loaded, err);
        qs_signals_restore(&signals);
    }
    pthread_mutex_unlock(&modules->lock);
    if (status == QS_OK)
        *out = loaded->kernels;
    return status;
}
