/* Part of the SIMD body for mixed programs: the three jobs of a chunk that goes by linearity.
 * linear_plan.h has the formulas, and the names of the arrays. */
#ifndef QS_CPU_MIXED_SIMD_LINEAR_H
#define QS_CPU_MIXED_SIMD_LINEAR_H

#include "cpu/mixed/simd/rows.h"
#include "cpu/simd/matrix_product.h"

/* A thread's partial totals are added to its totals after this many vectors of rows. */
enum { VECTORS_PER_TOTAL = 64 };

static real *shared_array(const qs_mixed_task *task, size_t offset) {
    return (real *)task->linear_memory + offset;
}

static real *thread_array(const qs_mixed_task *task, size_t thread, size_t offset) {
    return shared_array(task, task->linear->shared_vectors + thread * task->linear->thread_vectors +
                                  offset);
}

/* The place of an entry among the reals of a matrix in bands. */
static size_t place_in_bands(size_t row, size_t column, size_t height) {
    return (column / QS_LANES * height + row) * QS_LANES + column % QS_LANES;
}

/* The rows in the lanes are outputs. Each gets the bra of a cotangent of 1 on its own output. */
static void observe_outputs(workspace *space) {
    copy_state(space, space->bra, NULL);
    for (size_t lane = 0; lane < space->rows.count; lane++) {
        real cotangent = {0};
        cotangent[lane] = 1;
        add_terms_to_bra(space, space->mixed->sums.items[space->rows.first + lane], cotangent);
    }
}

/* Copies the bra of the output in one lane into the matrix of observables, and its transpose. */
static void store_observable(const workspace *space, size_t lane) {
    const qs_mixed_linear_plan *linear = space->task->linear;
    const uint32_t *low = linear->cells[space->wide], *high = low + linear->n_low;
    const scalar *bra = (const scalar *)space->bra + lane;
    scalar *matrix = (scalar *)shared_array(space->task, linear->observables);
    scalar *transposed = (scalar *)shared_array(space->task, linear->transposed_observables);
    const bool pulls = qs_mixed_has_backward(&linear->prefix);
    for (size_t h = 0, m = (space->rows.first + lane) * linear->n_high; h < linear->n_high;
         h++, m++) {
        for (size_t l = 0; l < linear->n_low; l++)
            matrix[place_in_bands(m, l, linear->height)] = bra[high[h] ^ low[l]];
        for (size_t l = 0; pulls && l < linear->n_low; l++)
            transposed[place_in_bands(l, m, linear->width)] = bra[high[h] ^ low[l]];
    }
}

static bool pull_observables(const qs_mixed_task *task) {
    workspace space = workspace_of(task);
    while (next_rows(&space) && qs_slice_goes_on(task->chunk)) {
        observe_outputs(&space);
        sweep_backward(&space, space.mixed->first_shared, space.mixed->segments.count, false);
        for (size_t lane = 0; lane < space.rows.count; lane++)
            store_observable(&space, lane);
    }
    return true;
}

/* The ket of each output in the lanes becomes its total over the rows of all threads. */
static void load_totals(workspace *space) {
    const qs_mixed_task *task = space->task;
    const qs_mixed_linear_plan *linear = task->linear;
    const uint32_t *low = linear->cells[space->wide], *high = low + linear->n_low;
    copy_state(space, space->ket, NULL);
    for (size_t thread = 0; thread < task->n_totals; thread++) {
        const scalar *totals = (const scalar *)thread_array(task, thread, linear->totals);
        for (size_t lane = 0, m = space->rows.first * linear->n_high; lane < space->rows.count;
             lane++) {
            scalar *ket = (scalar *)space->ket + lane;
            for (size_t h = 0; h < linear->n_high; h++, m++)
                for (size_t l = 0; l < linear->n_low; l++)
                    ket[high[h] ^ low[l]] += totals[place_in_bands(m, l, linear->height)];
        }
    }
}

static bool sweep_totals(const qs_mixed_task *task) {
    workspace space = workspace_of(task);
    while (next_rows(&space) && qs_slice_goes_on(task->chunk)) {
        run_steps(&space, load_totals, observe_outputs);
        carry_totals(&space);
    }
    return true;
}

static real *own_array(const workspace *space, size_t offset) {
    return thread_array(space->task, space->task->part, offset);
}

static void carry_partial_totals(const workspace *space) {
    const qs_mixed_linear_plan *linear = space->task->linear;
    real *partial = own_array(space, linear->partial_totals);
    real *totals = own_array(space, linear->totals);
    for (size_t i = 0; i < linear->totals - linear->partial_totals; i++) {
        totals[i] += partial[i];
        partial[i] = (real){0};
    }
}

