#include "cuda/reset_recovery.h"

#include "cuda/stream_state.h"

qs_status qs_cuda_recover(qs_gpu_executor *executor, qs_gpu_plan *plan, qs_error *err) {
    if (qs_cuda_was_reset(executor->slots->queue->context)) {
        qs_cuda_stream_state_close((qs_executor *)executor);
        QS_TRY(qs_gpu_reopen(executor, err));
    }
    if (plan && plan->generation != executor->generation)
        return qs_gpu_replan(executor, plan, plan->code.module.group_bits, err);
    return QS_OK;
}
