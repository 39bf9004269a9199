/* Part of the SIMD body: takes a thread's rows through a linear form, a block at a time. Each
 * vector of a block has a narrow workspace of its own, where the steps of narrow_rows.h run between
 * the block's products. linear_layout.h names the matrices. */
#ifndef QS_CPU_SIMD_LINEAR_ROWS_H
#define QS_CPU_SIMD_LINEAR_ROWS_H

#include "cpu/simd/linear_columns.h"

/* The slopes of this many blocks are summed in the working precision before they are added to their
 * float64 totals. */
enum { BLOCKS_PER_SUM = 32 };

typedef struct linear_job {
    const qs_cpu_task *task;
    const qs_cpu_linear_layout *layout;
    bands matrix, transposed_matrix, kets, bras, starts, transposed_starts, pulled, slopes;
    double *slope_totals;
    bool wants_slopes, passes_bra, has_backward;
    workspace spaces[QS_CPU_MOST_BLOCK_VECTORS];
} linear_job;

/* The index of the next column: the next higher one that has only start bits. */
QS_INLINE uint32_t next_index(const qs_linear_form *form, uint32_t index) {
    return (index - form->start_bits) & form->start_bits;
}

static void gather_start(const qs_linear_form *form, const qs_amplitude *state, real *start) {
    for (uint32_t j = 0, i = 0; j < form->n_columns; j++, i = next_index(form, i)) {
        if (form->real_start)
            start[j] = state[i].re;
        else
            ((qs_amplitude *)start)[j] = state[i];
    }
}

static void scatter_start(const qs_linear_form *form, const real *start, qs_amplitude *state) {
    const size_t size = (size_t)1 << form->rows->n_bits;
    if (form->n_columns < size)
        memset(state, 0, size * sizeof *state);
    for (uint32_t j = 0, i = 0; j < form->n_columns; j++, i = next_index(form, i))
        state[i] =
            form->real_start ? (qs_amplitude){start[j], {0}} : ((const qs_amplitude *)start)[j];
}

/* Writes a product state of rotations about Y, without ever making its imaginary parts. */
static void build_real_product(const linear_job *job, const workspace *space, real *start) {
    const qs_linear_form *form = job->layout->form;
    const qs_op *by_bit[QS_MAX_LINEAR_BITS];
    for (size_t i = 0; i < form->cut; i++)
        by_bit[qs_lowest_bit(form->rows->ops.items[i].x_mask)] = &form->rows->ops.items[i];
    start[0] = qs_splat(1);
    for (uint32_t rest = form->start_bits, size = 1; rest; rest &= rest - 1, size *= 2) {
        const qs_quaternion u = quaternion_of(job->task, space, by_bit[qs_lowest_bit(rest)]);
        for (size_t j = 0; j < size; j++) {
            start[size + j] = u.y * start[j];
            start[j] *= u.w;
        }
    }
}

/* Takes vector v of a block up to the matrix. */
static real begin_vector(const linear_job *job, size_t v, row_range rows) {
    const qs_cpu_task *task = job->task;
    const qs_linear_form *form = job->layout->form;
    const workspace *space = &job->spaces[v];
    real *start = job->starts.at + v * job->starts.stride;
    const real probe = load_rows(task, space, rows);
    prepare_rows(task, space);
    if (form->real_start && !task->program->embeddings.count) {
        build_real_product(job, space, start);
    } else {
        build_start(task, space);
        sweep_forward(task, space, task->schedule->n_product_groups, task->schedule->cut);
        gather_start(form, space->ket, start);
    }
    if (job->wants_slopes && !job->layout->by_lane)
        transpose_band(job->starts, v, job->layout->width, job->transposed_starts);
    return probe;
}

/* Takes the ket from the matrix to the outputs, and the bra from there back to the matrix. */
static void turn_vector(const linear_job *job, const workspace *space) {
    const qs_cpu_task *task = job->task;
    const qs_cpu_schedule *schedule = task->schedule;
    const size_t end = schedule->groups->list.count;
    const bool has_bra = job->wants_slopes || job->has_backward;
    sweep_forward(task, space, schedule->cut, end);
    measure(task->program, task->term_groups, space->ket, space->bra,
            has_bra ? space->cotangents : NULL, space->outputs);
    if (has_bra)
        sweep_backward(task, space, qs_max(schedule->backward.first_visited, schedule->cut), end);
}

static real end_vector(const linear_job *job, size_t v, row_range rows) {
    const qs_cpu_task *task = job->task;
    const workspace *space = &job->spaces[v];
    if (job->passes_bra) {
        scatter_start(job->layout->form, job->starts.at + v * job->starts.stride, space->ket);
        scatter_start(job->layout->form, job->pulled.at + v * job->pulled.stride, space->bra);
        sweep_backward(task, space, task->schedule->backward.first_visited, task->schedule->cut);
    }
    if (job->has_backward)
        finish_rows(task, space);
    return store_rows(task, space, rows);
}

static void add_slopes(const linear_job *job, size_t n_vectors, bool adds) {
    const size_t height = job->layout->height, width = job->layout->width;
    if (job->layout->by_lane)
        multiply_by_lane(
            (matrix_product){job->bras, job->starts, job->slopes, height, width, n_vectors, adds});
    else
        multiply_matrices((matrix_product){job->bras, job->transposed_starts, job->slopes, height,
                                           n_vectors * QS_LANES, qs_divide_up(width, QS_LANES),
                                           adds});
}

