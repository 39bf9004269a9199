/* The life of a GPU plan: it is encoded on the host, admitted to the device under the memory cap,
 * and released. */
#include "gpu/runtime/executor.h"

#include "gpu/encode/mixed.h"

#include <stdlib.h>

/* Constant data of an earlier generation was lost with the device, and is not freed again. */
static void free_contents(qs_gpu_executor *executor, qs_gpu_plan *plan) {
    if (plan->constants.address && plan->generation == executor->generation) {
        executor->slots->driver->deallocate(executor->slots->queue, plan->constants);
        qs_cap_remove_lasting(executor->cap, plan->constant_bytes);
    }
    free(plan->host_constants.items);
    free(plan->code.passes.items);
    qs_gpu_mixed_free(plan->code.mixed);
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++)
        qs_gpu_shortcut_free(plan->shortcuts[kind]);
}

/* Replaces the contents of `plan` with a new encoding. A failure leaves the plan unchanged. */
static qs_status encode(qs_gpu_executor *executor, const qs_program *program,
                        qs_precision precision, unsigned group_bits, qs_gpu_plan *plan,
                        qs_error *err) {
    qs_gpu_plan fresh = {.code.capped = qs_cap_is_set(executor->cap),
                         .generation = executor->generation};
    qs_status status = (program->mixed ? qs_gpu_encode_mixed : qs_gpu_encode)(
        program, precision, group_bits, &fresh.code, &fresh.host_constants, err);
    if (status == QS_OK && !program->mixed)
        status = qs_gpu_encode_shortcuts(&fresh.code, fresh.shortcuts, &fresh.host_constants, err);
    fresh.constant_bytes = fresh.host_constants.count * sizeof *fresh.host_constants.items;
    if (status == QS_OK)
        status = qs_gpu_check_size(&fresh.code, &executor->slots->limits, err);
    free_contents(executor, status == QS_OK ? plan : &fresh);
    if (status == QS_OK)
        *plan = fresh;
    return status;
}

qs_status qs_gpu_make_plan(qs_executor *opaque_executor, const qs_program *program,
                           qs_precision precision, qs_plan **out, qs_error *err) {
    qs_gpu_executor *executor = qs_gpu_executor_of(opaque_executor);
    qs_gpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    const qs_status status =
        encode(executor, program, precision, executor->slots->limits.group_bits, plan, err);
    if (status == QS_OK)
        *out = (qs_plan *)plan;
    else
        free(plan);
    return status;
}

qs_status qs_gpu_replan(qs_gpu_executor *executor, qs_gpu_plan *plan, unsigned group_bits,
                        qs_error *err) {
    return encode(executor, plan->code.program, plan->code.module.precision, group_bits, plan, err);
}

void qs_gpu_release(qs_executor *executor, qs_plan *plan) {
    free_contents(qs_gpu_executor_of(executor), (qs_gpu_plan *)plan);
    free(plan);
}

static qs_status upload_constants(const qs_pipeline_slot *slot, qs_gpu_plan *plan, qs_error *err) {
    const size_t bytes = plan->constant_bytes;
    const qs_gpu_driver *driver = slot->driver;
    qs_gpu_buffer constants = {.address = 0};
    QS_TRY(driver->allocate(slot->queue, bytes, &constants, err));
    const qs_status started =
        driver->upload(slot->queue, constants, plan->host_constants.items, bytes, err);
    const qs_status ended = driver->wait(slot->queue, started == QS_OK ? err : NULL);
    const qs_status status = started == QS_OK ? ended : started;
    if (status != QS_OK) {
        (void)driver->wait(slot->queue, NULL);
        driver->deallocate(slot->queue, constants);
        return status;
    }
    free(plan->host_constants.items);
    plan->host_constants = (qs_gpu_constants){0};
    plan->constants = constants;
    return QS_OK;
}

qs_status qs_gpu_admit(qs_gpu_executor *executor, qs_gpu_plan *plan, size_t one_row, size_t *room,
                       qs_error *err) {
    const bool is_admitted = qs_gpu_is_admitted(plan);
    QS_TRY(qs_cap_room(executor->cap, plan->constant_bytes, is_admitted, one_row, room, err));
    if (is_admitted)
        return QS_OK;
    /* Memory for the rows of other plans may fill the cap. The backend's `reset` frees that, and
     * unlike qs_gpu_reset it also frees the memory that the backend keeps for queued calls. */
    if (qs_cap_is_set(executor->cap))
        executor->slots->device->backend->reset((qs_executor *)executor);
    QS_TRY(upload_constants(executor->slots, plan, err));
    qs_cap_add_lasting(executor->cap, plan->constant_bytes);
    return QS_OK;
}
