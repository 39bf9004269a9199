#include "cl/backend.h"

#include "cl/discover.h"
#include "cl/queue.h"
#include "gpu/engine.h"

static qs_status open_engine(const qs_device *device, const qs_options *options, qs_engine **out,
                             qs_error *err) {
    (void)options;
    return qs_gpu_open(&qs_opencl_driver, device, out, err);
}

const qs_backend qs_opencl_backend = {
    .discover = qs_opencl_discover,
    .open = open_engine,
    .close = qs_gpu_close,
    .plan = qs_gpu_plan,
    .release = qs_gpu_release,
    .run = qs_gpu_run,
    .ceiling = qs_gpu_ceiling,
};
