#include "cuda/api.h"

#include "base/error.h"

qs_cuda_api qs_cuda;

#define SYMBOL(function) QS_LIBRARY_SYMBOL(qs_cuda_api, function)
static const qs_library_symbol symbols[] = {QS_CUDA_FUNCTIONS(SYMBOL)};

static const qs_library driver = {
    .file = "libcuda.so.1", /* libcuda.so may be the toolkit's stub */
    .title = "the CUDA driver",
    .source = "NVIDIA's GPU driver, not with the CUDA toolkit",
    .symbols = symbols,
    .n_symbols = sizeof symbols / sizeof *symbols,
};

qs_status qs_cuda_load(qs_error *err) {
    return qs_library_load(&driver, &qs_cuda, err);
}

/* Returns advice to append to the message, for errors that come from the machine's set-up. */
static const char *advice(CUresult code) {
    enum { DEVICE_UNAVAILABLE = 46 }; /* the oldest toolkits have no name for this code */
    switch ((int)code) {
    case DEVICE_UNAVAILABLE:
        return "; another process may hold the GPU in exclusive-process mode: check nvidia-smi";
    case CUDA_ERROR_NOT_INITIALIZED:
        return "; CUDA does not work in a process that was forked after its parent used it: "
               "start the process with spawn, not fork";
    case CUDA_ERROR_NO_DEVICE:
        return "; the driver sees no NVIDIA GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return "; libcuda.so.1 and NVIDIA's kernel module differ in version: reboot after an "
               "update";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "; the kernels were built for the architectures " QS_CUDA_ARCHITECTURES
               ", and the driver cannot compile them for this GPU: add its architecture to "
               "QSHARD_CUDA_ARCHITECTURES and rebuild qshard";
    default:
        return "";
    }
}

qs_status qs_cuda_check(CUresult code, const char *function, qs_error *err) {
    if (code == CUDA_SUCCESS)
        return QS_OK;
    /* The toolkit's stub library fails every call, including cuGetErrorName. */
    if (code == CUDA_ERROR_STUB_LIBRARY)
        return qs_fail(err, QS_ERR_DEVICE,
                       "%s failed with CUDA_ERROR_STUB_LIBRARY: %s is the CUDA toolkit's stub; "
                       "install NVIDIA's GPU driver, and keep the toolkit's stubs folder out of "
                       "LD_LIBRARY_PATH",
                       function, driver.file);
    /* This message does not name the function, because an earlier operation caused the error. */
    if (code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return qs_fail(err, QS_ERR_DEVICE,
                       "the stream's capture has been invalidated by an earlier operation "
                       "(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED), such as waiting for the GPU, or "
                       "freeing memory or another graph as a garbage collector may; end the "
                       "capture and begin it again");

    const char *name = NULL;
    const char *meaning = NULL;
    if (qs_cuda.cuGetErrorName(code, &name) != CUDA_SUCCESS ||
        qs_cuda.cuGetErrorString(code, &meaning) != CUDA_SUCCESS)
        return qs_fail(err, QS_ERR_DEVICE, "%s failed with error %d", function, (int)code);
    return qs_fail(err, code == CUDA_ERROR_OUT_OF_MEMORY ? QS_ERR_MEMORY : QS_ERR_DEVICE,
                   "%s failed with %s (%s)%s", function, name, meaning, advice(code));
}
