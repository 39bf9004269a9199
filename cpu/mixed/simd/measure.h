/* Part of the SIMD body for mixed programs: the outputs or the shots of the final ket, and the bra
 * with which the backward sweep begins. */
#ifndef QS_CPU_MIXED_SIMD_MEASURE_H
#define QS_CPU_MIXED_SIMD_MEASURE_H

#include "cpu/mixed/simd/contract.h"
#include "cpu/scalar/row.h"

static scalar coefficient_of(const workspace *space, size_t term) {
    const scalar *constants = space->task->tables[QS_CONSTANT_TABLE];
    return constants[space->mixed->terms.items[term].number];
}

/* Stores the output of a sum whose terms add up to `total`. The row's guard includes the shared
 * table's. */
static void store_sum(const workspace *space, qs_mixed_sum sum, real total) {
    set_cell(space, space->outputs, cell_of(space, sum.column),
             qs_sum_output(total, sum.is_probability, space->table.entries[QS_GUARD_ENTRY]));
}

static real add_up_terms(const workspace *space, qs_mixed_sum sum) {
    const uint32_t *cells = space->task->plan->term_cells;
    const size_t end = (size_t)sum.first + sum.count;
    real total = {0};
    for (size_t t = sum.first; t < end;) {
        real partial = {0};
        for (const size_t stop = qs_min(t + QS_TERMS_PER_CARRY, end); t < stop; t++)
            partial += coefficient_of(space, t) * get_cell(space, space->ket, cells[t]);
        total += partial;
    }
    return total;
}

static void add_terms_to_bra(const workspace *space, qs_mixed_sum sum, real cotangent) {
    const uint32_t *cells = space->task->plan->term_cells;
    for (size_t t = sum.first; t < (size_t)sum.first + sum.count; t++)
        set_cell(space, space->bra, cells[t],
                 get_cell(space, space->bra, cells[t]) + coefficient_of(space, t) * cotangent);
}

static void draw_shots(workspace *space) {
    const qs_slice *chunk = space->task->chunk;
    for (size_t l = 0; l < space->rows.count; l++) {
        qs_cpu_row row = {
            .slice = qs_slice_part(chunk, space->rows.first + l, 1),
            .ket = {space->spare + l, chunk->precision, qs_row_bits(space->schedule->shape), 0, 1}};
        row.slice.threads = space->task->threads;
        if (!qs_cpu_draw(&row))
            space->probe += NAN;
    }
}

static void measure_rows(workspace *space) {
    const qs_mixed_program *mixed = space->mixed;
    for (size_t s = 0; s < mixed->sums.count; s++)
        store_sum(space, mixed->sums.items[s], add_up_terms(space, mixed->sums.items[s]));
    run_contractions(space, space->schedule->measure);
    if (space->program->mode.shots)
        draw_shots(space);
    if (!qs_mixed_has_backward(mixed))
        return;
    copy_state(space, space->bra, NULL);
    for (size_t s = 0; s < mixed->sums.count; s++) {
        const qs_mixed_sum sum = mixed->sums.items[s];
        add_terms_to_bra(space, sum,
                         get_cell(space, space->cotangents, cell_of(space, sum.column)));
    }
    run_contractions(space, space->schedule->observe);
}

#endif
