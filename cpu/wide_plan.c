/* Plans a wide circuit: chooses the size of its tiles, cuts it into passes, and gathers the ops or
 * terms of each pass into groups. */
#include "cpu/scalar/row.h"
#include "cpu/wide_sizes.h"

/* A state is cut into 2^TILE_COUNT_BITS tiles, so that threads can share a row. There are fewer
 * where a tile would have less than LEAST_TILE_BITS bits, and more where it would exceed the limit.
 * The tiles of a real state have one bit more, and so the same bytes. */
enum { TILE_COUNT_BITS = 6, LEAST_TILE_BITS = 12 };

static qs_status plan_pass(qs_cpu_plan *plan, const qs_pass *pass, qs_error *err) {
    const qs_tiling *tiling = &plan->tiling;
    const bool measures = pass->kind == QS_MEASURE;
    const size_t *n_groups = measures ? &plan->term_groups.list.count : &plan->groups.list.count;
    const size_t first_group = *n_groups, end = pass->first + pass->count;
    const qs_op_list ops = {tiling->ops.items, end, tiling->conditions.items,
                            tiling->targets.items};
    if (!pass->untiled)
        QS_TRY(measures ? qs_term_groups_add(&plan->term_groups, tiling->terms.items, pass->first,
                                             end, plan->groups.bits, plan->groups.lane_bits, err)
                        : qs_gate_groups_add(&plan->groups, ops, pass->first, err));
    return qs_array_push(&plan->pass_groups, err, (qs_group_range){first_group, *n_groups});
}

static bool is_small(const qs_op *op) {
    return op->n_targets <= QS_SMALL_DENSE_BITS;
}

qs_status qs_cpu_wide_plan(const qs_program *program, unsigned max_tile_bits, qs_cpu_plan *plan,
                           qs_error *err) {
    const unsigned lane_bits = qs_lowest_bit((uint32_t)plan->body->lanes);
    const unsigned bits = program->n_bits;
    const size_t if_complex = qs_max(LEAST_TILE_BITS + TILE_COUNT_BITS, bits) - TILE_COUNT_BITS;
    const size_t best = qs_min(bits, if_complex + (plan->body->parts == 1));
    /* No untiled pass can run a small dense op, so a tile has room for one whatever the limit. */
    const size_t least = lane_bits + qs_min(program->most_targets, QS_SMALL_DENSE_BITS);
    const unsigned tile_bits = (unsigned)qs_min(qs_max(max_tile_bits, least), best);
    qs_tiling *tiling = &plan->tiling;
    QS_TRY(qs_tile(program, (qs_tile_shape){tile_bits, lane_bits, true, .tiles_dense = is_small},
                   tiling, err));
    plan->groups = (qs_gate_groups){.bits = tile_bits, .lane_bits = lane_bits};
    for (size_t p = 0; p < tiling->passes.count; p++)
        QS_TRY(plan_pass(plan, &tiling->passes.items[p], err));

    const size_t doubles = n_sums_of(program) + qs_cpu_tally_size(program);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(program, plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes =
        states_bytes(program, plan) +
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->row_angles) * sizeof(double));
    return QS_OK;
}
