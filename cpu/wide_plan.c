/* Plans a wide circuit, and staffs its calls: a row for each thread where there are rows and memory
 * enough, and otherwise one row at a time with its tiles shared out. */
#include "cpu/scalar/row.h"
#include "cpu/wide_sizes.h"

#include <math.h>
#include <stdlib.h>

enum {
    TILE_COUNT_BITS = 6,       /* a row has this many bits of tiles for threads to share, */
    LEAST_TILE_BITS = 12,      /* unless they would be smaller than this */
    IN_FLIGHT_BYTES = 1 << 30, /* unless one row cannot keep all threads busy */
    ROWS_PER_THREAD = 4        /* from here on, uneven shares of whole rows cost little */
};

static qs_status plan_bundles(qs_cpu_plan *plan, qs_error *err) {
    const qs_tiling *tiling = &plan->tiling;
    for (size_t p = 0; p < tiling->passes.count; p++) {
        const qs_pass *pass = &tiling->passes.items[p];
        const qs_op_list ops = {tiling->ops.items, pass->first + pass->count,
                                tiling->conditions.items};
        QS_TRY(qs_array_push(&plan->first_groups, err, plan->groups.list.count));
        if (pass->kind != QS_MEASURE)
            QS_TRY(qs_gate_groups_add(&plan->groups, ops, pass->first, err));
    }
    return qs_array_push(&plan->first_groups, err, plan->groups.list.count);
}

qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           size_t *bytes, qs_error *err) {
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    const unsigned tile_bits =
        (unsigned)qs_min(max_tile_bits, qs_max(LEAST_TILE_BITS, program->n_bits - TILE_COUNT_BITS));
    qs_tiling *tiling = &plan->tiling;
    QS_TRY(qs_tile(program, tile_bits, lane_bits, true, tiling, err));
    plan->groups = (qs_gate_groups){.bits = tile_bits, .lane_bits = lane_bits};
    QS_TRY(plan_bundles(plan, err));

    const size_t doubles = sums_of(program) + qs_cpu_tally_size(program);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes =
        states_bytes(program, plan) +
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->row_angles) * sizeof(double));
    *bytes = plan->first_groups.capacity * sizeof(size_t) + qs_tiling_bytes(tiling);
    return QS_OK;
}

/* Of `threads`, as many as the work is `worth`, and at least one. */
static size_t worthwhile(size_t threads, double worth) {
    return (size_t)fmax(1, fmin((double)threads, worth));
}

void qs_cpu_wide_staff(qs_cpu_call *call, size_t room) {
    const qs_cpu_plan *plan = call->plan;
    const size_t rows = call->chunk->rows;
    const double worth =
        qs_slice_work(call->chunk) / (double)plan->body->lanes / QS_CPU_WORK_PER_THREAD;
    const size_t by_row = worthwhile(qs_min(call->threads, rows), worth * (double)rows);
    const size_t by_tile = worthwhile(qs_min(qs_min(call->threads, tiles_of(call)),
                                             (room - plan->row_bytes) / plan->thread_bytes),
                                      worth / (double)plan->tiling.passes.count);
    const bool even = rows % call->threads == 0 || rows >= ROWS_PER_THREAD * call->threads;
    const size_t allowed = by_tile < call->threads ? room : qs_min(room, IN_FLIGHT_BYTES);
    const bool fits = by_row * (plan->row_bytes + plan->thread_bytes) <= allowed;
    call->rows_in_flight = fits && (even ? by_row >= by_tile : by_row > by_tile) ? by_row : 1;
    call->threads = call->rows_in_flight > 1 ? by_row : by_tile;
}
