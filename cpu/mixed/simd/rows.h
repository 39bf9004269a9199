/* Part of the SIMD body for mixed programs: takes a task's rows, a vector of them at a time,
 * through load, prepare, the sweeps, finish and store. A wide plan loads its one row into all
 * lanes, so the same vector code runs its angle program. */
#ifndef QS_CPU_MIXED_SIMD_ROWS_H
#define QS_CPU_MIXED_SIMD_ROWS_H

#include "cpu/mixed/simd/measure.h"
#include "cpu/mixed/simd/passes.h"
#include "cpu/mixed/simd/start.h"

/* This many vectors of rows are summed in the working precision before their sum is added to a
 * float64 total. */
enum { VECTORS_PER_SUM = 16 };

static void probe_array(workspace *space, const scalar *array) {
    const size_t bytes = space->program->n_outputs * sizeof(scalar);
    if (!qs_reals_finite(array, bytes, space->task->chunk->precision))
        space->probe += NAN;
}

static void load_rows(workspace *space) {
    const qs_slice *chunk = space->task->chunk;
    const qs_program *program = space->program;
    const size_t n_outputs = program->n_outputs, first = space->rows.first * n_outputs;
    space->probe += load(space->inputs, program->n_inputs, chunk->inputs, space->rows);
    if (program->mode.row_weights)
        space->probe += load(space->weights, program->n_weights, chunk->weights, space->rows);
    if (space->wide && !program->mode.shots)
        space->outputs = (scalar *)chunk->outputs + first;
    if (!chunk->cotangents)
        return;
    if (space->wide) {
        space->cotangents = (scalar *)chunk->cotangents + first;
        probe_array(space, space->cotangents);
        return;
    }
    real *cotangents = (real *)space->cotangents;
    space->probe += load(cotangents, n_outputs, chunk->cotangents, space->rows);
    /* Spare lanes repeat the last row. Zero cotangents keep them out of the sums over rows. */
    const real_bits in_use = (real_bits)(lane_numbers() < (scalar_bits)space->rows.count);
    for (size_t o = 0; space->rows.count < QS_LANES && o < n_outputs; o++)
        cotangents[o] = blend(in_use, cotangents[o], (real){0});
}

static void prepare_rows(const workspace *space) {
    const qs_recipes *recipes = &space->mixed->per_row;
    const scalar *shared = space->task->tables[QS_SHARED_TABLE];
    real *guard = &space->table.entries[QS_GUARD_ENTRY];
    *guard = (real){0};
    qs_angles_evaluate(&space->angles);
    for (size_t r = 0; r < recipes->list.count; r++)
        qs_recipe_prepare(&space->angles, &space->table, recipes->list.items[r]);
    *guard += shared[QS_GUARD_ENTRY];
}

/* Adds up each per-row slope of a wide plan, over its lanes and over the threads, in lane 0. */
static void gather_slopes(const workspace *space) {
    const size_t n_slopes = space->mixed->per_row.n_slopes;
    real *own = tables_of(space, 0).slopes[true];
    for (size_t thread = 1; thread < space->task->threads; thread++) {
        real *other = tables_of(space, thread).slopes[true];
        for (size_t s = 0; s < n_slopes; s++)
            own[s] += other[s];
        memset(other, 0, n_slopes * sizeof(real));
    }
    for (size_t s = 0; s < n_slopes; s++)
        own[s] = (real){(scalar)add_lanes(own[s])};
}

/* Turns the per-row slopes into edges, and clears them for the next rows. */
static void finish_rows(const workspace *space) {
    const qs_recipes *recipes = &space->mixed->per_row;
    if (space->wide)
        gather_slopes(space);
    for (size_t r = 0; r < recipes->n_trained; r++)
        qs_recipe_finish(&space->angles, &space->table, recipes->list.items[r]);
    qs_angles_unwind(&space->angles);
    memset(tables_of(space, 0).slopes[true], 0, recipes->n_slopes * sizeof(real));
}

/* Stores the gradients of `count` sources, from number `first` on, by way of their values' array.
 */
static void store_gradients(workspace *space, real *values, unsigned first, unsigned count,
                            void *matrix) {
    for (unsigned i = 0; i < count; i++)
        values[i] = qs_angles_gradient(&space->angles, first + i);
    space->probe += store(values, count, matrix, space->rows);
}

static void store_rows(workspace *space) {
    const qs_slice *chunk = space->task->chunk;
    const qs_program *program = space->program;
    if (space->wide)
        probe_array(space, space->outputs);
    else
        space->probe +=
            store((real *)space->outputs, program->n_outputs, chunk->outputs, space->rows);
    if (chunk->input_grads)
        store_gradients(space, space->inputs, 0, program->n_inputs, chunk->input_grads);
    if (chunk->weight_grads)
        store_gradients(space, space->weights, program->n_inputs, program->n_weights,
                        chunk->weight_grads);
    for (unsigned w = 0; chunk->weight_sums && w < qs_weights_in_rows(program); w++)
        space->weight_sums[w] += qs_angles_gradient(&space->angles, program->n_inputs + w);
}

/* The task's next rows after those in the lanes. Returns false if there are none. */
static bool next_rows(workspace *space) {
    const qs_mixed_task *task = space->task;
    const size_t first = space->rows.count ? space->rows.first + space->rows.count : task->first;
    space->rows = (row_range){first, qs_min(qs_mixed_rows_at_once(task->plan), task->end - first)};
    return space->rows.count;
}

/* `simulate` sets the outputs of the prepared rows, and adds to the slopes. */
static bool run_rows_by(workspace *space, row_function *simulate) {
    const qs_slice *chunk = space->task->chunk;
    const qs_program *program = space->program;
    for (size_t w = 0; !program->mode.row_weights && w < qs_weights_in_rows(program); w++)
        space->weights[w] = qs_splat(((const scalar *)chunk->weights)[w]);
    for (size_t done = 1; next_rows(space); done++) {
        load_rows(space);
        prepare_rows(space);
        simulate(space);
        if (space->mixed->per_row.n_trained)
            finish_rows(space);
        if (!program->mode.shots)
            store_rows(space);
        if (done % VECTORS_PER_SUM)
            continue;
        carry_totals(space);
        if (!qs_slice_goes_on(chunk))
            break;
    }
    carry_totals(space);
    return add_lanes(space->probe) == 0;
}

static void sweep_rows(workspace *space) {
    run_steps(space, build_start, measure_rows);
    if (space->mixed->trains_start)
        add_start_slopes(space);
}

static bool run_rows(const qs_mixed_task *task) {
    workspace space = workspace_of(task);
    return run_rows_by(&space, sweep_rows);
}

#endif
