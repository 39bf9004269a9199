/* The CUDA backend's table of functions. Most are those of the GPU runtime, wrapped so that they
 * also cover the stream state and recover from a reset of the GPU. */
#include "cuda/backend.h"

#include "cuda/caller_stream.h"
#include "cuda/discover.h"
#include "cuda/enqueue.h"
#include "cuda/part.h"
#include "cuda/queue.h"
#include "cuda/reset_recovery.h"
#include "cuda/stream_state.h"
#include "cuda/tangent.h"

static qs_status open_executor(const qs_device *device, qs_cap *cap, qs_executor **out,
                               qs_error *err) {
    return qs_gpu_open(&qs_cuda_driver, device, cap, out, err);
}

static qs_status begin(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err) {
    QS_TRY(qs_cuda_recover(qs_gpu_executor_of(executor), (qs_gpu_plan *)plan, err));
    return qs_gpu_begin(executor, plan, whole, out, err);
}

static qs_status peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err) {
    QS_TRY(qs_cuda_recover(qs_gpu_executor_of(executor), NULL, err));
    return qs_gpu_peak_rate(executor, precision, threads, rate, err);
}

static void reset(qs_executor *executor) {
    (void)qs_cuda_was_reset(qs_gpu_executor_of(executor)->slots->queue->context);
    qs_cuda_stream_state_reset(executor);
    qs_gpu_reset(executor);
}

static size_t held(qs_executor *executor) {
    return qs_cuda_stream_state_held(executor) + qs_gpu_held(executor);
}

static void close_executor(qs_executor *executor) {
    qs_cuda_stream_state_close(executor);
    qs_gpu_close(executor);
}

bool qs_cuda_is_exclusive(const qs_device *device) {
    return qs_cuda_device_of(device)->exclusive;
}

static const qs_streams streams = {
    .is_capturing = qs_cuda_is_capturing,
    .check_pointer = qs_cuda_check_pointer,
    .copy = qs_cuda_copy,
    .scratch_bytes = qs_cuda_scratch_bytes,
    .place_tangent = qs_cuda_place_tangent,
    .enqueue = qs_cuda_enqueue,
    .poll = qs_cuda_stream_state_poll,
};

const qs_backend qs_cuda_backend = {
    .discover = qs_cuda_discover,
    .open = open_executor,
    .close = close_executor,
    .reset = reset,
    .held = held,
    .begin = begin,
    .peak_rate = peak_rate,
    .streams = &streams,
    QS_GPU_COMMON_FUNCTIONS,
};