static void add_to_totals(const workspace *space, real *low) {
    const qs_mixed_linear_plan *linear = space->task->linear;
    const bands transposed = {own_array(space, linear->transposed_low), QS_LANES};
    transpose_band((bands){low, 0}, 0, linear->n_low, transposed);
    multiply_matrices(
        (matrix_product){.a = {own_array(space, linear->weighted), 0},
                         .b = transposed,
                         .c = {own_array(space, linear->partial_totals), linear->height},
                         .height = linear->height,
                         .depth = QS_LANES,
                         .n_bands = qs_divide_up(linear->n_low, QS_LANES),
                         .adds = true});
    if (space->rows.first / QS_LANES % VECTORS_PER_TOTAL == VECTORS_PER_TOTAL - 1)
        carry_partial_totals(space);
}

/* Sets `weighted`, and the bra of `high`. */
static void weigh_rows(const workspace *space) {
    const qs_mixed_linear_plan *linear = space->task->linear;
    const real *high = own_array(space, linear->high), *halves = own_array(space, linear->halves);
    real *weighted = own_array(space, linear->weighted);
    real *high_bra = own_array(space, linear->high_bra);
    memset(high_bra, 0, linear->n_high * sizeof(real));
    for (size_t o = 0, m = 0; o < space->mixed->sums.count; o++) {
        const real cotangent = ((real *)space->cotangents)[space->mixed->sums.items[o].column];
        for (size_t h = 0; h < linear->n_high; h++, m++) {
            weighted[m] = cotangent * high[h];
            high_bra[h] += cotangent * halves[m];
        }
    }
}

/* Takes the rows' `low` and `high` through the shared segments. */
static void multiply_rows(const workspace *space, real *low, real *low_bra) {
    const qs_mixed_task *task = space->task;
    const qs_mixed_linear_plan *linear = task->linear;
    const real *high = own_array(space, linear->high);
    real *halves = own_array(space, linear->halves);
    multiply_matrices(
        (matrix_product){.a = {shared_array(task, linear->observables), linear->height},
                         .b = {low, 0},
                         .c = {halves, 0},
                         .height = linear->height,
                         .depth = linear->n_low,
                         .n_bands = 1});
    for (size_t o = 0; o < space->mixed->sums.count; o++) {
        real total = {0};
        for (size_t h = 0; h < linear->n_high; h++)
            total += halves[o * linear->n_high + h] * high[h];
        store_sum(space, space->mixed->sums.items[o], total);
    }
    if (!qs_mixed_has_backward(space->mixed))
        return;
    weigh_rows(space);
    if (linear->sums_totals)
        add_to_totals(space, low);
    if (qs_mixed_has_backward(&linear->prefix))
        multiply_matrices((matrix_product){
            .a = {shared_array(task, linear->transposed_observables), linear->width},
            .b = {own_array(space, linear->weighted), 0},
            .c = {low_bra, 0},
            .height = qs_round_up(linear->n_low, QS_CPU_PRODUCT_ROWS),
            .depth = space->mixed->sums.count * linear->n_high,
            .n_bands = 1});
}

static void multiply_products(workspace *space) {
    const qs_mixed_linear_plan *linear = space->task->linear;
    const product_part low_part = {0, linear->low_wires, linear->axes, 1};
    const product_part high_part = {linear->low_wires, space->mixed->n_wires, linear->axes, 1};
    real *low = own_array(space, linear->low), *low_bra = own_array(space, linear->low_bra);
    real *high = own_array(space, linear->high);
    low[0] = qs_splat(1);
    extend_product(space, low_part, low);
    extend_product(space, high_part, high);
    multiply_rows(space, low, low_bra);
    if (space->mixed->trains_start) {
        retract_bra(space, low_part, low, low_bra);
        retract_bra(space, high_part, high, own_array(space, linear->high_bra));
    }
}

static void multiply_kets(workspace *space) {
    multiply_rows(space, space->ket, space->bra);
}

static void sweep_prefix(workspace *space) {
    run_steps(space, build_start, multiply_kets);
    if (space->mixed->trains_start)
        add_start_slopes(space);
}

static bool run_linear_rows(const qs_mixed_task *task) {
    const qs_mixed_linear_plan *linear = task->linear;
    workspace space = workspace_of(task);
    memset(own_array(&space, 0), 0, linear->thread_vectors * sizeof(real));
    *own_array(&space, linear->high) = qs_splat(1);
    const bool finite = run_rows_by(&space, linear->stateless ? multiply_products : sweep_prefix);
    carry_partial_totals(&space);
    return finite;
}

#endif
