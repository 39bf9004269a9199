#include "gpu/engine.h"

#include "base/clock.h"
#include "gpu/pipeline.h"

#include <math.h>
#include <stdlib.h>

typedef struct gpu_engine {
    qs_gpu_frame frames[QS_GPU_FRAMES]; /* the first is always open, and the others once needed */
} gpu_engine;

typedef struct gpu_plan {
    qs_gpu_code code;
    qs_gpu_buffer tables;
} gpu_plan;

static qs_gpu_frame *frames_of(qs_engine *engine) {
    return ((gpu_engine *)engine)->frames;
}

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_engine **out,
                      qs_error *err) {
    gpu_engine *engine = malloc(sizeof *engine);
    if (!engine)
        return qs_fail_memory(err, "the device");
    for (size_t i = 0; i < QS_GPU_FRAMES; i++)
        engine->frames[i] = (qs_gpu_frame){.driver = driver, .device = device};
    const qs_status status = qs_gpu_frame_open(engine->frames, err);
    if (status == QS_OK)
        *out = (qs_engine *)engine;
    else
        free(engine);
    return status;
}

void qs_gpu_close(qs_engine *engine) {
    for (size_t i = 0; i < QS_GPU_FRAMES; i++)
        qs_gpu_frame_close(&frames_of(engine)[i]);
    free(engine);
}

static qs_status upload_tables(qs_gpu_frame *frame, const qs_gpu_tables *tables, qs_gpu_buffer *out,
                               qs_error *err) {
    const qs_gpu_driver *driver = frame->driver;
    const size_t bytes = tables->count * sizeof *tables->items;
    QS_TRY(driver->allocate(frame->queue, bytes, out, err));
    const qs_status started = driver->upload(frame->queue, *out, tables->items, bytes, err);
    const qs_status ended = driver->wait(frame->queue, started == QS_OK ? err : NULL);
    const qs_status status = started == QS_OK ? ended : started;
    if (status != QS_OK)
        driver->deallocate(frame->queue, *out);
    return status;
}

qs_status qs_gpu_plan(qs_engine *engine, const qs_program *program, qs_precision precision,
                      qs_plan **out, qs_error *err) {
    qs_gpu_frame *frame = frames_of(engine);
    gpu_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    qs_gpu_tables tables = {0};
    qs_status status =
        qs_gpu_encode(program, precision, frame->limits.group_bits, &plan->code, &tables, err);
    if (status == QS_OK)
        status = upload_tables(frame, &tables, &plan->tables, err);
    free(tables.items);
    if (status == QS_OK)
        *out = (qs_plan *)plan;
    else
        free(plan);
    return status;
}

void qs_gpu_release(qs_engine *engine, qs_plan *plan) {
    const qs_gpu_frame *frame = frames_of(engine);
    frame->driver->deallocate(frame->queue, ((gpu_plan *)plan)->tables);
    free(plan);
}

qs_status qs_gpu_run(qs_engine *engine, const qs_plan *plan, const qs_slice *slice, qs_error *err) {
    const gpu_plan *self = (const gpu_plan *)plan;
    return qs_gpu_stream(frames_of(engine), &self->code, self->tables, slice, err);
}

qs_status qs_gpu_ceiling(qs_engine *engine, qs_precision precision, double *rate, qs_error *err) {
    enum { LONG_RUNS = 4 };
    static const double long_seconds = 0.01;
    qs_gpu_frame *frame = frames_of(engine);
    const qs_gpu_module module = {precision, QS_GPU_MANY_SLOTS};
    const size_t groups = (size_t)QS_GPU_GROUPS_PER_UNIT * frame->limits.compute_units;
    const size_t items = groups << frame->limits.group_bits;
    QS_TRY(frame->driver->load(frame->queue, module, err));
    QS_TRY(qs_gpu_frame_reserve(frame, QS_ROLE_SCRATCH, items * qs_real_size(precision), err));
    frame->buffers[QS_ROLE_TABLES] = (qs_gpu_buffer){.address = 0};

    /* The runs double in length until a launch's own cost no longer shows. */
    qs_ceiling_arguments args = {.repeats = 1};
    *rate = 0;
    for (int long_runs = 0; long_runs < LONG_RUNS;) {
        const double start = qs_seconds();
        QS_TRY(
            qs_gpu_frame_launch(frame, module, QS_KERNEL_CEILING, groups, &args, sizeof args, err));
        QS_TRY(frame->driver->wait(frame->queue, err));
        const double seconds = qs_seconds() - start;
        const double count = (double)items * args.repeats * QS_CEILING_STEPS * QS_CEILING_CHAINS;
        *rate = fmax(*rate, count / seconds);
        if (seconds < long_seconds)
            args.repeats *= 2;
        else
            long_runs++;
    }
    return QS_OK;
}
