/* Plans a wide circuit, and staffs its calls: a row for each thread where there are rows and memory
 * enough, and otherwise one row at a time with its tiles shared out. */
#include "cpu/row.h"
#include "cpu/wide_sizes.h"

#include <math.h>
#include <stdlib.h>

enum {
    TILE_COUNT_BITS = 6,       /* a row has this many bits of tiles for threads to share, */
    LEAST_TILE_BITS = 12,      /* unless they would be smaller than this */
    IN_FLIGHT_BYTES = 1 << 30, /* unless one row cannot keep all threads busy */
    ROWS_PER_THREAD = 4        /* from here on, uneven shares of whole rows cost little */
};

/* Walks over vectors, whose index is a tile's without the lanes' bits. The side is the same all
 * along each walk but for the lanes, and where both are needed it is 0 in the first. */
static void plan_walks(const qs_op *op, unsigned tile_bits, unsigned lane_bits, qs_walk *walks) {
    const uint32_t pair = op->pair >> lane_bits, side = op->side >> lane_bits;
    for (uint32_t value = 0; value < 2; value++) {
        qs_subspace space = qs_subspace_all(tile_bits - lane_bits);
        qs_subspace_restrict(&space, (qs_condition){side, value});
        if (qs_dot(pair, side))
            space.empty |= value;
        else
            qs_subspace_restrict(&space, (qs_condition){pair & -pair, 0});
        walks[value] = qs_walk_of(&space);
    }
}

qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           size_t *bytes, qs_error *err) {
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    const unsigned tile_bits =
        (unsigned)qs_min(max_tile_bits, qs_max(LEAST_TILE_BITS, program->n_bits - TILE_COUNT_BITS));
    qs_tiling *tiling = &plan->tiling;
    QS_TRY(qs_tile(program, tile_bits, lane_bits, tiling, err));
    const size_t walks_bytes = (2 * tiling->ops.count + 1) * sizeof *plan->walks;
    plan->walks = malloc(walks_bytes);
    if (!plan->walks)
        return qs_fail_memory(err, "a plan");
    for (size_t i = 0; i < tiling->ops.count; i++)
        plan_walks(&tiling->ops.items[i], tile_bits, lane_bits, plan->walks + 2 * i);

    const size_t doubles = sums_of(program) + qs_cpu_tally_size(program);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes =
        states_bytes(program, plan) +
        qs_cpu_aligned(qs_scalar_tape_size(program, &program->row_tape) * sizeof(double));
    *bytes = walks_bytes + qs_tiling_bytes(tiling);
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
