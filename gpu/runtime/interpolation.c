/* The points' cotangents do not depend on their outputs. So a chunk spreads its cotangents first,
 * runs the grid once, and then interpolates. */
#include "gpu/runtime/interpolation.h"

#include "gpu/runtime/launch.h"

enum {
    GROUP_SIZE = 1 << QS_SHORTCUT_GROUP_BITS,
    GROUP_WARPS = GROUP_SIZE / QS_WARP_SIZE,
    MOST_TURNS = 256, /* a warp adds up its turns without compensation, so they must be few */
    LEAST_TURNS = 4,
    LEAST_TENSOR_AXES = 5 /* with fewer, plain arithmetic interpolates faster */
};

static size_t count_blocks(const qs_grid_arguments *grid) {
    return qs_divide_up(grid->points, QS_GRID_BLOCK);
}

static bool has_few_blocks(const qs_grid_arguments *grid) {
    return count_blocks(grid) <= QS_FEW_SPREAD_BLOCKS;
}

static bool interpolates_by_tensors(const qs_grid_arguments *grid) {
    return grid->tensor_cores && grid->n_axes >= LEAST_TENSOR_AXES;
}

static size_t count_split_items(const qs_grid_arguments *grid) {
    return QS_SPLIT_BLOCK_ITEMS * count_blocks(grid) *
           qs_divide_up(grid->n_outputs, QS_WARP_OUTPUTS);
}

/* Divides the rows into parts whose warps fill a whole number of waves. More rows never give fewer
 * parts. */
static void divide_rows(qs_grid_arguments *grid, const qs_gpu_limits *limits) {
    const size_t wave = (size_t)limits->compute_units * GROUP_WARPS << has_few_blocks(grid);
    const size_t turns = qs_divide_up(grid->rows, QS_WARP_SIZE);
    const size_t least = qs_divide_up(turns, MOST_TURNS);
    grid->part_warps = (unsigned)(qs_divide_up(count_blocks(grid), QS_SPREAD_BLOCKS) *
                                  qs_divide_up(grid->n_outputs, QS_WARP_OUTPUTS));
    const size_t filling = qs_round_up(least * grid->part_warps, wave) / grid->part_warps;
    grid->parts = (unsigned)qs_min(filling, qs_divide_up(turns, LEAST_TURNS));
    grid->turns = (unsigned)qs_divide_up(turns, grid->parts);
}

typedef struct layout {
    qs_fixed_rows fixed;
    qs_grid_arguments grid;
    size_t reals;
} layout;

static layout lay_out(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits, size_t rows) {
    enum { UNUSED_BLOCKS = 3 }; /* qs_tensor_interpolate reads ahead */
    const qs_mode mode = shortcut->fixed.program->mode;
    layout self = {.grid = shortcut->grid};
    qs_grid_arguments *grid = &self.grid;
    const size_t values = (size_t)grid->points * grid->n_outputs;
    grid->rows = (unsigned)rows;
    grid->tensor_cores = qs_gpu_uses_tensor_cores(shortcut, limits);
    self.fixed.counts[QS_OUTPUTS] = values;
    self.fixed.counts[QS_COTANGENTS] = mode.weight_grads || mode.input_grads ? values : 0;
    self.fixed.counts[QS_INPUT_GRADS] =
        mode.input_grads ? (size_t)grid->points * grid->n_inputs : 0;
    qs_fixed_rows_place(&self.fixed, shortcut, limits, &self.reals);
    grid->values = self.fixed.offsets[QS_OUTPUTS];
    if (interpolates_by_tensors(grid))
        grid->split =
            qs_gpu_take_reals(&self.reals, 4 * (count_split_items(grid) +
                                                (size_t)UNUSED_BLOCKS * QS_SPLIT_BLOCK_ITEMS));
    if (mode.weight_grads) {
        divide_rows(grid, limits);
        grid->sums = qs_gpu_take_reals(&self.reals, grid->parts * values);
    }
    return self;
}

