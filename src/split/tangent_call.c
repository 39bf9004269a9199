#include "split/tangent_call.h"

#include "base/threads.h"
#include "kernel/tangent_math.h"
#include "split/batch.h"
#include "split/finite.h"

#include <stdlib.h>
#include <string.h>

static qs_status check_batch(qs_tangent_shape shape, const qs_batch *batch, qs_mode *mode,
                             qs_error *err) {
    const qs_circuit sizes = {
        .n_inputs = shape.n_inputs, .n_weights = shape.n_weights, .n_outputs = shape.n_outputs};
    if (batch->shots)
        return qs_fail(err, QS_ERR_ARGUMENT, "shots is given, but a tangent has no shots");
    QS_TRY(qs_batch_check_shapes(batch, &sizes, false, mode, err));
    if (batch->precision == QS_FLOAT32 && shape.order > QS_MAX_FLOAT32_ORDER)
        return qs_fail(err, QS_ERR_LIMIT,
                       "a tangent of order %u would underflow the range of float32, which allows "
                       "order %d and its gradient; use float64",
                       shape.order, QS_MAX_FLOAT32_ORDER);
    if (batch->outputs.rows > (PTRDIFF_MAX >> (QS_MAX_ORDER + 6)) /
                                  ((size_t)shape.all_inputs + shape.all_weights + shape.n_outputs))
        return qs_fail(err, QS_ERR_LIMIT, "outputs has %zu rows; no memory is that large",
                       batch->outputs.rows);
    return QS_OK;
}

qs_status qs_tangent_call_begin(qs_tangent_call *call, const qs_tangent_circuit *tangent,
                                const qs_batch *batch, qs_error *err) {
    const qs_tangent_shape shape = tangent->shape;
    qs_mode mode;
    QS_TRY(check_batch(shape, batch, &mode, err));
    const size_t rows = batch->outputs.rows, weight_rows = mode.row_weights ? rows : 1;
    const bool backward = mode.input_grads || mode.weight_grads;
    const qs_matrix none = {0}, inputs = {NULL, rows, shape.all_inputs},
                    weights = {NULL, weight_rows, shape.all_weights};
    qs_batch inner = *batch;
    inner.inputs = (qs_const_matrix){NULL, rows, shape.all_inputs};
    inner.weights = (qs_const_matrix){NULL, weight_rows, shape.all_weights};
    inner.outputs.columns = tangent->circuit->n_outputs;
    inner.cotangents = (qs_const_matrix){NULL, backward * rows, backward * inner.outputs.columns};
    inner.input_grads = mode.input_grads ? inputs : none;
    inner.weight_grads = mode.weight_grads ? weights : none;

    const qs_tangent_arrays outer = {{shape.n_inputs ? (void *)batch->inputs.data : NULL,
                                      shape.n_weights ? (void *)batch->weights.data : NULL},
                                     backward ? (void *)batch->cotangents.data : NULL,
                                     batch->outputs.data,
                                     {mode.input_grads ? batch->input_grads.data : NULL,
                                      mode.weight_grads ? batch->weight_grads.data : NULL}};
    const qs_tangent_mode how = {.single = batch->precision == QS_FLOAT32,
                                 .row_weights = mode.row_weights,
                                 .forgiving = (batch->flags & QS_ALLOW_NONFINITE_GRADS) != 0};
    *call = (qs_tangent_call){
        .outer = batch,
        .inner = inner,
        .view = {.shape = shape, .mode = how, .outer = outer, .nodes = tangent->scale_program}};
    qs_tangent_call_place(call, NULL);
    return QS_OK;
}

/* Gives the next array its place, or NULL if there is no memory yet. */
static void *take(qs_tangent_call *call, void *memory, size_t count) {
    const size_t offset = call->bytes;
    call->bytes += qs_round_up(count * qs_real_size(call->inner.precision), 16);
    return memory ? (char *)memory + offset : NULL;
}

