/* Prints the CPU's gate groups. A wide plan depends on the number of lanes, so this takes the
 * baseline instruction set, which every machine has. */
#include "cpu/plan.h"
#include "tools/print.h"

#include <stdio.h>
#include <stdlib.h>

static const char *name_of(qs_gate_group_kind kind) {
    switch (kind) {
    case QS_SINGLE_OP:
        return "op";
    case QS_ROTATION_BLOCK:
        return "rotation block of ops";
    case QS_LANE_BLOCK:
        return "lane block of ops";
    case QS_PHASE_TABLE:
        return "phase table of ops";
    }
    __builtin_unreachable();
}

static void print_groups(const qs_cpu_plan *plan, const char *title, size_t first, size_t end) {
    printf("  %s:", title);
    for (size_t g = first; g < end; g++) {
        const qs_gate_group *group = &plan->groups.list.items[g];
        printf("%s %s", g > first ? "," : "", name_of(group->kind));
        for (uint32_t i = 0; i < group->count; i++) {
            const uint32_t op = plan->groups.ops.items[group->first + i].op;
            printf(" %u", plan->wide ? plan->tiling.whole_ops.items[op] : op);
        }
    }
    printf("\n");
}

static qs_status print_narrow(const qs_program *program, qs_cpu_plan *plan, qs_error *err) {
    QS_TRY(qs_cpu_make_schedule(program, &plan->groups, &plan->schedule, err));
    const qs_cpu_schedule *schedule = &plan->schedule;
    printf("CPU, with a row in each lane\n");
    print_groups(plan, "product state", 0, schedule->n_product_groups);
    print_groups(plan, "gate groups", schedule->n_product_groups, plan->groups.list.count);
    if (schedule->matrix_end)
        print_groups(plan, "one matrix, given many rows", schedule->matrix_first,
                     schedule->matrix_end);
    return QS_OK;
}

static qs_status print_wide(const qs_program *program, qs_cpu_plan *plan, qs_error *err) {
    static const char *const titles[] = {[QS_FORWARD] = "forward pass",
                                         [QS_MEASURE] = "measuring pass",
                                         [QS_BACKWARD] = "backward pass"};
    size_t bytes = 0;
    QS_TRY(qs_cpu_wide_plan(program, QS_MAX_TILE_BITS, plan, &bytes, err));
    printf("CPU, with tiles of %u bits\n", plan->tiling.tile_bits);
    for (size_t p = 0; p < plan->tiling.passes.count; p++)
        print_groups(plan, titles[plan->tiling.passes.items[p].kind], plan->first_groups.items[p],
                     plan->first_groups.items[p + 1]);
    return QS_OK;
}

qs_status print_cpu_plan(const qs_program *program, qs_error *err) {
    qs_cpu_plan plan = {.body = &qs_cpu_baseline_f32, .wide = program->n_bits > QS_NARROW_BITS};
    const qs_status status = (plan.wide ? print_wide : print_narrow)(program, &plan, err);
    qs_gate_groups_free(&plan.groups);
    qs_tiling_free(&plan.tiling);
    free(plan.first_groups.items);
    return status;
}