size_t qs_gpu_interpolation_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                                  size_t rows) {
    return lay_out(shortcut, limits, rows).reals;
}

double qs_gpu_interpolation_work(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                                 size_t rows) {
    /* The work that takes as long as one multiply-add for a point and an output, and as the rest of
     * a kernel's work on one axis. */
    static const double by_tensors = 0.6, plainly = 1.5, for_inputs = 2.8, for_axis = 100;
    const qs_program *program = shortcut->fixed.program;
    const qs_grid_arguments grid = lay_out(shortcut, limits, 1).grid;
    const double points = (double)(QS_GRID_BLOCK * count_blocks(&grid));
    const double by_fours = points * (double)qs_round_up(grid.n_outputs, 4);
    const double by_warps = points * (double)qs_round_up(grid.n_outputs, QS_WARP_OUTPUTS);
    const double angles = for_axis * grid.n_axes;
    const size_t wave = qs_gpu_wave_rows(&shortcut->fixed, limits);

    /* A work-item has whole rows, so these kernels take as long for fewer rows than fill them. */
    double for_row =
        angles + (interpolates_by_tensors(&grid) ? by_tensors * by_warps : plainly * by_fours);
    for_row += program->mode.input_grads ? angles + for_inputs * by_fours : 0;
    double work = for_row * (double)qs_max(rows, (size_t)limits->compute_units * GROUP_SIZE);
    if (program->mode.weight_grads)
        work +=
            (angles + (grid.tensor_cores ? by_tensors : plainly) * 1.5 * by_warps) * (double)rows;
    work += qs_gpu_launch_work(limits) * (program->mode.weight_grads ? 6 : 4);
    work += program->work * (double)qs_max(grid.points, wave);
    return work / (double)qs_max(rows, wave);
}

/* Without gradients by the weights there are no parts, and the points get zeros. */
static qs_status spread(const qs_launcher *to, const layout *self) {
    const qs_grid_arguments *grid = &self->grid;
    QS_TRY(QS_LAUNCH_SHORTCUT(to, has_few_blocks(grid) ? QS_KERNEL_SPREAD_FEW : QS_KERNEL_SPREAD,
                              (size_t)grid->parts * grid->part_warps * QS_WARP_SIZE, grid));
    return qs_gpu_add_arrays(
        to, (qs_parts_arguments){.from = grid->sums,
                                 .to = self->fixed.offsets[QS_COTANGENTS],
                                 .count = (unsigned)self->fixed.counts[QS_COTANGENTS],
                                 .parts = grid->parts});
}

static qs_status write_outputs(const qs_launcher *to, const qs_grid_arguments *grid) {
    if (!interpolates_by_tensors(grid))
        return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_INTERPOLATE,
                                  qs_divide_up(grid->rows, QS_INTERPOLATED_ROWS), grid);
    QS_TRY(QS_LAUNCH_SHORTCUT(to, QS_KERNEL_SPLIT_GRID, count_split_items(grid), grid));
    return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_TENSOR_INTERPOLATE, grid->rows, grid);
}

qs_status qs_gpu_interpolate(const qs_launcher *to, size_t rows) {
    const layout self = lay_out(to->code->shortcut, &to->slot->limits, rows);
    QS_TRY(qs_fixed_rows_write_inputs(to, &self.fixed));
    QS_TRY(spread(to, &self));
    QS_TRY(qs_fixed_rows_run(to, &self.fixed, qs_gpu_launch_chunk));
    QS_TRY(write_outputs(to, &self.grid));
    return QS_LAUNCH_SHORTCUT(
        to, QS_KERNEL_DIFFERENTIATE,
        self.fixed.counts[QS_INPUT_GRADS] ? qs_divide_up(rows, QS_INTERPOLATED_ROWS) : 0,
        &self.grid);
}
