#include "split/staged_call.h"

#include "split/split.h"

#include <stdlib.h>

static qs_status copy(const qs_gpu_call *call, void *to, const void *from, size_t bytes,
                      qs_error *err) {
    if (!to || !bytes)
        return QS_OK;
    const qs_status status =
        call->home->backend->streams->copy(call->home, call->place->stream, to, from, bytes, err);
    return qs_about(call->home->info.name, status, err);
}

static qs_status run_piece(qs_split *split, const qs_gpu_call *call, const qs_slice *piece,
                           void *block, qs_error *err) {
    const qs_slice staged = qs_slice_move(piece, block);
    const qs_arrays card = qs_slice_arrays(piece), host = qs_slice_arrays(&staged);
    for (qs_array_role role = QS_INPUTS; role < QS_OUTPUTS; role++)
        QS_TRY(copy(call, host.data[role], card.data[role], card.bytes[role], err));
    QS_TRY(qs_split_run(split, &staged, err));
    for (qs_array_role role = QS_OUTPUTS; role < QS_ARRAYS; role++)
        QS_TRY(copy(call, card.data[role], host.data[role], card.bytes[role], err));
    return QS_OK;
}

qs_status qs_staged_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err) {
    qs_split split = qs_split_begin(exec, call->program, call->batch, false);
    const qs_slice whole = split.whole;
    const size_t piece_rows = qs_split_piece_rows(&split);
    const qs_slice largest = qs_slice_part(&whole, 0, piece_rows);
    const qs_arrays arrays = qs_slice_arrays(&largest);
    void *block = malloc(arrays.total + 1);
    qs_status status = block ? QS_OK : qs_fail_memory(err, "a copy of the card's rows");
    for (size_t first = 0; status == QS_OK && first < whole.rows; first += piece_rows) {
        const qs_slice piece = qs_slice_part(&whole, first, qs_min(piece_rows, whole.rows - first));
        status = run_piece(&split, call, &piece, block, err);
    }
    status = qs_split_end(&split, status, block, NULL, err);
    if (status == QS_OK && qs_mode_sums_weights(call->program->mode))
        status =
            copy(call, call->batch->weight_grads.data, block, arrays.bytes[QS_WEIGHT_GRADS], err);
    free(block);
    return status;
}
