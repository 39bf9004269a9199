#include "cl/backend.h"

#include "cl/discover.h"
#include "cl/queue.h"
#include "gpu/runtime/executor.h"

static qs_status open_executor(const qs_device *device, qs_cap *cap, qs_executor **out,
                               qs_error *err) {
    return qs_gpu_open(&qs_opencl_driver, device, cap, out, err);
}

const qs_backend qs_opencl_backend = {
    .discover = qs_opencl_discover,
    .open = open_executor,
    .close = qs_gpu_close,
    .reset = qs_gpu_reset,
    .held = qs_gpu_held,
    .begin = qs_gpu_begin,
    .peak_rate = qs_gpu_peak_rate,
    QS_GPU_COMMON_FUNCTIONS,
};
