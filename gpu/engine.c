/* The life of engines and plans. */
#include "gpu/engine.h"

#include <math.h>
#include <stdlib.h>

qs_estimate qs_gpu_estimate(const qs_device *device, const qs_slice *whole) {
    /* The best that any device is likely to do: multiply-adds per second for each unit, which for a
     * GPU holds a tile of amplitudes, and bytes per second to and from the host. */
    static const double gpu_unit = 2.6e11, host_unit = 2e10, link = 5e10;
    enum { TILE_BITS = QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_SLOTS };
    const qs_program *program = whole->program;
    const double peak = device->units * (device->is_host ? host_unit : gpu_unit) /
                        (whole->precision == QS_FLOAT64 ? 2 : 1);
    const double computing = qs_slice_work(whole) / peak;
    const double copying = whole->stopwatch ? 0 : (double)qs_slice_row_bytes(whole) / link;
    const size_t units = copying > computing ? 1 : device->units;
    return (qs_estimate){
        .latency = 1.5e-5,
        .per_row = fmax(computing, copying),
        .grain = qs_max(1, units << TILE_BITS >> qs_max(program->n_bits, QS_GPU_MANY_SLOTS))};
}

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_cap cap,
                      qs_engine **out, qs_error *err) {
    qs_gpu_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return qs_fail_memory(err, "the device");
    engine->cap = cap;
    for (size_t i = 0; i < QS_MAX_TRACKS; i++)
        engine->frames[i] = (qs_gpu_frame){.driver = driver, .device = device};
    const qs_status status = qs_gpu_frame_open(engine->frames, err);
    if (status == QS_OK)
        *out = (qs_engine *)engine;
    else
        free(engine);
    return status;
}

qs_status qs_gpu_reopen(qs_gpu_engine *engine, qs_error *err) {
    qs_gpu_frame first = {.driver = engine->frames->driver, .device = engine->frames->device};
    QS_TRY(qs_gpu_frame_open(&first, err));
    for (size_t i = 0; i < QS_MAX_TRACKS; i++)
        qs_gpu_frame_close(&engine->frames[i]);
    engine->frames[0] = first;
    engine->leader = NULL;
    engine->cap.kept = 0;
    engine->cap.frozen = false;
    engine->opening++;
    return QS_OK;
}

void qs_gpu_reset(qs_engine *engine) {
    qs_gpu_engine_of(engine)->leader = NULL;
    for (size_t i = 0; i < QS_MAX_TRACKS; i++) {
        qs_gpu_frame *frame = &qs_gpu_engine_of(engine)->frames[i];
        if (frame->pinned_capacity) /* without it, the frame has started nothing */
            (void)frame->driver->wait(frame->queue, NULL);
        qs_gpu_frame_empty(frame);
    }
}

size_t qs_gpu_held(qs_engine *engine) {
    size_t bytes = 0;
    for (size_t i = 0; i < QS_MAX_TRACKS; i++) {
        const qs_gpu_frame *frame = &qs_gpu_engine_of(engine)->frames[i];
        bytes += frame->pinned_capacity;
        for (unsigned role = 0; role < QS_GPU_BUFFERS; role++)
            bytes += frame->capacities[role];
    }
    return bytes;
}

void qs_gpu_close(qs_engine *engine) {
    for (size_t i = 0; i < QS_MAX_TRACKS; i++)
        qs_gpu_frame_close(&qs_gpu_engine_of(engine)->frames[i]);
    free(engine);
}

static void empty_plan(qs_gpu_engine *engine, qs_gpu_plan *plan) {
    if (plan->tables.address && plan->opening == engine->opening) {
        engine->frames->driver->deallocate(engine->frames->queue, plan->tables);
        engine->cap.kept -= plan->table_bytes;
    }
    free(plan->host_tables.items);
    free(plan->code.passes.items);
}

/* Replaces what `plan` holds. A failure leaves it as it was. */
static qs_status encode(qs_gpu_engine *engine, const qs_program *program, qs_precision precision,
                        unsigned group_bits, qs_gpu_plan *plan, qs_error *err) {
    qs_gpu_plan fresh = {.code.capped = engine->cap.max_memory, .opening = engine->opening};
    qs_status status =
        qs_gpu_encode(program, precision, group_bits, &fresh.code, &fresh.host_tables, err);
    fresh.table_bytes = fresh.host_tables.count * sizeof *fresh.host_tables.items;
    if (status == QS_OK)
        status = qs_gpu_check_size(&fresh.code, &engine->frames->limits, err);
    empty_plan(engine, status == QS_OK ? plan : &fresh);
    if (status == QS_OK)
        *plan = fresh;
    return status;
}

qs_status qs_gpu_make_plan(qs_engine *opaque_engine, const qs_program *program,
                           qs_precision precision, qs_plan **out, qs_error *err) {
    qs_gpu_engine *engine = qs_gpu_engine_of(opaque_engine);
    qs_gpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    const qs_status status =
        encode(engine, program, precision, engine->frames->limits.group_bits, plan, err);
    if (status == QS_OK)
        *out = (qs_plan *)plan;
    else
        free(plan);
    return status;
}

qs_status qs_gpu_replan(qs_gpu_engine *engine, qs_gpu_plan *plan, unsigned group_bits,
                        qs_error *err) {
    return encode(engine, plan->code.program, plan->code.module.precision, group_bits, plan, err);
}

void qs_gpu_release(qs_engine *engine, qs_plan *plan) {
    empty_plan(qs_gpu_engine_of(engine), (qs_gpu_plan *)plan);
    free(plan);
}

static qs_status upload_tables(const qs_gpu_frame *frame, qs_gpu_plan *plan, qs_error *err) {
    const size_t bytes = plan->table_bytes;
    const qs_gpu_driver *driver = frame->driver;
    qs_gpu_buffer tables = {.address = 0};
    QS_TRY(driver->allocate(frame->queue, bytes, &tables, err));
    const qs_status started =
        driver->upload(frame->queue, tables, plan->host_tables.items, bytes, err);
    const qs_status ended = driver->wait(frame->queue, started == QS_OK ? err : NULL);
    const qs_status status = started == QS_OK ? ended : started;
    if (status != QS_OK) {
        (void)driver->wait(frame->queue, NULL);
        driver->deallocate(frame->queue, tables);
        return status;
    }
    free(plan->host_tables.items);
    plan->host_tables = (qs_gpu_tables){0};
    plan->tables = tables;
    return QS_OK;
}

qs_status qs_gpu_admit(qs_gpu_engine *engine, qs_gpu_plan *plan, size_t one_row, size_t *room,
                       qs_error *err) {
    const bool present = qs_gpu_is_admitted(plan);
    QS_TRY(qs_cap_room(&engine->cap, plan->table_bytes, present, one_row, room, err));
    if (present)
        return QS_OK;
    if (engine->cap.max_memory) /* other plans' rows may have all the room, the backend's own too */
        engine->frames->device->backend->reset((qs_engine *)engine);
    QS_TRY(upload_tables(engine->frames, plan, err));
    engine->cap.kept += plan->table_bytes;
    return QS_OK;
}
