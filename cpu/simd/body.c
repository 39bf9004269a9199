/* The SIMD body: takes QS_LANES rows at a time through prepare, sweep and finish. It is built once
 * for each instruction set and precision, under the name QS_BODY. */
#include "cpu/simd/body.h"

#include "cpu/scalar/row.h"
#include "cpu/simd/columns.h"
#include "cpu/simd/matrix.h"
#include "cpu/simd/measure.h"
#include "cpu/simd/tiles.h"

static size_t place_in_sum(row_range rows) {
    return rows.first / QS_LANES % VECTORS_PER_SUM;
}

static real load_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    real probe = load(space->inputs, program->n_inputs, task->slice.inputs, rows);
    if (program->mode.row_weights)
        probe += load(space->weights, program->n_weights, task->slice.weights, rows);
    if (!task->slice.cotangents)
        return probe;
    probe += load(space->cotangents, program->n_outputs, task->slice.cotangents, rows);
    for (size_t l = rows.count; l < QS_LANES; l++)
        for (size_t o = 0; o < program->n_outputs; o++)
            space->cotangents[o][l] = 0;
    return probe;
}

static void forward(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_cpu_schedule *schedule = task->schedule;
    size_t first = schedule->n_product_ops;
    start(task, space);
    if (schedule->matrix_end) {
        sweep_forward(task, space, first, schedule->matrix_first);
        apply_matrix(space, place_in_sum(rows));
        first = schedule->matrix_end;
    }
    sweep_forward(task, space, first, schedule->groups->list.count);
}

static void backward(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    const qs_cpu_schedule *schedule = task->schedule;
    size_t end = schedule->groups->list.count;
    if (schedule->backward.first_visited < schedule->matrix_end) {
        sweep_backward(task, space, schedule->matrix_end, end);
        end = schedule->matrix_first;
        step_matrix_back(space, place_in_sum(rows),
                         schedule->backward.first_visited < end || program->trains_embeddings);
    }
    sweep_backward(task, space, schedule->backward.first_visited, end);
    if (program->trains_embeddings) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        unembed(&view, space->bra);
        qs_start_finish_all(&view, &space->angles);
    }
    qs_angles_unwind(&space->angles);
}

/* The gradients pass through the vectors of their own sources, which have served their turn. */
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
    if (slice->weight_sums && task->program->row_angles.n_edges)
        for (unsigned w = 0; w < angles->n_weights; w++)
            space->weight_sums[w] += qs_angles_gradient(angles, angles->n_inputs + w);
    return probe;
}

static real draw_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    bool finite = true;
    for (size_t l = 0; l < rows.count; l++) {
        qs_cpu_row row = {.slice = qs_slice_part(&task->slice, rows.first + l, 1),
                          .ket = {(scalar *)space->ket + l, task->slice.precision, LANE_BITS, 0}};
        row.slice.threads = 1;
        finite &= qs_cpu_draw(&row);
    }
    return qs_splat(finite ? 0 : NAN);
}

static real run_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    const bool trained = qs_program_has_backward(program);
    const real probe = load_rows(task, space, rows);
    qs_angles_evaluate(&space->angles);
    for (unsigned g = 0; g < program->row_angles.n_gates; g++)
        space->gates[g] = qs_angles_prepare(&space->angles, g);
    forward(task, space, rows);
    if (program->mode.shots)
        return probe + draw_rows(task, space, rows);
    measure(program, space->ket, space->bra, trained ? space->cotangents : NULL, space->outputs);
    if (trained)
        backward(task, space, rows);
    return probe + store_rows(task, space, rows);
}

/* Moves the sums over rows to float64. */
static void carry_totals(const qs_cpu_task *task, const workspace *space) {
    real *sums = (real *)space->shared_sums;
    for (size_t i = 0; i < qs_cpu_totals(task->program); i++) {
        task->totals[i] += add_lanes(sums[i]);
        sums[i] = (real){0};
    }
}

static bool run(const qs_cpu_task *task) {
    const qs_program *program = task->program;
    const workspace space = lay_out(program, task->schedule, task->workspace, false);
    const size_t n_totals = qs_cpu_totals(program), rows = task->slice.rows;
    const bool trains_matrix = task->schedule->trains_matrix;
    memset(space.shared_sums, 0, n_totals * sizeof(real));
    memset(task->totals, 0, n_totals * sizeof *task->totals);
    for (size_t w = 0; !program->mode.row_weights && w < program->n_weights; w++)
        space.weights[w] = qs_splat(((const scalar *)task->slice.weights)[w]);
    if (task->schedule->matrix_end)
        make_matrix(task, &space);

    real probe = {0};
    for (size_t first = 0; first < rows;) {
        size_t v = 0;
        for (; v < VECTORS_PER_SUM && first < rows; v++, first += QS_LANES)
            probe += run_rows(task, &space, (row_range){first, qs_min(QS_LANES, rows - first)});
        if (trains_matrix)
            add_column_bras(&space, v);
        if (trains_matrix && first >= rows)
            sweep_columns_back(task, &space);
        carry_totals(task, &space);
    }
    return add_lanes(probe) == 0;
}

static double burn(size_t repeats) {
    enum { CHAINS = 12 }; /* enough to hide the latency, and few enough for AVX2's registers */
    volatile real opaque = qs_splat(0.5);
    const real half = opaque;
    real chains[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        chains[c] = half * (scalar)c;
    for (size_t i = 0; i < repeats; i++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = chains[c] * half + half;
    }
    for (int c = 0; c < CHAINS; c++)
        opaque = chains[c];
    return (double)repeats * CHAINS * QS_LANES;
}

const qs_cpu_body QS_BODY = {QS_LANES, 2 * sizeof(scalar), workspace_bytes, run, run_tiles, burn};
