/* A chunk takes the columns forward, which leaves M in their stored kets. It then runs its own
 * rows, whose untiled passes are products with M. Their slopes become the columns' stored bras, and
 * the columns go backward. The scratch begins with that of the rows' code. */
#include "gpu/runtime/linear.h"

#include "gpu/runtime/launch.h"

enum {
    LEAST_PART_ROWS = 256,
    MOST_PART_ROWS = 1 << 14 /* the slopes of a part are added up without compensation */
};

typedef struct layout {
    qs_fixed_rows fixed;
    qs_linear_arguments args;
    qs_real_matrix slope_parts;
    unsigned parts;
    size_t reals;
} layout;

static unsigned length_of(const qs_linear_form *form) {
    return (unsigned)qs_round_up((size_t)form->n_columns * (form->real_start ? 1 : 2), 4);
}

static size_t count_tiles(size_t height, size_t width) {
    return qs_divide_up(height, QS_PRODUCT_TILE) * qs_divide_up(width, QS_PRODUCT_TILE);
}

static qs_real_matrix take_matrix(layout *self, size_t height, unsigned width) {
    return (qs_real_matrix){qs_gpu_take_reals(&self->reals, height * width), width};
}

/* The kets or the bras, in a scratch that begins at `first`. */
static qs_real_matrix stored(qs_states states, unsigned first, bool bras) {
    const unsigned width = 2U << states.n_bits;
    return (qs_real_matrix){first + states.offset + bras * width, states.count * width};
}

static layout lay_out(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits, size_t rows) {
    const qs_linear_form *form = shortcut->form;
    const qs_gpu_chunk own = qs_gpu_lay_out(&shortcut->code, limits, rows);
    const unsigned length = length_of(form), width = 2U << form->rows->n_bits;
    layout self = {.args = {.kets = stored(own.sweep.states, 0, false),
                            .bras = stored(own.sweep.states, 0, true),
                            .rows = (unsigned)rows,
                            .n_bits = form->rows->n_bits,
                            .start_bits = form->start_bits,
                            .n_columns = form->n_columns,
                            .parts = form->real_start ? 1 : 2,
                            .length = length},
                   .reals = own.reals};
    qs_linear_arguments *args = &self.args;
    args->starts = take_matrix(&self, rows, length);
    args->start_bras = take_matrix(&self, qs_linear_passes_bra(form) ? rows : 0, length);
    args->matrix = take_matrix(&self, length, width);
    if (qs_linear_wants_slopes(form)) {
        const size_t filling = limits->compute_units / count_tiles(length, width);
        self.parts = (unsigned)qs_max(qs_min(filling, rows / LEAST_PART_ROWS),
                                      qs_divide_up(rows, MOST_PART_ROWS));
        self.slope_parts = take_matrix(&self, (size_t)self.parts * length, width);
        args->slopes = self.parts > 1 ? take_matrix(&self, length, width) : self.slope_parts;
        self.fixed.counts[QS_WEIGHT_GRADS] = form->columns->n_weights;
    }
    qs_fixed_rows_place(&self.fixed, shortcut, limits, &self.reals);
    const qs_states columns =
        qs_gpu_lay_out(&shortcut->fixed, limits, form->n_columns).sweep.states;
    args->column_kets = stored(columns, self.fixed.offsets[QS_SCRATCH], false);
    args->column_bras = stored(columns, self.fixed.offsets[QS_SCRATCH], true);
    return self;
}

size_t qs_gpu_linear_reals(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits,
                           size_t rows) {
    return lay_out(shortcut, limits, rows).reals;
}

qs_linear_rates qs_gpu_linear_rates(const qs_gpu_shortcut *shortcut, const qs_gpu_limits *limits) {
    /* The work that takes as long as one multiply-add of a tile, and as the traffic of one stored
     * real that goes with each product. */
    static const double by_tensors = 0.8, plainly = 1.6, for_real = 130;
    const qs_linear_form *form = shortcut->form;
    const size_t length = length_of(form), width = (size_t)2 << form->rows->n_bits;
    const double tiled = (double)count_tiles(length, width) * QS_PRODUCT_TILE * QS_PRODUCT_TILE;
    const double product =
        tiled * (qs_gpu_uses_tensor_cores(shortcut, limits) ? by_tensors : plainly) +
        for_real * (double)width;
    return (qs_linear_rates){
        .product = product / (double)(width * form->n_columns * (form->real_start ? 1 : 2)),
        .entry = for_real,
        .fixed = qs_gpu_launch_work(limits) * (qs_linear_wants_slopes(form) ? 20 : 10),
        .columns = 1.2,
        .grain = qs_gpu_wave_rows(&shortcut->fixed, limits)};
}

