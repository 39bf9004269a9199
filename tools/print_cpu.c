/* Prints the CPU's gate groups. A wide plan depends on the number of lanes, so this takes the
 * baseline instruction set, which every machine has. */
#include "cpu/plan.h"
#include "tools/print.h"

#include <stdio.h>

static const char *name_of(qs_gate_group_kind kind) {
    switch (kind) {
    case QS_SINGLE_OP:
        return "op";
    case QS_DENSE_OP:
        return "dense op";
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

static void print_narrow(const qs_cpu_plan *plan) {
    const qs_cpu_schedule *schedule = &plan->schedule;
    printf("CPU, with a row in each lane\n");
    print_groups(plan, "product state", 0, schedule->n_product_groups);
    print_groups(plan, "gate groups", schedule->n_product_groups, plan->groups.list.count);
}

static void print_term_groups(const qs_cpu_plan *plan, qs_group_range range) {
    printf("  measuring pass:");
    for (size_t g = range.first; g < range.end; g++) {
        const qs_term_group *group = &plan->term_groups.list.items[g];
        printf("%s terms", g > range.first ? "," : "");
        for (size_t t = group->first; t < group->end; t++)
            printf(" %u", plan->tiling.whole_terms.items[t]);
    }
    printf("\n");
}

static void print_wide(const qs_cpu_plan *plan) {
    printf("CPU, with tiles of %u bits\n", plan->tiling.tile_bits);
    for (size_t p = 0; p < plan->tiling.passes.count; p++) {
        const qs_pass *pass = &plan->tiling.passes.items[p];
        const char *title = pass->kind == QS_FORWARD ? "forward pass" : "backward pass";
        const qs_group_range range = plan->pass_groups.items[p];
        if (pass->kind == QS_MEASURE)
            print_term_groups(plan, range);
        else if (pass->untiled)
            printf("  %s: untiled dense op %u\n", title, plan->tiling.whole_ops.items[pass->first]);
        else
            print_groups(plan, title, range.first, range.end);
    }
}

static qs_status print_plan(const qs_program *program, bool wide, qs_error *err) {
    qs_cpu_plan *plan = NULL;
    QS_TRY(
        qs_cpu_plan_create(program, &qs_cpu_baseline_f32, wide ? QS_MAX_TILE_BITS : 0, &plan, err));
    (wide ? print_wide : print_narrow)(plan);
    qs_cpu_plan_destroy(plan);
    return QS_OK;
}

/* Prints each plan that a call may take. */
qs_status print_cpu_plan(const qs_program *program, qs_error *err) {
    if (program->n_bits <= QS_NARROW_BITS)
        QS_TRY(print_plan(program, false, err));
    return program->n_bits >= QS_MIN_TILE_BITS ? print_plan(program, true, err) : QS_OK;
}
