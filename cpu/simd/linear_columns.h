/* Part of the SIMD body: makes the matrix of a linear form, and takes its slopes back to the
 * weights. The columns go through the ordinary sweeps as rows would, with one in each lane. */
#ifndef QS_CPU_SIMD_LINEAR_COLUMNS_H
#define QS_CPU_SIMD_LINEAR_COLUMNS_H

#include "cpu/simd/matrix_product.h"
#include "cpu/simd/narrow_rows.h"

QS_INLINE bands bands_in(void *memory, qs_cpu_bands place) {
    return (bands){(real *)memory + place.offset, place.stride};
}

/* A half turn from its sine and cosine would leave traces of the other basis states, whose products
 * soon become subnormal. So the quaternions are set here, and exactly. */
static void choose_basis_states(const qs_program *columns, const workspace *space, size_t vector) {
    const real_bits numbers = lane_numbers() + (scalar_bits)(vector * QS_LANES);
    for (uint32_t g = 0; g < columns->row_angles.n_quaternions; g++) {
        const qs_angle_factor *factor = &columns->row_angles.factors.items[g];
        const real bit = blend(-(numbers >> factor->half_angle.source & 1), qs_splat(1), (real){0});
        space->quaternions[g] = factor->axis == QS_AXIS_X ? (qs_quaternion){.w = 1 - bit, .x = bit}
                                                          : (qs_quaternion){.w = 1 - bit, .y = bit};
    }
}

/* A vector of columns of M is one band of A for a real start, and otherwise two. */
static void store_columns(const qs_cpu_linear_task *linear, const workspace *space, size_t vector) {
    const qs_cpu_linear_layout *layout = linear->layout;
    const bands matrix = bands_in(linear->shared, layout->matrix);
    const size_t parts = layout->form->real_start ? 1 : 2;
    for (size_t half = 0; half < parts; half++) {
        const size_t band = parts * vector + half;
        qs_amplitude *to = (qs_amplitude *)(matrix.at + band * matrix.stride);
        for (size_t i = 0; i < space->size; i++) {
            const qs_amplitude m = space->ket[i];
            to[i] = parts == 1 ? m
                               : (qs_amplitude){interleave(m.re, -m.im, half),
                                                interleave(m.im, m.re, half)};
        }
        if (qs_linear_passes_bra(layout->form))
            transpose_band(matrix, band, layout->height,
                           bands_in(linear->shared, layout->transposed_matrix));
    }
}

/* Makes the vectors of columns from `first` up to `end`. */
static void make_columns(const qs_cpu_task *task, const qs_cpu_linear_task *linear, size_t first,
                         size_t end) {
    const qs_cpu_schedule *schedule = task->schedule;
    const workspace space = lay_out(task->program, schedule, task->workspace, false);
    for (size_t v = first; v < end && qs_slice_goes_on(&task->slice); v++) {
        choose_basis_states(task->program, &space, v);
        build_start(task, &space);
        sweep_forward(task, &space, schedule->n_product_groups, schedule->groups->list.count);
        store_columns(linear, &space, v);
    }
}

/* One vector of the slopes of A, added up over the threads in their order. */
QS_INLINE real slopes_at(const qs_cpu_linear_task *linear, size_t at) {
    typedef double doubles __attribute__((vector_size(QS_LANES * sizeof(double))));
    const char *totals = linear->workspaces + linear->layout->slope_totals * sizeof(real);
    doubles sum = {0}, part;
    for (size_t t = 0; t < linear->n_workspaces; t++, totals += linear->workspace_stride) {
        memcpy(&part, totals + at * sizeof part, sizeof part);
        sum += part;
    }
    return __builtin_convertvector(sum, real);
}

/* Sets the ket to a vector of columns of M, and the bra to their slopes. */
static void load_columns(const qs_cpu_linear_task *linear, const workspace *space, size_t vector) {
    const qs_cpu_linear_layout *layout = linear->layout;
    const bands matrix = bands_in(linear->shared, layout->matrix);
    const bool is_real = layout->form->real_start;
    const size_t low = (is_real ? vector : 2 * vector) * matrix.stride, high = low + matrix.stride;
    for (size_t i = 0, re = 0, im = 1; i < space->size; i++, re += 2, im += 2) {
        const qs_amplitude slopes = {slopes_at(linear, low + re), slopes_at(linear, low + im)};
        if (is_real) {
            space->ket[i] = (qs_amplitude){matrix.at[low + re], matrix.at[low + im]};
            space->bra[i] = slopes;
            continue;
        }
        const qs_amplitude more = {slopes_at(linear, high + re), slopes_at(linear, high + im)};
        space->ket[i] = (qs_amplitude){every_other(matrix.at[low + re], matrix.at[high + re], 0),
                                       every_other(matrix.at[low + im], matrix.at[high + im], 0)};
        space->bra[i] =
            (qs_amplitude){every_other(slopes.re, more.re, 0) + every_other(slopes.im, more.im, 1),
                           every_other(slopes.im, more.im, 0) - every_other(slopes.re, more.re, 1)};
    }
}

/* Sets the task's totals from the slopes of the vectors of columns from `first` up to `end`. The
 * lanes past the last column have no slopes, and so add nothing. */
static void finish_columns(const qs_cpu_task *task, const qs_cpu_linear_task *linear, size_t first,
                           size_t end) {
    const qs_cpu_schedule *schedule = task->schedule;
    const workspace space = lay_out(task->program, schedule, task->workspace, false);
    begin_task(task, &space);
    for (size_t v = first; v < end && qs_slice_goes_on(&task->slice); v++) {
        choose_basis_states(task->program, &space, v);
        load_columns(linear, &space, v);
        sweep_backward(task, &space, schedule->backward.first_visited,
                       schedule->groups->list.count);
        if ((end - v - 1) % VECTORS_PER_SUM == 0)
            carry_totals(task, &space);
    }
}

#endif