void qs_tangent_call_place(qs_tangent_call *call, void *memory) {
    qs_batch *inner = &call->inner;
    qs_tangent_arrays *arrays = &call->view.inner;
    call->bytes = 0;
#define PLACE(matrix) take(call, memory, inner->matrix.rows * inner->matrix.columns)
    inner->inputs.data = arrays->parameters[0] = PLACE(inputs);
    inner->weights.data = arrays->parameters[1] = PLACE(weights);
    inner->cotangents.data = arrays->cotangents =
        inner->cotangents.columns ? PLACE(cotangents) : NULL;
    inner->outputs.data = arrays->outputs =
        call->view.shape.is_state ? PLACE(outputs) : call->outer->outputs.data;
    inner->input_grads.data = arrays->grads[0] =
        inner->input_grads.columns ? PLACE(input_grads) : NULL;
    inner->weight_grads.data = arrays->grads[1] =
        inner->weight_grads.columns ? PLACE(weight_grads) : NULL;
}

/* What one thread works in, and what it has found. */
typedef struct thread_part {
    qs_scale_value *values;
    size_t row_without_step; /* the first, or SIZE_MAX */
    double peak;
} thread_part;

typedef struct job {
    qs_tangent_view view;
    size_t rows, threads;
    thread_part *parts;
    double shift;
} job;

/* The first row has found its scales already, since the other rows may share some. */
static void load_rows(void *context, size_t number, size_t first, size_t end) {
    const job *self = context;
    const qs_tangent_view view = self->view;
    thread_part found = self->parts[number];
    for (qs_row_part part = {first, 0, 1}; part.row < end; part.row++) {
        if (part.row && qs_scales_by_row(&view) &&
            !qs_tangent_find_scales(&view, part.row, found.values, 1))
            found.row_without_step = qs_min(found.row_without_step, part.row);
        for (unsigned side = 0; side <= view.mode.row_weights; side++)
            qs_tangent_load(&view, side, part);
        const double peak = view.outer.cotangents ? qs_tangent_load_cotangents(&view, part, 1) : 0;
        found.peak = peak > found.peak ? peak : found.peak;
    }
    self->parts[number] = found;
}

static void shift_cotangents(void *context, size_t number, size_t first, size_t end) {
    const job self = *(const job *)context;
    (void)number;
    for (qs_row_part part = {first, 0, 1}; part.row < end; part.row++)
        (void)qs_tangent_load_cotangents(&self.view, part, self.shift);
}

static void store_rows(void *context, size_t number, size_t first, size_t end) {
    const job self = *(const job *)context;
    (void)number;
    for (qs_row_part part = {first, 0, 1}; part.row < end; part.row++) {
        qs_tangent_store(&self.view, part);
        for (unsigned side = 0; side <= self.view.mode.row_weights; side++)
            if (self.view.outer.grads[side])
                qs_tangent_store_grads(&self.view, side, part, self.shift);
    }
}

static bool is_row_finite(const void *data, size_t row, size_t columns, qs_precision precision) {
    const size_t bytes = columns * qs_real_size(precision);
    return !bytes || qs_reals_finite((const char *)data + row * bytes, bytes, precision);
}

/* Parameters that are not finite are left to the inner call, which names their column. */
static qs_status refuse_row(const qs_tangent_call *call, size_t row, qs_error *err) {
    const qs_batch *batch = call->outer;
    const qs_tangent_shape shape = call->view.shape;
    if (!is_row_finite(batch->inputs.data, row, shape.n_inputs, batch->precision) ||
        !is_row_finite(batch->weights.data, qs_parameter_row(&call->view, true, row),
                       shape.n_weights, batch->precision))
        return QS_OK;
    qs_blame_row(row, ":",
                 "the tangent of an angle is not finite, as that of sqrt is not at 0, or it is "
                 "beyond the range of the precision",
                 batch->failure, err);
    return QS_ERR_ARGUMENT;
}

