/* Plans a wide circuit: chooses the size of its tiles, cuts it into passes, and gathers the ops of
 * each pass into gate groups. */
#include "cpu/scalar/row.h"
#include "cpu/wide_sizes.h"

/* A state is cut into 2^TILE_COUNT_BITS tiles, so that threads can share a row. There are fewer
 * where a tile would have less than LEAST_TILE_BITS bits, and more where it would exceed the limit.
 */
enum { TILE_COUNT_BITS = 6, LEAST_TILE_BITS = 12 };

static qs_status plan_gate_groups(qs_cpu_plan *plan, qs_error *err) {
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
    QS_TRY(plan_gate_groups(plan, err));

    const size_t doubles = n_sums_of(program) + qs_cpu_tally_size(program);
    plan->thread_bytes =
        plan->totals_bytes + tiles_bytes(plan) + qs_cpu_aligned(doubles * sizeof(double));
    plan->row_bytes =
        states_bytes(program, plan) +
        qs_cpu_aligned(qs_scalar_angles_size(program, &program->row_angles) * sizeof(double));
    *bytes = plan->first_groups.capacity * sizeof(size_t) + qs_tiling_bytes(tiling);
    return QS_OK;
}
