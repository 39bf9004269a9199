#include "simulator/jacobian.h"

#include "split/finite.h"
#include "split/split.h"

#include <stdlib.h>
#include <string.h>

static void copy_row(void *to, size_t to_row, const qs_const_matrix *from, size_t from_row,
                     size_t size) {
    const size_t bytes = from->columns * size;
    if (bytes)
        memcpy((char *)to + to_row * bytes, (const char *)from->data + from_row * bytes, bytes);
}

/* Builds `count` repeats in `buffer`, from repeat `first` on, and runs them. The repeats' gradients
 * have the layout of the caller's Jacobians, so they are written in place. */
static qs_status run_piece(qs_split *split, const qs_batch *batch, size_t first, size_t count,
                           void *buffer, qs_error *err) {
    const size_t n_outputs = split->repeats, size = qs_real_size(batch->precision);
    const qs_mode mode = split->whole.program->mode;
    qs_slice piece = split->whole;
    piece.rows = count;
    piece = qs_slice_move(&piece, buffer);
    if (mode.input_grads)
        piece.input_grads = (char *)batch->input_grads.data + first * batch->inputs.columns * size;
    if (mode.weight_grads)
        piece.weight_grads =
            (char *)batch->weight_grads.data + first * batch->weights.columns * size;
    if (!mode.row_weights)
        piece.weights = split->whole.weights;

    memset((void *)piece.cotangents, 0, count * n_outputs * size);
    for (size_t i = 0; i < count; i++) {
        const size_t row = (first + i) / n_outputs, output = (first + i) % n_outputs;
        copy_row((void *)piece.inputs, i, &batch->inputs, row, size);
        if (mode.row_weights)
            copy_row((void *)piece.weights, i, &batch->weights, batch->weights.rows == 1 ? 0 : row,
                     size);
        qs_real_set((void *)piece.cotangents, i * n_outputs + output, batch->precision, 1);
    }
    QS_TRY(qs_split_run(split, &piece, err));
    for (size_t i = 0; i < count; i++)
        qs_real_set(
            batch->outputs.data, first + i, batch->precision,
            qs_real_at(piece.outputs, i * n_outputs + (first + i) % n_outputs, batch->precision));
    return QS_OK;
}

qs_status qs_jacobian_run(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                          qs_error *err) {
    /* The splitter takes only the shape of this batch, and which of its arrays are present. The
     * data comes piece by piece. */
    qs_batch repeated = *batch;
    repeated.outputs.rows *= program->n_outputs;
    repeated.cotangents.data = batch->outputs.data;
    qs_split split = qs_split_begin(exec, program, &repeated, false);
    split.repeats = program->n_outputs;

    const size_t rows = split.whole.rows, piece_rows = qs_split_piece_rows(&split);
    const qs_slice largest = qs_slice_part(&split.whole, 0, piece_rows);
    void *buffer = malloc(qs_slice_arrays(&largest).total + 1);
    qs_status status = buffer ? QS_OK : qs_fail_memory(err, "the rows of a Jacobian");
    if (status == QS_OK && batch->weights.rows == 1)
        status = qs_check_shared_finite(&split.whole, QS_WEIGHTS, batch->weights.data, err);
    for (size_t first = 0; status == QS_OK && first < rows; first += piece_rows)
        status = run_piece(&split, batch, first, qs_min(piece_rows, rows - first), buffer, err);
    free(buffer);
    return qs_split_end(&split, status, NULL, NULL, err);
}