static qs_status load(const qs_tangent_call *call, job *self, qs_error *err) {
    const qs_tangent_view *view = &self->view;
    const qs_const_matrix weights = call->inner.weights;
    if (!view->mode.row_weights && weights.columns) {
        memset(view->inner.parameters[1], 0, weights.columns * qs_real_size(call->inner.precision));
        qs_tangent_load(view, true, (qs_row_part){0, 0, 1});
    }
    if (self->rows && !qs_tangent_find_scales(view, 0, self->parts[0].values, 1))
        self->parts[0].row_without_step = 0;
    qs_in_ranges(self->threads, self->rows, load_rows, self);
    double peak = 0;
    size_t bad_row = SIZE_MAX;
    for (size_t t = 0; t < self->threads; t++) {
        peak = fmax(peak, self->parts[t].peak);
        bad_row = qs_min(bad_row, self->parts[t].row_without_step);
    }
    self->shift = qs_tangent_shift(view, peak);
    if (bad_row != SIZE_MAX && !view->mode.forgiving)
        QS_TRY(refuse_row(call, bad_row, err));
    if (self->shift != 1)
        qs_in_ranges(self->threads, self->rows, shift_cotangents, self);
    return QS_OK;
}

/* The inner call has found its results finite, so only their scaling can have overflowed. */
static qs_status check_range(const qs_batch *batch, qs_matrix results, qs_error *err) {
    static const char cause[] = "a derivative is beyond the range of the precision";
    if (is_row_finite(results.data, 0, results.rows * results.columns, batch->precision))
        return QS_OK;
    if (results.rows != batch->outputs.rows)
        return qs_fail(err, QS_ERR_ARGUMENT, "%s", cause);
    size_t row = 0;
    while (row + 1 < results.rows &&
           is_row_finite(results.data, row, results.columns, batch->precision))
        row++;
    qs_blame_row(row, ":", cause, batch->failure, err);
    return QS_ERR_ARGUMENT;
}

static qs_status store(const qs_tangent_call *call, job *self, qs_error *err) {
    const qs_tangent_view *view = &self->view;
    qs_in_ranges(self->threads, self->rows, store_rows, self);
    if (view->outer.grads[1] && !view->mode.row_weights)
        qs_tangent_store_grads(view, true, (qs_row_part){0, 0, 1}, self->shift);
    if (view->mode.forgiving)
        return QS_OK;
    QS_TRY(check_range(call->outer, call->outer->outputs, err));
    QS_TRY(check_range(call->outer, call->outer->input_grads, err));
    return check_range(call->outer, call->outer->weight_grads, err);
}

/* A thread is worth waking for this many numbers. */
enum { NUMBERS_FOR_THREAD = 1 << 14 };

qs_status qs_tangent_call_run(qs_tangent_call *call, size_t threads, qs_host_run *run,
                              void *context, qs_error *err) {
    const qs_tangent_shape shape = call->view.shape;
    const size_t rows = call->outer->outputs.rows;
    const size_t numbers = rows * (shape.n_nodes + shape.all_inputs + call->inner.outputs.columns);
    threads = qs_max(1, qs_min(qs_min(threads, rows), numbers / NUMBERS_FOR_THREAD));
    /* The threads' values are a cache line apart. */
    const size_t n_values = QS_SCALE_CELLS(shape) + 64 / sizeof(qs_scale_value);
    char *memory =
        malloc(call->bytes + threads * (n_values * sizeof(qs_scale_value) + sizeof(thread_part)));
    if (!memory)
        return qs_fail_memory(err, "the rows of a tangent");
    qs_tangent_call_place(call, memory);
    qs_scale_value *values = (qs_scale_value *)(memory + call->bytes);
    job self = {call->view, rows, threads, (thread_part *)(values + threads * n_values), 1};
    for (size_t t = 0; t < threads; t++)
        self.parts[t] = (thread_part){values + t * n_values, SIZE_MAX, 0};

    qs_status status = load(call, &self, err);
    if (status == QS_OK)
        status = run(context, &call->inner, err);
    if (status == QS_OK)
        status = store(call, &self, err);
    free(memory);
    return status;
}
