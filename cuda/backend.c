#include "cuda/backend.h"

#include "cuda/discover.h"
#include "cuda/queue.h"
#include "gpu/engine.h"

static qs_status open_engine(const qs_device *device, const qs_options *options, qs_engine **out,
                             qs_error *err) {
    (void)options;
    return qs_gpu_open(&qs_cuda_driver, device, out, err);
}

const qs_backend qs_cuda_backend = {
    .discover = qs_cuda_discover,
    .open = open_engine,
    .close = qs_gpu_close,
    .plan = qs_gpu_plan,
    .release = qs_gpu_release,
    .run = qs_gpu_run,
    .ceiling = qs_gpu_ceiling,
};
