/* The life of engines and plans. */
#include "gpu/runtime/executor.h"

#include <math.h>
#include <stdlib.h>

qs_estimate qs_gpu_estimate(const qs_device *device, const qs_slice *whole) {
    /* The best that any device is likely to do: multiply-adds per second for each unit, which for a
     * GPU holds a tile of amplitudes, and bytes per second to and from the host. */
    static const double gpu_unit = 2.6e11, host_unit = 2e10, link = 5e10;
    enum { TILE_BITS = QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_REGISTER_BITS };
    const qs_program *program = whole->program;
    const double peak = device->units * (device->is_host ? host_unit : gpu_unit) /
                        (whole->precision == QS_FLOAT64 ? 2 : 1);
    const double computing = qs_slice_work(whole) / peak;
    const double copying = whole->stopwatch ? 0 : (double)qs_slice_row_bytes(whole) / link;
    const size_t units = copying > computing ? 1 : device->units;
    return (qs_estimate){
        .latency = 1.5e-5,
        .per_row = fmax(computing, copying),
        .grain =
            qs_max(1, units << TILE_BITS >> qs_max(program->n_bits, QS_GPU_MANY_REGISTER_BITS))};
}

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_cap *cap,
                      qs_executor **out, qs_error *err) {
    qs_gpu_executor *executor = calloc(1, sizeof *executor);
    if (!executor)
        return qs_fail_memory(err, "the device");
    executor->cap = cap;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        executor->slots[i] = (qs_pipeline_slot){.driver = driver, .device = device};
    const qs_status status = qs_pipeline_slot_open(executor->slots, err);
    if (status == QS_OK)
        *out = (qs_executor *)executor;
    else
        free(executor);
    return status;
}

qs_status qs_gpu_reopen(qs_gpu_executor *executor, qs_error *err) {
    qs_pipeline_slot first = {.driver = executor->slots->driver, .device = executor->slots->device};
    QS_TRY(qs_pipeline_slot_open(&first, err));
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        qs_pipeline_slot_close(&executor->slots[i]);
    executor->slots[0] = first;
    executor->leader = NULL;
    qs_cap_clear(executor->cap);
    executor->opening++;
    return QS_OK;
}

void qs_gpu_reset(qs_executor *executor) {
    qs_gpu_executor_of(executor)->leader = NULL;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++) {
        qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[i];
        if (slot->pinned_capacity) /* without it, the frame has started nothing */
            (void)slot->driver->wait(slot->queue, NULL);
        qs_pipeline_slot_empty(slot);
    }
}

size_t qs_gpu_held(qs_executor *executor) {
    size_t bytes = 0;
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++) {
        const qs_pipeline_slot *slot = &qs_gpu_executor_of(executor)->slots[i];
        bytes += slot->pinned_capacity;
        for (unsigned role = 0; role < QS_GPU_BUFFERS; role++)
            bytes += slot->capacities[role];
    }
    return bytes;
}

void qs_gpu_close(qs_executor *executor) {
    for (size_t i = 0; i < QS_MAX_PIPELINE_SLOTS; i++)
        qs_pipeline_slot_close(&qs_gpu_executor_of(executor)->slots[i]);
    free(executor);
}

static void empty_plan(qs_gpu_executor *executor, qs_gpu_plan *plan) {
    if (plan->tables.address && plan->opening == executor->opening) {
        executor->slots->driver->deallocate(executor->slots->queue, plan->tables);
        qs_cap_remove_lasting(executor->cap, plan->table_bytes);
    }
    free(plan->host_tables.items);
    free(plan->code.passes.items);
}

/* Replaces what `plan` holds. A failure leaves it as it was. */
static qs_status encode(qs_gpu_executor *executor, const qs_program *program,
                        qs_precision precision, unsigned group_bits, qs_gpu_plan *plan,
                        qs_error *err) {
    qs_gpu_plan fresh = {.code.capped = qs_cap_is_set(executor->cap), .opening = executor->opening};
    qs_status status =
        qs_gpu_encode(program, precision, group_bits, &fresh.code, &fresh.host_tables, err);
    fresh.table_bytes = fresh.host_tables.count * sizeof *fresh.host_tables.items;
    if (status == QS_OK)
        status = qs_gpu_check_size(&fresh.code, &executor->slots->limits, err);
    empty_plan(executor, status == QS_OK ? plan : &fresh);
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
    empty_plan(qs_gpu_executor_of(executor), (qs_gpu_plan *)plan);
    free(plan);
}

static qs_status upload_tables(const qs_pipeline_slot *slot, qs_gpu_plan *plan, qs_error *err) {
    const size_t bytes = plan->table_bytes;
    const qs_gpu_driver *driver = slot->driver;
    qs_gpu_buffer tables = {.address = 0};
    QS_TRY(driver->allocate(slot->queue, bytes, &tables, err));
    const qs_status started =
        driver->upload(slot->queue, tables, plan->host_tables.items, bytes, err);
    const qs_status ended = driver->wait(slot->queue, started == QS_OK ? err : NULL);
    const qs_status status = started == QS_OK ? ended : started;
    if (status != QS_OK) {
        (void)driver->wait(slot->queue, NULL);
        driver->deallocate(slot->queue, tables);
        return status;
    }
    free(plan->host_tables.items);
    plan->host_tables = (qs_gpu_constants){0};
    plan->tables = tables;
    return QS_OK;
}

qs_status qs_gpu_admit(qs_gpu_executor *executor, qs_gpu_plan *plan, size_t one_row, size_t *room,
                       qs_error *err) {
    const bool present = qs_gpu_is_admitted(plan);
    QS_TRY(qs_cap_room(executor->cap, plan->table_bytes, present, one_row, room, err));
    if (present)
        return QS_OK;
    if (qs_cap_is_set(
            executor->cap)) /* other plans' rows may have all the room, the backend's own too */
        executor->slots->device->backend->reset((qs_executor *)executor);
    QS_TRY(upload_tables(executor->slots, plan, err));
    qs_cap_add_lasting(executor->cap, plan->table_bytes);
    return QS_OK;
}
