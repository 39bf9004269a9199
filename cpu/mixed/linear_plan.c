#include "cpu/mixed/linear_plan.h"

#include "compile/mixed/linearity.h"
#include "cpu/mixed/structure.h"
#include "cpu/simd/linear_layout.h"

#include <stdlib.h>

/* `low` grows until it has the first number of coefficients, which fills its bands well. It grows
 * up to the second while it is shorter than the matrices are high. */
enum { LEAST_LOW = 48, ENOUGH_LOW = 200 };

static void split_wires(qs_mixed_linear_plan *plan, const qs_program *program) {
    const qs_mixed_program *mixed = program->mixed;
    plan->n_low = plan->n_high = 1;
    for (unsigned wire = 0; wire < qs_min(mixed->n_wires, sizeof plan->axes); wire++) {
        plan->axes[wire] =
            (uint8_t)(mixed->first_shared ? QS_ALL_AXES : qs_axes_of_start(program, wire));
        plan->n_high *= 1 + qs_bit_count(plan->axes[wire]);
    }
    while (plan->low_wires < mixed->n_wires &&
           (mixed->first_shared || plan->n_low < LEAST_LOW ||
            plan->n_low < qs_min(ENOUGH_LOW, mixed->sums.count * plan->n_high))) {
        const size_t digits = 1 + qs_bit_count(plan->axes[plan->low_wires++]);
        plan->n_low *= digits;
        plan->n_high /= digits;
    }
}

/* Lists the cells of a product of wires, in the order in which the SIMD body builds it. */
static void list_cells(const qs_mixed_linear_plan *plan, const qs_address_map *map, unsigned first,
                       unsigned end, uint32_t *cells) {
    size_t count = 1;
    cells[0] = 0;
    for (unsigned wire = first; wire < end; wire++) {
        const size_t size = count;
        for (unsigned axes = plan->axes[wire]; axes; axes &= axes - 1) {
            const uint32_t move = qs_combine(map->bits, (qs_lowest_bit(axes) + 1) << 2 * wire);
            for (size_t i = 0; i < size; i++)
                cells[count++] = cells[i] ^ move;
        }
    }
}

static qs_status add_cells(qs_mixed_linear_plan *plan, const qs_mixed_plan *sweeps, qs_error *err) {
    const qs_mixed_schedule *schedule = &sweeps->schedule;
    const size_t bytes = (plan->n_low + plan->n_high) * sizeof(uint32_t);
    uint32_t *cells = plan->cells[schedule->shape.wide] = malloc(bytes);
    if (!cells)
        return qs_fail_memory(err, "a plan");
    plan->own_bytes += bytes;
    list_cells(plan, &schedule->shared_map, 0, plan->low_wires, cells);
    list_cells(plan, &schedule->shared_map, plan->low_wires, schedule->shape.n_wires,
               cells + plan->n_low);
    /* After a prefix, `low` is in the order of the narrow plan's address map. */
    for (uint32_t index = 0; plan->prefix.segments.count && index < plan->n_low; index++)
        cells[qs_combine(plan->rows->schedule.shared_map.bits, index) >>
              schedule->shape.lane_bits] = qs_combine(schedule->shared_map.bits, index);
    return QS_OK;
}

static size_t append(size_t *end, size_t count) {
    *end += count;
    return *end - count;
}

static void lay_out(qs_mixed_linear_plan *plan) {
    enum { PER_HALF = 6, PER_LOW = 12 };
    const size_t lanes = qs_mixed_rows_at_once(plan->rows);
    const size_t unit = qs_max(lanes, QS_CPU_PRODUCT_ROWS);
    const bool pulls = qs_mixed_has_backward(&plan->prefix);
    const size_t height = qs_round_up(plan->prefix.sums.count * plan->n_high, QS_CPU_PRODUCT_ROWS);
    const size_t width = qs_round_up(plan->n_low, unit), matrix = height * width / lanes;
    const size_t own_low = plan->stateless ? width : 0;
    plan->height = height;
    plan->width = width;
    plan->observables = append(&plan->shared_vectors, matrix);
    plan->transposed_observables =
        append(&plan->shared_vectors, pulls ? qs_divide_up(height, lanes) * width : 0);
    plan->low = append(&plan->thread_vectors, own_low);
    plan->low_bra = append(&plan->thread_vectors, own_low);
    plan->transposed_low = append(&plan->thread_vectors, plan->sums_totals ? width : 0);
    plan->high = append(&plan->thread_vectors, plan->n_high);
    plan->high_bra = append(&plan->thread_vectors, plan->n_high);
    plan->halves = append(&plan->thread_vectors, height);
    plan->weighted = append(&plan->thread_vectors, height);
    plan->partial_totals = append(&plan->thread_vectors, plan->sums_totals ? matrix : 0);
    plan->totals = append(&plan->thread_vectors, plan->sums_totals ? matrix : 0);
    plan->work = (double)(height * width) * (1 + pulls + plan->sums_totals) +
                 (double)(PER_HALF * height + PER_LOW * width);
}

static qs_status fill_plan(qs_mixed_linear_plan *plan, qs_mixed_plan *const plans[2],
                           const qs_mixed_plan *any, qs_error *err) {
    const qs_mixed_program *mixed = any->program->mixed;
    plan->prefix = *mixed;
    plan->prefix.segments.count = mixed->first_shared;
    plan->prefix.first_visited = qs_min(mixed->first_visited, mixed->first_shared);
    for (size_t i = mixed->segments.items[mixed->first_shared].first; i < mixed->ops.count; i++)
        plan->sums_totals |= mixed->ops.items[i].trained;
    plan->rows = plans[false];
    if (!mixed->first_shared) {
        qs_state_shape shape = any->schedule.shape;
        shape.wide = false;
        shape.tile_wires = shape.n_wires;
        QS_TRY(qs_mixed_plan_create(any->program, shape, false, &plan->stateless, err));
        plan->rows = plan->stateless;
        plan->own_bytes += plan->stateless->own_bytes;
    }
    split_wires(plan, any->program);
    lay_out(plan);
    plan->work += qs_mixed_work_before(plan->rows, mixed->first_shared);
    for (size_t wide = 0; wide < 2; wide++)
        if (plans[wide])
            QS_TRY(add_cells(plan, plans[wide], err));
    return QS_OK;
}

qs_status qs_mixed_linear_plan_create(qs_mixed_plan *const plans[2], qs_mixed_linear_plan **out,
                                      qs_error *err) {
    const qs_mixed_plan *any = plans[!plans[false]];
    const qs_mixed_program *mixed = any->program->mixed;
    *out = NULL;
    if (any->program->mode.linear == QS_LINEAR_NEVER || !qs_mixed_can_be_linear(mixed) ||
        (mixed->first_shared && !plans[false]))
        return QS_OK;
    qs_mixed_linear_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    plan->own_bytes = sizeof *plan;
    const qs_status status = fill_plan(plan, plans, any, err);
    if (status == QS_OK)
        *out = plan;
    else
        qs_mixed_linear_plan_destroy(plan);
    return status;
}

void qs_mixed_linear_plan_destroy(qs_mixed_linear_plan *plan) {
    if (!plan)
        return;
    qs_mixed_plan_destroy(plan->stateless);
    free(plan->cells[false]);
    free(plan->cells[true]);
    free(plan);
}
