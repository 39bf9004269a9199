#include "gpu/runtime/shortcut.h"

#include "compile/linear.h"
#include "gpu/runtime/interpolation.h"
#include "gpu/runtime/linear.h"
#include "gpu/runtime/mixed.h"

#include <math.h>

/* The fixed rows cost little in a chunk that has this many rows for each of them, and this many
 * waves. They take as long as one wave even if they are fewer. */
enum { ROWS_PER_FIXED_ROW = 16, WAVES = 4 };

/* Gives a shortcut's chunks, which have no rows if it does not exist or fit. */
static qs_gpu_choice fit(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                         qs_gpu_demand demand) {
    const qs_gpu_choice none = {NULL, 0};
    if (!shortcut || !demand.rows)
        return none;
    const size_t fixed_rows = shortcut->counting.rows;
    if (qs_gpu_fit_rows(&shortcut->fixed, limits, fixed_rows, SIZE_MAX, 0) < fixed_rows)
        return none;
    const size_t ample =
        qs_max(ROWS_PER_FIXED_ROW * fixed_rows, WAVES * qs_gpu_wave_rows(&shortcut->fixed, limits));
    const size_t wanted = qs_max(demand.rows, qs_min(demand.most_rows, ample));
    const size_t rows =
        qs_gpu_fit_rows(&shortcut->code, limits, wanted, demand.room, demand.row_bytes);
    const size_t scratch = qs_gpu_scratch_bytes(&shortcut->code, limits, rows);
    if (scratch > limits->max_allocation || scratch + rows * demand.row_bytes > demand.room)
        return none;
    return (qs_gpu_choice){&shortcut->code, rows};
}

qs_gpu_choice qs_gpu_choose(const qs_gpu_plan *plan, const qs_gpu_limits *limits,
                            qs_gpu_demand demand) {
    if (plan->code.mixed)
        return qs_gpu_choose_mixed(&plan->code, limits, demand);
    qs_gpu_choice best = {&plan->code, 0};
    const qs_gpu_choice grid = fit(plan->shortcuts[QS_INTERPOLATION], limits, demand);
    const qs_gpu_choice linear = fit(plan->shortcuts[QS_LINEAR_FORM], limits, demand);
    /* The linear form has to beat the better of the other two ways. */
    qs_program rival = *plan->code.program;
    if (grid.rows) {
        const double work = qs_gpu_interpolation_work(grid.code->shortcut, limits, grid.rows);
        if (work < rival.work || rival.mode.linear == QS_LINEAR_ALWAYS)
            best = grid;
        rival.work = fmin(rival.work, work);
    }
    if (linear.rows &&
        qs_linear_pays(&rival, qs_gpu_linear_rates(linear.code->shortcut, limits), linear.rows))
        best = linear;
    if (!best.rows)
        best.rows = qs_gpu_fit_rows(best.code, limits, demand.rows, demand.room, demand.row_bytes);
    return best;
}

qs_status qs_gpu_load_code(const qs_gpu_driver *driver, qs_gpu_queue *queue,
                           const qs_gpu_code *code, qs_error *err) {
    QS_TRY(driver->load(queue, code->module, err));
    if (!code->shortcut)
        return QS_OK;
    QS_TRY(driver->load(queue, code->shortcut->fixed.module, err));
    return driver->load(queue, qs_gpu_shortcut_module(code->module.precision), err);
}

qs_status qs_gpu_load_plan(const qs_gpu_driver *driver, qs_gpu_queue *queue,
                           const qs_gpu_plan *plan, qs_error *err) {
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++)
        if (plan->shortcuts[kind])
            QS_TRY(qs_gpu_load_code(driver, queue, &plan->shortcuts[kind]->code, err));
    return qs_gpu_load_code(driver, queue, &plan->code, err);
}

size_t qs_gpu_shortcut_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                             size_t rows) {
    return shortcut->kind == QS_INTERPOLATION ? qs_gpu_interpolation_reals(shortcut, limits, rows)
                                              : qs_gpu_linear_reals(shortcut, limits, rows);
}

qs_status qs_gpu_launch_shortcut(const qs_pipeline_slot *slot, const qs_gpu_shortcut *shortcut,
                                 const qs_slice *chunk, qs_error *err) {
    const qs_launcher to = {slot, &shortcut->code, err};
    return shortcut->kind == QS_INTERPOLATION ? qs_gpu_interpolate(&to, chunk->rows)
                                              : qs_gpu_launch_linear(&to, chunk);
}
