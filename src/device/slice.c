#include "device/slice.h"

qs_slice qs_slice_of(const qs_batch *batch, const qs_program *program) {
    const qs_mode mode = program->mode;
    return (qs_slice){
        .program = program,
        .precision = batch->precision,
        .rows = batch->outputs.rows,
        .inputs = batch->inputs.columns ? batch->inputs.data : NULL,
        .weights = batch->weights.columns ? batch->weights.data : NULL,
        .cotangents = mode.input_grads || mode.weight_grads ? batch->cotangents.data : NULL,
        .draws = batch->shots ? (qs_draws){batch->outputs.columns, batch->shots->seed,
                                           batch->shots->first_row}
                              : (qs_draws){0},
        .outputs = batch->outputs.data,
        .input_grads = mode.input_grads ? batch->input_grads.data : NULL,
        .weight_grads = mode.weight_grads && mode.row_weights ? batch->weight_grads.data : NULL,
        .threads = 1,
        .allows_nonfinite_grads = batch->flags & QS_ALLOW_NONFINITE_GRADS};
}

static qs_slice with_data(qs_slice slice, void *const *data) {
    slice.inputs = data[QS_INPUTS];
    slice.weights = data[QS_WEIGHTS];
    slice.cotangents = data[QS_COTANGENTS];
    slice.outputs = data[QS_OUTPUTS];
    slice.input_grads = data[QS_INPUT_GRADS];
    slice.weight_grads = data[QS_WEIGHT_GRADS];
    return slice;
}

static qs_arrays arrays_of(const qs_slice *slice, size_t rows) {
    const qs_program *program = slice->program;
    const qs_mode mode = program->mode;
    const size_t size = qs_real_size(slice->precision);
    const size_t inputs = rows * program->n_inputs * size,
                 outputs =
                     rows * (program->n_outputs * size + slice->draws.shots * sizeof(uint64_t));
    const size_t weights = (mode.row_weights ? rows : 1) * program->n_weights * size;
    qs_arrays arrays = {
        .data = {(void *)slice->inputs, (void *)slice->weights, (void *)slice->cotangents,
                 slice->outputs, slice->input_grads, slice->weight_grads},
        .bytes = {inputs, weights, mode.input_grads || mode.weight_grads ? outputs : 0, outputs,
                  mode.input_grads ? inputs : 0, mode.weight_grads ? weights : 0}};
    for (size_t role = 0; role < QS_ARRAYS; role++) {
        arrays.offsets[role] = arrays.total;
        arrays.total += arrays.bytes[role];
    }
    return arrays;
}

qs_arrays qs_slice_arrays(const qs_slice *slice) {
    return arrays_of(slice, slice->rows);
}

size_t qs_slice_row_bytes(const qs_slice *slice) {
    return arrays_of(slice, 1).total - arrays_of(slice, 0).total;
}

qs_slice qs_slice_part(const qs_slice *slice, size_t first, size_t rows) {
    qs_arrays skipped = arrays_of(slice, first);
    if (!slice->program->mode.row_weights)
        skipped.bytes[QS_WEIGHTS] = 0;
    for (size_t role = 0; role < QS_ARRAYS; role++)
        if (skipped.data[role])
            skipped.data[role] = (char *)skipped.data[role] + skipped.bytes[role];
    qs_slice part = with_data(*slice, skipped.data);
    part.rows = rows;
    part.draws.first_row += part.draws.shots ? first : 0;
    if (part.kept.data)
        part.kept.data += first * part.kept.row_bytes;
    return part;
}

qs_slice qs_slice_move(const qs_slice *slice, void *buffer) {
    qs_arrays arrays = qs_slice_arrays(slice);
    for (size_t role = 0; role < QS_ARRAYS; role++)
        if (arrays.data[role])
            arrays.data[role] = (char *)buffer + arrays.offsets[role];
    return with_data(*slice, arrays.data);
}
