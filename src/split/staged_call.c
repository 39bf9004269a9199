#include "split/staged_call.h"

#include "split/split.h"

#include <stdlib.h>

static qs_status copy(const qs_gpu_call *call, void *to, const void *from, size_t bytes,
                      qs_error *err) {
    if (!to || !bytes)
        return QS_OK;
    const qs_status status = call->source->backend->streams->copy(call->source, call->place->stream,
                                                                  to, from, bytes, err);
    return qs_about(call->source->info.name, status, err);
}

static qs_status run_piece(qs_split *split, const qs_gpu_call *call, const qs_slice *piece,
                           void *buffer, qs_error *err) {
    const qs_slice staged = qs_slice_move(piece, buffer);
    const qs_arrays gpu = qs_slice_arrays(piece), host = qs_slice_arrays(&staged);
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        QS_TRY(copy(call, host.data[role], gpu.data[role], gpu.bytes[role], err));
    QS_TRY(qs_split_run(split, &staged, err));
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        QS_TRY(copy(call, gpu.data[role], host.data[role], gpu.bytes[role], err));
    return QS_OK;
}

qs_status qs_staged_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err) {
    qs_split split = qs_split_begin(exec, call->program, call->batch, false);
    const qs_slice whole = split.whole;
    const size_t piece_rows = qs_split_piece_rows(&split);
    const qs_slice largest = qs_slice_part(&whole, 0, piece_rows);
    const qs_arrays arrays = qs_slice_arrays(&largest);
    void *buffer = malloc(arrays.total + 1);
    qs_status status = buffer ? QS_OK : qs_fail_memory(err, "a copy of the GPU's rows");
    for (size_t first = 0; status == QS_OK && first < whole.rows; first += piece_rows) {
        const qs_slice piece = qs_slice_part(&whole, first, qs_min(piece_rows, whole.rows - first));
        status = run_piece(&split, call, &piece, buffer, err);
    }
    status = qs_split_end(&split, status, buffer, NULL, err);
    if (status == QS_OK && qs_mode_sums_weights(call->program->mode))
        status =
            copy(call, call->batch->weight_grads.data, buffer, arrays.bytes[QS_WEIGHT_GRADS], err);
    free(buffer);
    return status;
}

qs_status qs_staged_tangent_run(const qs_gpu_call *call, qs_host_run *run, void *context,
                                qs_error *err) {
    qs_batch batch = *call->tangent->outer;
    const qs_tangent_arrays given = call->tangent->view.outer;
    void *const gpu[QS_ARRAYS] = {given.parameters[0], given.parameters[1], given.cotangents,
                                  given.outputs,       given.grads[0],      given.grads[1]};
#define COUNT(matrix) (batch.matrix.rows * batch.matrix.columns)
    const size_t counts[QS_ARRAYS] = {COUNT(inputs),  COUNT(weights),     COUNT(cotangents),
                                      COUNT(outputs), COUNT(input_grads), COUNT(weight_grads)};
    size_t offsets[QS_ARRAYS + 1] = {0};
    for (qs_array_role role = QS_INPUTS; role < QS_ARRAYS; role++)
        offsets[role + 1] = offsets[role] + counts[role] * qs_real_size(batch.precision);
    char *host = malloc(offsets[QS_ARRAYS] + 1);
    if (!host)
        return qs_fail_memory(err, "a copy of the GPU's rows");
    batch.inputs.data = counts[QS_INPUTS] ? host + offsets[QS_INPUTS] : NULL;
    batch.weights.data = counts[QS_WEIGHTS] ? host + offsets[QS_WEIGHTS] : NULL;
    batch.cotangents.data = counts[QS_COTANGENTS] ? host + offsets[QS_COTANGENTS] : NULL;
    batch.outputs.data = host + offsets[QS_OUTPUTS];
    batch.input_grads.data = counts[QS_INPUT_GRADS] ? host + offsets[QS_INPUT_GRADS] : NULL;
    batch.weight_grads.data = counts[QS_WEIGHT_GRADS] ? host + offsets[QS_WEIGHT_GRADS] : NULL;
    batch.kept = NULL;

    qs_status status = QS_OK;
    for (qs_array_role role = QS_INPUTS; status == QS_OK && role < QS_OUTPUTS; role++)
        status = copy(call, gpu[role] ? host + offsets[role] : NULL, gpu[role],
                      offsets[role + 1] - offsets[role], err);
    if (status == QS_OK)
        status = run(context, &batch, err);
    for (qs_array_role role = QS_OUTPUTS; status == QS_OK && role < QS_ARRAYS; role++)
        status =
            copy(call, gpu[role], host + offsets[role], offsets[role + 1] - offsets[role], err);
    free(host);
    return status;
}