/* Divides the depth into `parts` parts. */
static qs_status multiply(const qs_launcher *to, qs_real_product_arguments args, unsigned parts) {
    args.part_depth = (unsigned)qs_round_up(qs_divide_up(args.depth, parts), 4);
    args.tensor_cores = qs_gpu_uses_tensor_cores(to->code->shortcut, &to->slot->limits);
    return QS_LAUNCH_SHORTCUT(
        to, QS_KERNEL_REAL_PRODUCT,
        parts * count_tiles(args.height, args.width) << QS_SHORTCUT_GROUP_BITS, &args);
}

static qs_status apply(const qs_launcher *to, const qs_linear_arguments *args) {
    QS_TRY(QS_LAUNCH_SHORTCUT(to, QS_KERNEL_PACK_STARTS, (size_t)args->rows * args->length, args));
    return multiply(to,
                    (qs_real_product_arguments){
                        args->starts, args->matrix, args->kets, .left_is_transposed = true,
                        .height = args->rows, .width = args->matrix.stride, .depth = args->length},
                    1);
}

static qs_status find_slopes(const qs_launcher *to, const layout *self) {
    const qs_linear_arguments *args = &self->args;
    const unsigned width = args->matrix.stride;
    QS_TRY(multiply(to,
                    (qs_real_product_arguments){args->starts, args->bras, self->slope_parts,
                                                .height = args->length, .width = width,
                                                .depth = args->rows},
                    self->parts));
    if (self->parts > 1)
        QS_TRY(qs_gpu_add_arrays(to, (qs_parts_arguments){.from = self->slope_parts.offset,
                                                          .to = args->slopes.offset,
                                                          .count = args->length * width,
                                                          .parts = self->parts}));
    return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_UNPACK_SLOPES, (size_t)args->n_columns * width, args);
}

static qs_status undo(const qs_launcher *to, const qs_linear_arguments *args) {
    const unsigned width = args->matrix.stride;
    QS_TRY(multiply(to,
                    (qs_real_product_arguments){args->bras, args->matrix, args->start_bras,
                                                .left_is_transposed = true,
                                                .right_is_transposed = true, .height = args->rows,
                                                .width = args->length, .depth = width},
                    1));
    return QS_LAUNCH_SHORTCUT(to, QS_KERNEL_UNPACK_STARTS, (size_t)args->rows * width, args);
}

qs_status qs_gpu_run_linear_pass(const qs_launcher *to, size_t rows, bool backward) {
    const qs_gpu_shortcut *shortcut = to->code->shortcut;
    const layout self = lay_out(shortcut, &to->slot->limits, rows);
    if (!backward)
        return apply(to, &self.args);
    if (qs_linear_wants_slopes(shortcut->form))
        QS_TRY(find_slopes(to, &self));
    return qs_linear_passes_bra(shortcut->form) ? undo(to, &self.args) : QS_OK;
}

qs_status qs_gpu_launch_linear(const qs_launcher *to, const qs_slice *chunk) {
    const qs_gpu_shortcut *shortcut = to->code->shortcut;
    const layout self = lay_out(shortcut, &to->slot->limits, chunk->rows);
    const qs_linear_arguments *args = &self.args;
    const qs_slice rows = {
        .program = &shortcut->rows, .precision = chunk->precision, .rows = chunk->rows};
    QS_TRY(qs_fixed_rows_write_inputs(to, &self.fixed));
    QS_TRY(qs_fixed_rows_run(to, &self.fixed, qs_gpu_launch_forward));
    QS_TRY(QS_LAUNCH_SHORTCUT(to, QS_KERNEL_PACK_MATRIX, (size_t)args->length * args->matrix.stride,
                              args));
    QS_TRY(qs_gpu_launch_sweeps(to->slot, to->code, &rows, to->err));
    if (!qs_linear_wants_slopes(shortcut->form))
        return QS_OK;
    QS_TRY(qs_fixed_rows_run(to, &self.fixed, qs_gpu_launch_backward));
    return qs_gpu_add_arrays(to, (qs_parts_arguments){.from = self.fixed.offsets[QS_WEIGHT_GRADS],
                                                      .count = shortcut->form->columns->n_weights,
                                                      .parts = 1,
                                                      .to_weights = true});
}