static row_range vector_of(row_range block, size_t v) {
    return (row_range){block.first + v * QS_LANES, qs_min(QS_LANES, block.count - v * QS_LANES)};
}

/* Unless it `adds`, the block's slopes replace those of earlier blocks. */
static real run_row_block(const linear_job *job, row_range block, bool adds) {
    const size_t height = job->layout->height, width = job->layout->width;
    const size_t n_vectors = qs_divide_up(block.count, QS_LANES);
    real probe = {0};
    for (size_t v = 0; v < n_vectors; v++)
        probe += begin_vector(job, v, vector_of(block, v));
    multiply_matrices(
        (matrix_product){job->matrix, job->starts, job->kets, height, width, n_vectors, false});
    for (size_t v = 0; v < n_vectors; v++)
        turn_vector(job, &job->spaces[v]);
    if (job->wants_slopes)
        add_slopes(job, n_vectors, adds);
    if (job->passes_bra)
        multiply_matrices((matrix_product){job->transposed_matrix, job->bras, job->pulled,
                                           qs_round_up(width, QS_CPU_PRODUCT_ROWS), height,
                                           n_vectors, false});
    for (size_t v = 0; v < n_vectors; v++)
        probe += end_vector(job, v, vector_of(block, v));
    return probe;
}

static void carry_matrix_slopes(const linear_job *job) {
    const size_t height = job->layout->height, width = job->layout->width;
    const bool by_lane = job->layout->by_lane;
    for (size_t band = 0; band < (by_lane ? width : qs_divide_up(width, QS_LANES)); band++) {
        const real *slopes = job->slopes.at + band * job->slopes.stride;
        for (size_t r = 0; r < height; r++) {
            if (by_lane)
                job->slope_totals[r * QS_LANES + band] += add_lanes(slopes[r]);
            else
                add_to_doubles(job->slope_totals + (band * job->matrix.stride + r) * QS_LANES,
                               slopes[r]);
        }
    }
}

/* All vectors of a block share the first one's sums over rows, and its copy of shared weights. */
static void lay_out_block(linear_job *job, size_t n_vectors) {
    const qs_cpu_task *task = job->task;
    const bands spaces = bands_in(task->workspace, job->layout->spaces);
    for (size_t v = 0; v < n_vectors; v++) {
        workspace *space = &job->spaces[v];
        *space =
            lay_out(task->program, task->schedule, (char *)(spaces.at + v * spaces.stride), false);
        space->shared_overlaps = job->spaces->shared_overlaps;
        space->weight_sums = job->spaces->weight_sums;
        if (!task->program->mode.row_weights)
            space->angles.weights = space->weights = job->spaces->weights;
        /* Transposing reads the starts up to a whole number of lanes. */
        memset(job->starts.at + v * job->starts.stride + job->layout->width, 0,
               (job->starts.stride - job->layout->width) * sizeof(real));
    }
    job->kets = (bands){&job->spaces->ket->re, spaces.stride};
    job->bras = (bands){&job->spaces->bra->re, spaces.stride};
}

static void begin_job(linear_job *job, const qs_cpu_task *task, const qs_cpu_linear_task *linear) {
    const qs_cpu_linear_layout *layout = linear->layout;
    job->task = task;
    job->layout = layout;
    job->matrix = bands_in(linear->shared, layout->matrix);
    job->transposed_matrix = bands_in(linear->shared, layout->transposed_matrix);
    job->starts = bands_in(task->workspace, layout->starts);
    job->transposed_starts = bands_in(task->workspace, layout->transposed_starts);
    job->pulled = bands_in(task->workspace, layout->pulled);
    job->slopes = bands_in(task->workspace, layout->slopes);
    job->slope_totals = (double *)((real *)task->workspace + layout->slope_totals);
    job->wants_slopes = qs_linear_wants_slopes(layout->form);
    job->passes_bra = qs_linear_passes_bra(layout->form);
    job->has_backward = qs_program_has_backward(task->program);
    lay_out_block(job, qs_max(1, qs_min(layout->block, qs_divide_up(task->slice.rows, QS_LANES))));
    memset(job->slope_totals, 0, (layout->thread_vectors - layout->slope_totals) * sizeof(real));
    begin_task(task, job->spaces);
}

static bool run_linear(const qs_cpu_task *task, const qs_cpu_linear_task *linear) {
    const size_t rows = task->slice.rows, block_rows = linear->layout->block * QS_LANES;
    linear_job job; /* an initialiser would clear all its workspaces */
    begin_job(&job, task, linear);
    real probe = {0};
    for (size_t first = 0, b = 0; first < rows && qs_slice_goes_on(&task->slice); b++) {
        const row_range block = {first, qs_min(block_rows, rows - first)};
        probe += run_row_block(&job, block, b % BLOCKS_PER_SUM);
        first += block.count;
        if (first == rows || (b + 1) % qs_divide_up(VECTORS_PER_SUM, linear->layout->block) == 0)
            carry_totals(task, job.spaces);
        if (job.wants_slopes && (first == rows || (b + 1) % BLOCKS_PER_SUM == 0))
            carry_matrix_slopes(&job);
    }
    return add_lanes(probe) == 0;
}

#endif
