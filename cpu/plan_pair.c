#include "cpu/plan_pair.h"

#include "device/tile_limit.h"

#include <stdlib.h>

typedef struct plan_pair {
    const qs_program *program; /* every qs_plan of the CPU begins with this */
    const qs_cpu_body *body;
    unsigned max_tile_bits;
    qs_cpu_costs costs;

    /* Without a choice, all calls take the plan that `is_wide` names. */
    bool has_choice, is_wide;
    qs_cpu_plan *plans[2];      /* indexed by qs_cpu_plan.wide; NULL until that plan is made */
    qs_cpu_linear_plan *linear; /* NULL unless there is a linear form, and room for its plan */
    size_t own_bytes;           /* what those plans count against the memory cap */
    size_t one_row_bytes;       /* the larger of their qs_cpu_one_row_bytes */
} plan_pair;

void qs_cpu_release_pair(qs_executor *executor, qs_plan *opaque) {
    plan_pair *pair = (plan_pair *)opaque;
    qs_cap_remove_lasting(((qs_cpu_executor *)executor)->cap, pair->own_bytes);
    qs_cpu_plan_destroy(pair->plans[false]);
    qs_cpu_plan_destroy(pair->plans[true]);
    qs_cpu_linear_plan_destroy(pair->linear);
    free(pair);
}

/* Counts a new plan against the cap, if the host and the cap have room for it and for one row. */
static qs_status count_plan(qs_cpu_executor *executor, plan_pair *pair, size_t own_bytes,
                            size_t one_row_bytes, qs_error *err) {
    const size_t one_row = qs_max(pair->one_row_bytes, one_row_bytes);
    const size_t bytes = pair->own_bytes + own_bytes;
    size_t room = 0;
    QS_TRY(qs_check_one_row(one_row, executor->device->info.memory, "the host's memory", err));
    qs_cap_remove_lasting(executor->cap, pair->own_bytes);
    const qs_status status = qs_cap_room(executor->cap, bytes, false, one_row, &room, err);
    if (status == QS_OK) {
        pair->own_bytes = bytes;
        pair->one_row_bytes = one_row;
    }
    qs_cap_add_lasting(executor->cap, pair->own_bytes);
    return status;
}

/* Makes one of the two plans, unless the pair has it. A failure leaves the pair as it was. */
static qs_status add_plan(qs_cpu_executor *executor, plan_pair *pair, bool wide, qs_error *err) {
    if (pair->plans[wide])
        return QS_OK;
    qs_cpu_plan *plan = NULL;
    QS_TRY(
        qs_cpu_plan_create(pair->program, pair->body, wide ? pair->max_tile_bits : 0, &plan, err));
    const qs_status status =
        count_plan(executor, pair, plan->own_bytes, qs_cpu_one_row_bytes(plan), err);
    if (status == QS_OK)
        pair->plans[wide] = plan;
    else
        qs_cpu_plan_destroy(plan);
    return status;
}

/* In the narrow plan, each entry of a per-row matrix takes several vectors of each thread's memory.
 * From this many targets on, that is too much. */
static bool has_large_row_matrix(const qs_program *program) {
    enum { LARGE_BITS = 7 };
    for (size_t m = 0; m < program->row_angles.matrices.count; m++)
        if (program->row_angles.matrices.items[m].bits >= LARGE_BITS)
            return true;
    return false;
}

static qs_status fill_pair(qs_cpu_executor *executor, plan_pair *pair, qs_precision precision,
                           qs_error *err) {
    const qs_program *program = pair->program;
    QS_TRY(qs_tile_bits_limit(&pair->max_tile_bits, err));
    pair->is_wide = program->n_bits > qs_min(pair->max_tile_bits, QS_NARROW_BITS) ||
                    has_large_row_matrix(program);
    /* The two plans round differently, and a row's shots must not depend on the other rows. In
     * float32, rounding turns about one shot in a million; in float64, about one in 10^15. */
    pair->has_choice = !pair->is_wide && program->n_bits >= QS_MIN_TILE_BITS &&
                       !(program->mode.shots && precision == QS_FLOAT32);
    if (!pair->has_choice)
        return add_plan(executor, pair, pair->is_wide, err);
    pair->costs = qs_cpu_costs_of(program, pair->body);
    if (!qs_cap_is_set(executor->cap))
        return QS_OK;
    QS_TRY(add_plan(executor, pair, false, err));
    const qs_status status = add_plan(executor, pair, true, err);
    pair->has_choice = status == QS_OK;
    return qs_cap_take_needed(executor->cap) ? QS_OK : status;
}

/* A linear form needs narrow plans. It is left out if the cap has no room for its plan. */
static qs_status add_linear_plan(qs_cpu_executor *executor, plan_pair *pair, qs_precision precision,
                                 qs_error *err) {
    if (!pair->program->linear || pair->is_wide)
        return QS_OK;
    QS_TRY(qs_cpu_linear_plan_create(pair->program->linear, executor->isa->bodies[precision],
                                     &pair->linear, err));
    const qs_status status = count_plan(executor, pair, pair->linear->own_bytes, 0, err);
    if (status == QS_OK)
        return QS_OK;
    qs_cpu_linear_plan_destroy(pair->linear);
    pair->linear = NULL;
    return qs_cap_take_needed(executor->cap) ? QS_OK : status;
}

qs_status qs_cpu_make_pair(qs_executor *executor, const qs_program *program, qs_precision precision,
                           qs_plan **out, qs_error *err) {
    plan_pair *pair = calloc(1, sizeof *pair);
    if (!pair)
        return qs_fail_memory(err, "a plan");
    pair->program = program;
    pair->body = qs_cpu_body_for(((qs_cpu_executor *)executor)->isa, program, precision);
    qs_status status = fill_pair((qs_cpu_executor *)executor, pair, precision, err);
    if (status == QS_OK)
        status = add_linear_plan((qs_cpu_executor *)executor, pair, precision, err);
    if (status == QS_OK)
        *out = (qs_plan *)pair;
    else
        qs_cpu_release_pair(executor, (qs_plan *)pair);
    return status;
}

qs_status qs_cpu_choose_plan(qs_cpu_executor *executor, qs_plan *opaque, const qs_slice *whole,
                             qs_error *err) {
    plan_pair *pair = (plan_pair *)opaque;
    const bool wide = pair->has_choice ? qs_cpu_wide_is_faster(pair->costs, whole) : pair->is_wide;
    QS_TRY(add_plan(executor, pair, wide, err));
    executor->plan = pair->plans[wide];
    executor->linear = pair->linear;
    return qs_cap_room(executor->cap, pair->own_bytes, true, pair->one_row_bytes, &executor->room,
                       err);
}
