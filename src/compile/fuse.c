/* Gathers factors into runs, each of which costs one pass over the state. */
#include "compile/draft.h"

#include <math.h>
#include <string.h>

/* How many runs a factor looks back over, which keeps compiling linear in the gates. */
enum { REACH = 64 };

/* A shared factor in a per-row run is computed again for every row. From this width on, that costs
 * less than the pass that it saves. */
enum { MIXED_RUN_BITS = 6 };

static bool same_place(const qs_program *program, const qs_op *a, const qs_op *b) {
    if (a->z_mask != b->z_mask || (a->x_mask && b->x_mask && a->x_mask != b->x_mask) ||
        a->n_conditions != b->n_conditions)
        return false;
    const qs_condition *conditions = program->conditions.items;
    return !a->n_conditions ||
           memcmp(conditions + a->first_condition, conditions + b->first_condition,
                  a->n_conditions * sizeof *conditions) == 0;
}

static bool worth_joining(const qs_draft *draft, unsigned a, unsigned b) {
    return !a || !b || qs_draft_per_row(draft, a) == qs_draft_per_row(draft, b) ||
           draft->program->n_bits >= MIXED_RUN_BITS;
}

/* The latest run that a factor can join by commuting back to it, or NULL. */
static qs_fused_op *find_run(qs_draft *draft, const qs_op *place, unsigned depends) {
    for (size_t back = 1; back <= qs_min(draft->runs.count, REACH); back++) {
        qs_fused_op *run = &draft->runs.items[draft->runs.count - back];
        if (same_place(draft->program, &run->op, place) &&
            worth_joining(draft, run->depends, depends))
            return run;
        if (!qs_ops_commute(draft->program->conditions.items, &run->op, place))
            break;
    }
    return NULL;
}

/* The same rotation by at most two turns, so that adding another to it loses no digits. */
static double reduced(double radians) {
    return fabs(radians) <= 2 * M_PI ? radians : 2 * atan2(sin(radians / 2), cos(radians / 2));
}

static unsigned depends_of(const qs_draft *draft, qs_factor factor) {
    return factor.node == QS_NONE ? 0 : draft->circuit->nodes.items[factor.node].depends;
}

qs_status qs_draft_fuse(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err) {
    const unsigned depends = depends_of(draft, factor);
    const uint32_t index = (uint32_t)draft->factors.count;
    factor.next = QS_NONE;
    QS_TRY(qs_array_push(&draft->factors, err, factor));

    qs_fused_op *run = find_run(draft, &place, depends);
    if (!run)
        return qs_array_push(&draft->runs, err, (qs_fused_op){place, index, index, depends, 1});

    draft->program->conditions.count = place.first_condition;
    run->op.x_mask |= place.x_mask;
    run->depends |= depends;
    qs_factor *last = &draft->factors.items[run->last];
    if (!depends && last->node == QS_NONE && last->axis == factor.axis) {
        last->offset = reduced(last->offset) + reduced(factor.offset);
        draft->factors.count--;
    } else {
        last->next = index;
        run->last = index;
    }
    return QS_OK;
}

qs_status qs_draft_shift_global(qs_draft *draft, qs_factor angle, qs_error *err) {
    qs_fused_op *run = &draft->global;
    if (!draft->program->outputs_state)
        return QS_OK;
    if (!qs_draft_has_global(draft)) {
        const uint32_t index = (uint32_t)draft->factors.count;
        QS_TRY(qs_array_push(&draft->factors, err,
                             (qs_factor){.axis = QS_AXIS_Z, .node = QS_NONE, .next = QS_NONE}));
        *run = (qs_fused_op){.first = index, .last = index, .multiple = 1};
    }
    if (angle.node == QS_NONE) {
        double *constant = &draft->factors.items[run->first].offset;
        *constant = reduced(*constant) + reduced(angle.offset);
        return QS_OK;
    }
    angle.next = QS_NONE;
    QS_TRY(qs_array_push(&draft->factors, err, angle));
    run->last = draft->factors.items[run->last].next = (uint32_t)draft->factors.count - 1;
    run->depends |= depends_of(draft, angle);
    return QS_OK;
}
