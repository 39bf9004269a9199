#include "cuda/tangent.h"

#include "gpu/tangent_records.h"

/* The bytes of one of the QS_SCALE_CELLS. */
enum { VALUE_BYTES = 2 * sizeof(double) };

static const qs_gpu_module module = {
    .precision = QS_FLOAT64, .group_bits = QS_CUDA_GROUP_BITS, .tangent = true};

/* The number of work-items that find scales, each for several rows if memory is to stay modest. */
static size_t count_slots(const qs_queued_call *call) {
    enum { MOST_BYTES = 64 << 20, MOST_SLOTS = 1 << 16 };
    const size_t fitting = MOST_BYTES / VALUE_BYTES / QS_SCALE_CELLS(call->tangent->shape);
    return qs_max(1, qs_min(qs_min(call->rows, MOST_SLOTS), fitting));
}

size_t qs_cuda_tangent_bytes(const qs_queued_call *call) {
    if (!call->tangent)
        return 0;
    const size_t n_values = 1 + count_slots(call) * QS_SCALE_CELLS(call->tangent->shape);
    return qs_round_up(call->tangent_bytes + n_values * VALUE_BYTES, QS_CUDA_ALIGNMENT);
}

qs_status qs_cuda_tangent_prepare(const qs_cuda_part *source, qs_error *err) {
    const qs_tangent_view *view = source->call->tangent;
    qs_cuda_stream_state *stream_state = source->stream_state;
    if (stream_state->scale_program.address)
        return QS_OK;
    if (source->call->capturing)
        return qs_fail(err, QS_ERR_ARGUMENT, QS_UNPREPARED_CAPTURE);
    const size_t bytes = QS_SCALE_PROGRAM_BYTES(view->shape);
    qs_gpu_buffer buffer;
    QS_TRY(qs_cuda_driver.load(stream_state->queue, module, err));
    QS_TRY(qs_cuda_driver.allocate(stream_state->queue, bytes, &buffer, err));
    qs_status status = qs_cuda_driver.upload(stream_state->queue, buffer, view->nodes, bytes, err);
    if (status == QS_OK)
        status = qs_cuda_driver.wait(stream_state->queue, err);
    if (status == QS_OK)
        stream_state->scale_program = buffer;
    else
        qs_cuda_driver.deallocate(stream_state->queue, buffer);
    return status;
}

qs_status qs_cuda_place_tangent(const qs_queued_call *call, void **memory, qs_error *err) {
    qs_cuda_part source = qs_cuda_part_of(call, 0);
    QS_TRY(qs_about(source.assigned->device->info.name, qs_cuda_part_prepare(&source, err), err));
    *memory = (void *)(uintptr_t)source.front; /* NOLINT(performance-no-int-to-ptr) */
    return QS_OK;
}

/* Enough work-groups for every slot, and for every element of the widest array until they would
 * fill the GPU several times. */
static size_t count_groups(const qs_cuda_part *source, const qs_tangent_arguments *args) {
    enum { WAVES = 16 };
    const qs_tangent_shape shape = args->shape;
    const size_t columns = qs_max(qs_max(shape.n_inputs, shape.n_weights), shape.block_columns);
    const size_t most = (size_t)WAVES * source->executor->slots->limits.compute_units;
    const size_t group = (size_t)1 << module.group_bits;
    return qs_max(qs_divide_up(args->n_slots, group),
                  qs_min(qs_divide_up(args->rows * columns, group), most));
}

static qs_status launch(const qs_cuda_part *source, unsigned stage, qs_error *err) {
    const qs_queued_call *call = source->call;
    const qs_tangent_arrays outer = call->tangent->outer, inner = call->tangent->inner;
#define OFFSET(array) ((array) ? (uintptr_t)(array)-source->front : 0)
    const qs_tangent_arguments args = {
        .rows = call->rows,
        .parameters = {OFFSET(inner.parameters[0]), OFFSET(inner.parameters[1])},
        .cotangents = OFFSET(inner.cotangents),
        .outputs = OFFSET(inner.outputs),
        .grads = {OFFSET(inner.grads[0]), OFFSET(inner.grads[1])},
        .peak = call->tangent_bytes,
        .values = call->tangent_bytes + VALUE_BYTES,
        .n_slots = (unsigned)count_slots(call),
        .stage = stage,
        .shape = call->tangent->shape,
        .mode = call->tangent->mode};
    const void *arrays[QS_ARRAYS] = {outer.parameters[0], outer.parameters[1], outer.cotangents,
                                     outer.outputs,       outer.grads[0],      outer.grads[1]};
    qs_gpu_buffer buffers[QS_GPU_BUFFERS] = {[QS_SCRATCH] = {.address = source->front},
                                             [QS_CONSTANT_DATA] =
                                                 source->stream_state->scale_program};
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        buffers[role].address = call->rows || role == QS_WEIGHT_GRADS ? (uintptr_t)arrays[role] : 0;
    const qs_gpu_launch one = {
        module, QS_KERNEL_SCALE_TANGENT, count_groups(source, &args), buffers, &args, sizeof args};
    qs_gpu_queue queue = *source->stream_state->queue;
    queue.stream = source->stream;
    return qs_cuda_driver.launch(&queue, &one, err);
}

qs_status qs_cuda_tangent_load(const qs_cuda_part *source, qs_error *err) {
    const qs_tangent_view *view = source->call->tangent;
    if (!view || !source->call->rows)
        return QS_OK;
    QS_TRY(launch(source, QS_TANGENT_LOAD, err));
    if (!view->outer.cotangents)
        return QS_OK;
    QS_TRY(launch(source, QS_TANGENT_COTANGENTS, err));
    return view->mode.single ? launch(source, QS_TANGENT_SHIFT, err) : QS_OK;
}

qs_status qs_cuda_tangent_store(const qs_cuda_part *source, qs_error *err) {
    return source->call->tangent ? launch(source, QS_TANGENT_STORE, err) : QS_OK;
}
