#include "cuda/recover.h"

#include "cuda/berth.h"

qs_status qs_cuda_recover(qs_gpu_engine *engine, qs_gpu_plan *plan, qs_error *err) {
    if (qs_cuda_was_reset(engine->frames->queue->context)) {
        qs_cuda_berth_close((qs_engine *)engine);
        QS_TRY(qs_gpu_reopen(engine, err));
    }
    if (plan && plan->opening != engine->opening)
        return qs_gpu_replan(engine, plan, plan->code.module.group_bits, err);
    return QS_OK;
}
