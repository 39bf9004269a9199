#include "cuda/backend.h"

#include "cuda/berth.h"
#include "cuda/discover.h"
#include "cuda/queue.h"
#include "cuda/recover.h"
#include "cuda/resident.h"
#include "cuda/stream.h"

static qs_status open_engine(const qs_device *device, qs_cap cap, qs_engine **out, qs_error *err) {
    return qs_gpu_open(&qs_cuda_driver, device, cap, out, err);
}

static qs_status begin(qs_engine *engine, qs_plan *plan, const qs_slice *whole, qs_chunking *out,
                       qs_error *err) {
    QS_TRY(qs_cuda_recover(qs_gpu_engine_of(engine), (qs_gpu_plan *)plan, err));
    return qs_gpu_begin(engine, plan, whole, out, err);
}

static qs_status ceiling(qs_engine *engine, qs_precision precision, size_t threads, double *rate,
                         qs_error *err) {
    QS_TRY(qs_cuda_recover(qs_gpu_engine_of(engine), NULL, err));
    return qs_gpu_ceiling(engine, precision, threads, rate, err);
}

static void reset(qs_engine *engine) {
    (void)qs_cuda_was_reset(qs_gpu_engine_of(engine)->frames->queue->context);
    qs_cuda_berth_reset(engine);
    qs_gpu_reset(engine);
}

static size_t held(qs_engine *engine) {
    return qs_cuda_berth_held(engine) + qs_gpu_held(engine);
}

static void close_engine(qs_engine *engine) {
    qs_cuda_berth_close(engine);
    qs_gpu_close(engine);
}

bool qs_cuda_is_exclusive(const qs_device *device) {
    return qs_cuda_device_of(device)->exclusive;
}

static const qs_streams streams = {
    .is_capturing = qs_cuda_is_capturing,
    .check_pointer = qs_cuda_check_pointer,
    .copy = qs_cuda_copy,
    .scratch_bytes = qs_cuda_scratch_bytes,
    .enqueue = qs_cuda_enqueue,
    .poll = qs_cuda_berth_poll,
};

const qs_backend qs_cuda_backend = {
    .discover = qs_cuda_discover,
    .open = open_engine,
    .close = close_engine,
    .reset = reset,
    .held = held,
    .begin = begin,
    .ceiling = ceiling,
    .streams = &streams,
    QS_GPU_SLOTS,
};
