/* Part of the SIMD body: takes a thread's rows through a narrow circuit, QS_LANES rows at a time:
 * load, prepare, forward sweep, measure, backward sweep, finish and store. The functions that
 * return a `real` return a probe for numbers that are not finite, as in transpose.h. */
#ifndef QS_CPU_SIMD_NARROW_ROWS_H
#define QS_CPU_SIMD_NARROW_ROWS_H

#include "cpu/scalar/row.h"
#include "cpu/simd/narrow_measure.h"
#include "cpu/simd/narrow_sweep.h"
#include "cpu/simd/transpose.h"

static real load_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    real probe = load(space->inputs, program->n_inputs, task->slice.inputs, rows);
    if (program->mode.row_weights)
        probe += load(space->weights, program->n_weights, task->slice.weights, rows);
    if (!task->slice.cotangents)
        return probe;
    probe += load(space->cotangents, program->n_outputs, task->slice.cotangents, rows);
    /* Spare lanes repeat the last row. Zero cotangents keep them out of the sums over rows. */
    for (size_t l = rows.count; l < QS_LANES; l++)
        for (size_t o = 0; o < program->n_outputs; o++)
            space->cotangents[o][l] = 0;
    return probe;
}

/* One factor is a quaternion as it stands, so it needs neither a product nor a correction. */
QS_INLINE qs_quaternion prepare_quaternion(const qs_angles_view *angles, unsigned number) {
    const unsigned first = angles->first_factor[number];
    if (angles->first_factor[number + 1] > first + 1)
        return qs_angles_prepare(angles, number);
    const unsigned axis = angles->factors[first].axis;
    const real zero = {0};
    real cosine, sine;
    qs_factor_sincos(angles, angles->factors[first].half_angle, &cosine, &sine);
    return (qs_quaternion){cosine, axis == QS_AXIS_X ? sine : zero, axis == QS_AXIS_Y ? sine : zero,
                           axis == QS_AXIS_Z ? sine : zero};
}

static void prepare_rows(const qs_cpu_task *task, const workspace *space) {
    const qs_angle_program *angles = &task->program->row_angles;
    qs_angles_evaluate(&space->angles);
    for (unsigned g = 0; g < angles->n_quaternions; g++)
        space->quaternions[g] = prepare_quaternion(&space->angles, g);
    if (angles->matrices.count)
        qs_matrices_prepare_all(angles, &space->angles, space->entries, space->panels);
}

/* Completes the edges of the per-row angle program, after the backward sweep. */
static void finish_rows(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    if (program->trains_embeddings) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        unembed(&view, space->bra);
        qs_start_finish_all(&view, &space->angles);
    }
    for (size_t e = 0; e < program->row_angles.n_trained_entries; e++)
        qs_entry_finish(&space->angles, program->row_angles.entries.items, e, space->slopes[e]);
    qs_angles_unwind(&space->angles);
}

/* Stores the gradients of `count` inputs or weights. Their values in `sources` are not needed any
 * more, so that array holds the gradients on their way out. */
static real store_gradients(const workspace *space, real *sources, unsigned first, unsigned count,
                            void *matrix, row_range rows) {
    for (unsigned i = 0; i < count; i++)
        sources[i] = qs_angles_gradient(&space->angles, first + i);
    return store(sources, count, matrix, rows);
}

static real store_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_slice *slice = &task->slice;
    const qs_angles_view *angles = &space->angles;
    real probe = store(space->outputs, task->program->n_outputs, slice->outputs, rows);
    if (slice->input_grads)
        probe +=
            store_gradients(space, space->inputs, 0, angles->n_inputs, slice->input_grads, rows);
    if (slice->weight_grads)
        probe += store_gradients(space, space->weights, angles->n_inputs, angles->n_weights,
                                 slice->weight_grads, rows);
    if (slice->weight_sums && task->program->row_angles.reads_weights)
        for (unsigned w = 0; w < angles->n_weights; w++)
            space->weight_sums[w] += qs_angles_gradient(angles, angles->n_inputs + w);
    return probe;
}

static real draw_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    bool finite = true;
    for (size_t l = 0; l < rows.count; l++) {
        qs_cpu_row row = {
            .slice = qs_slice_part(&task->slice, rows.first + l, 1),
            .ket = {(scalar *)space->ket + l, task->slice.precision, LANE_BITS, 0, QS_PARTS}};
        row.slice.threads = 1;
        finite &= qs_cpu_draw(&row);
    }
    return qs_splat(finite ? 0 : NAN);
}

static real run_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    const qs_cpu_schedule *schedule = task->schedule;
    const bool trained = qs_program_has_backward(program);
    const real probe = load_rows(task, space, rows);
    prepare_rows(task, space);
    build_start(task, space);
    sweep_forward(task, space, schedule->n_product_groups, schedule->groups->list.count);
    if (program->mode.shots)
        return probe + draw_rows(task, space, rows);
    measure(program, task->term_groups, space->ket, space->bra, trained ? space->cotangents : NULL,
            space->outputs);
    if (trained) {
        sweep_backward(task, space, schedule->backward.first_visited, schedule->groups->list.count);
        finish_rows(task, space);
    }
    return probe + store_rows(task, space, rows);
}

/* Adds `count` sums over rows to their float64 totals, and clears them. */
static void carry_sums(double *totals, real *sums, size_t count) {
    for (size_t i = 0; i < count; i++) {
        totals[i] += add_lanes(sums[i]);
        sums[i] = (real){0};
    }
}

/* The slopes between these two parts of the totals have no sums in the workspace. */
static void carry_totals(const qs_cpu_task *task, const workspace *space) {
    const qs_angle_program *shared = &task->program->shared_angles;
    if (!qs_mode_sums_weights(task->program->mode))
        return;
    carry_sums(task->totals, (real *)space->shared_overlaps, qs_first_slope(shared, 0));
    carry_sums(task->totals + qs_backward_sums(shared), space->weight_sums,
               qs_weights_in_rows(task->program));
}

/* Clears the sums over rows, and copies the shared weights into all lanes. */
static void begin_task(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    memset(space->shared_overlaps, 0, program->shared_angles.n_trained * sizeof(qs_overlaps));
    if (qs_mode_sums_weights(program->mode))
        memset(space->weight_sums, 0, qs_weights_in_rows(program) * sizeof(real));
    memset(task->totals, 0, qs_cpu_totals(program) * sizeof *task->totals);
    for (size_t w = 0; !program->mode.row_weights && w < qs_weights_in_rows(program); w++)
        space->weights[w] = qs_splat(((const scalar *)task->slice.weights)[w]);
}

static bool run(const qs_cpu_task *task) {
    const workspace space = lay_out(task->program, task->schedule, task->workspace, false);
    const size_t rows = task->slice.rows;
    begin_task(task, &space);
    real probe = {0};
    for (size_t first = 0; first < rows;) {
        for (size_t v = 0; v < VECTORS_PER_SUM && first < rows; v++, first += QS_LANES)
            probe += run_rows(task, &space, (row_range){first, qs_min(QS_LANES, rows - first)});
        carry_totals(task, &space);
    }
    return add_lanes(probe) == 0;
}

#endif
