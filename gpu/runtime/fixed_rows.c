#include "gpu/runtime/fixed_rows.h"

#include "gpu/runtime/scratch.h"

unsigned qs_gpu_take_reals(size_t *reals, size_t count) {
    const size_t offset = qs_round_up(*reals, QS_GPU_VIEW_ALIGNMENT / sizeof(float));
    *reals = offset + count;
    return (unsigned)offset;
}

void qs_fixed_rows_place(qs_fixed_rows *self, const qs_gpu_shortcut *shortcut,
                         const qs_gpu_limits *limits, size_t *reals) {
    const size_t rows = shortcut->counting.rows;
    self->counts[QS_INPUTS] = rows * shortcut->counting.n_inputs;
    self->counts[QS_SCRATCH] = qs_gpu_lay_out(&shortcut->fixed, limits, rows).reals;
    for (unsigned role = 0; role <= QS_SCRATCH; role++)
        self->offsets[role] = qs_gpu_take_reals(reals, self->counts[role]);
}

qs_status qs_fixed_rows_write_inputs(const qs_launcher *to, const qs_fixed_rows *self) {
    qs_counting_arguments args = to->code->shortcut->counting;
    args.to = self->offsets[QS_INPUTS];
    return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_COUNT_OUT, self->counts[QS_INPUTS], &args);
}

qs_status qs_fixed_rows_run(const qs_launcher *to, const qs_fixed_rows *self,
                            qs_status (*launch)(const qs_pipeline_slot *, const qs_gpu_code *,
                                                const qs_slice *, qs_error *)) {
    const qs_gpu_shortcut *shortcut = to->code->shortcut;
    const qs_slice rows = {.program = shortcut->fixed.program,
                           .precision = shortcut->fixed.module.precision,
                           .rows = shortcut->counting.rows};
    const size_t size = qs_real_size(rows.precision);
    qs_pipeline_slot slot = *to->slot;
    qs_status status = QS_OK;
    unsigned viewed = 0;
    while (status == QS_OK && viewed <= QS_SCRATCH) {
        if (self->counts[viewed])
            status = slot.driver->view(to->slot->buffers[QS_SCRATCH], size * self->offsets[viewed],
                                       size * self->counts[viewed], &slot.buffers[viewed], to->err);
        viewed += status == QS_OK;
    }
    if (status == QS_OK)
        status = launch(&slot, &shortcut->fixed, &rows, to->err);
    for (unsigned role = 0; slot.driver->drop_view && role < viewed; role++)
        if (self->counts[role])
            slot.driver->drop_view(slot.buffers[role]);
    return status;
}

qs_status qs_gpu_add_arrays(const qs_launcher *to, qs_parts_arguments args) {
    enum { LANE_PARTS = 16, MOST_LANE_BITS = 6 };
    while (args.parts >> args.lane_bits > LANE_PARTS && args.lane_bits < MOST_LANE_BITS)
        args.lane_bits++;
    return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_ADD_ARRAYS, (size_t)args.count << args.lane_bits,
                              &args);
}
