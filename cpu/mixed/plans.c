#include "cpu/mixed/plans.h"

#include "compile/mixed/linearity.h"
#include "cpu/mixed/shared_table.h"
#include "cpu/plan.h"
#include "device/tile_limit.h"

#include <stdlib.h>

/* A narrow plan pays up to the first number of wires. Up to the second, it can run the prefix of a
 * call by linearity. Shots in float32 take the narrow plan up to the third, and the wide one
 * beyond: the two round differently, and a row's shots must not depend on the other rows. */
enum { NARROW_WIRES = 6, PREFIX_WIRES = 8, NARROW_SHOT_WIRES = 4 };

/* A tile of the ket and one of the bra stay in the second cache if each is at most this large. */
enum { TILE_BYTES = 256 << 10 };

/* The most wires that QSHARD_TILE_BITS allows in a tile. An amplitude counts as two coefficients.
 */
static qs_status wires_limit(unsigned *out, qs_error *err) {
    QS_TRY(qs_tile_bits_limit(out, err));
    *out = (*out + 1) / 2;
    return QS_OK;
}

static qs_state_shape wide_shape(qs_state_shape shape, unsigned limit) {
    shape.wide = true;
    if (shape.n_wires > limit) {
        const unsigned cached = qs_lowest_bit(TILE_BYTES / shape.cell_bytes) / 2;
        shape.tile_wires = (unsigned)qs_min(
            shape.n_wires, qs_max(qs_min(limit, cached), qs_parked_wires(shape) + 2));
    }
    return shape;
}

static qs_status add_plans(qs_mixed_plans *plans, qs_precision precision, qs_error *err) {
    const qs_program *program = plans->program;
    const qs_mixed_program *mixed = program->mixed;
    unsigned limit = 0;
    QS_TRY(wires_limit(&limit, err));
    const qs_state_shape narrow = {.n_wires = mixed->n_wires,
                                   .lane_bits = plans->body->lane_bits,
                                   .cell_bytes = (unsigned)qs_real_size(precision),
                                   .tile_wires = mixed->n_wires};
    const qs_state_shape wide = wide_shape(narrow, limit);
    const bool one_plan = program->mode.shots && precision == QS_FLOAT32;
    const bool has_prefix = program->mode.linear != QS_LINEAR_NEVER &&
                            qs_mixed_can_be_linear(mixed) && mixed->first_shared;
    const unsigned usual = one_plan ? NARROW_SHOT_WIRES : NARROW_WIRES;
    const bool has_narrow = mixed->n_wires <= qs_min(limit, has_prefix ? PREFIX_WIRES : usual);
    if (has_narrow)
        QS_TRY(qs_mixed_plan_create(program, narrow, true, &plans->plans[false], err));
    if (mixed->n_wires >= qs_parked_wires(wide) + 2 && !(has_narrow && one_plan))
        QS_TRY(qs_mixed_plan_create(program, wide, true, &plans->plans[true], err));
    return qs_mixed_linear_plan_create(plans->plans, &plans->linear, err);
}

static qs_status add_constants(qs_mixed_plans *plans, qs_precision precision, qs_error *err) {
    const qs_mixed_program *mixed = plans->program->mixed;
    plans->constants = malloc((mixed->constants.count + 1) * qs_real_size(precision));
    if (!plans->constants)
        return qs_fail_memory(err, "a plan");
    for (size_t i = 0; i < mixed->constants.count; i++)
        qs_real_set(plans->constants, i, precision, mixed->constants.items[i]);
    return QS_OK;
}

/* The least memory of a job on one of the two plans, or SIZE_MAX if there is no such plan. */
static size_t least_bytes(const qs_mixed_plans *plans, bool wide) {
    if (!plans->plans[wide])
        return SIZE_MAX;
    const qs_mixed_job job = qs_mixed_job_of(plans->plans[wide], 1);
    return qs_mixed_job_least_bytes(&job);
}

/* Counts the plans against the cap, if the host and the cap have room for them and for one row. */
static qs_status count_plans(qs_cpu_executor *executor, qs_mixed_plans *plans,
                             qs_precision precision, qs_error *err) {
    size_t bytes = plans->program->mixed->constants.count * qs_real_size(precision), room = 0;
    for (size_t wide = 0; wide < 2; wide++)
        bytes += plans->plans[wide] ? plans->plans[wide]->own_bytes : 0;
    bytes += plans->linear ? plans->linear->own_bytes : 0;
    QS_TRY(qs_check_one_row(plans->one_row_bytes, executor->device->info.memory,
                            "the host's memory", err));
    QS_TRY(qs_cap_room(executor->cap, bytes, false, plans->one_row_bytes, &room, err));
    plans->own_bytes = bytes;
    qs_cap_add_lasting(executor->cap, bytes);
    return QS_OK;
}

/* Linearity may need either plan, so it goes too. */
static void drop_plan(qs_mixed_plans *plans, bool wide) {
    qs_mixed_linear_plan_destroy(plans->linear);
    plans->linear = NULL;
    qs_mixed_plan_destroy(plans->plans[wide]);
    plans->plans[wide] = NULL;
}

static qs_status fill_plans(qs_cpu_executor *executor, qs_mixed_plans *plans,
                            qs_precision precision, qs_error *err) {
    const qs_program *program = plans->program;
    QS_TRY(add_plans(plans, precision, err));
    QS_TRY(add_constants(plans, precision, err));
    plans->wide_needs_least = least_bytes(plans, true) < least_bytes(plans, false);
    plans->shared_bytes =
        qs_cpu_aligned((qs_shared_table_size(program) + qs_mixed_totals(program)) * sizeof(double));
    plans->one_row_bytes = plans->shared_bytes + least_bytes(plans, plans->wide_needs_least);
    const qs_status status = count_plans(executor, plans, precision, err);
    if (status == QS_OK || !qs_cap_take_needed(executor->cap))
        return status;
    drop_plan(plans, !plans->wide_needs_least);
    return count_plans(executor, plans, precision, err);
}

qs_status qs_mixed_plans_create(qs_cpu_executor *executor, const qs_program *program,
                                qs_precision precision, qs_plan **out, qs_error *err) {
    qs_mixed_plans *plans = malloc(sizeof *plans);
    if (!plans)
        return qs_fail_memory(err, "a plan");
    *plans = (qs_mixed_plans){.program = program, .body = executor->isa->mixed_bodies[precision]};
    const qs_status status = fill_plans(executor, plans, precision, err);
    if (status == QS_OK)
        *out = (qs_plan *)plans;
    else
        qs_mixed_plans_release(executor, (qs_plan *)plans);
    return status;
}

void qs_mixed_plans_release(qs_cpu_executor *executor, qs_plan *opaque) {
    qs_mixed_plans *plans = (qs_mixed_plans *)opaque;
    qs_cap_remove_lasting(executor->cap, plans->own_bytes);
    drop_plan(plans, false);
    drop_plan(plans, true);
    free(plans->constants);
    free(plans);
}
