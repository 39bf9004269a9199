/* Gate fusion. Factors on the same masks and conditions multiply into one op, so RZ RY RZ goes over
 * the state once and not three times. To fuse, a factor may move back past any ops that it commutes
 * with. */
#include "compile/draft.h"

#include <math.h>
#include <string.h>

/* A factor looks back over at most this many fused ops, which keeps compiling linear in the number
 * of gates. */
enum { REACH = 64 };

/* A shared factor that joins a per-row op has its sine and cosine computed again for every row.
 * From this many bits on, that costs less than going over the state once more. */
enum { MIXED_FUSION_BITS = 6 };

static bool same_place(const qs_program *program, const qs_op *a, const qs_op *b) {
    if (a->kind != b->kind || a->z_mask != b->z_mask ||
        (a->x_mask && b->x_mask && a->x_mask != b->x_mask) || a->n_conditions != b->n_conditions)
        return false;
    const qs_condition *conditions = program->conditions.items;
    return !a->n_conditions ||
           memcmp(conditions + a->first_condition, conditions + b->first_condition,
                  a->n_conditions * sizeof *conditions) == 0;
}

static bool worth_joining(const qs_draft *draft, unsigned a, unsigned b) {
    if (qs_draft_per_row(draft, a) == qs_draft_per_row(draft, b))
        return true;
    if (draft->mixed_fusion != QS_FUSE_IF_CHEAPER)
        return draft->mixed_fusion == QS_FUSE_ALWAYS;
    return !a || !b || draft->program->n_bits >= MIXED_FUSION_BITS;
}

/* The latest fused op that a factor can commute back to and join, or NULL. */
static qs_fused_op *find_fused_op(qs_draft *draft, const qs_op *place, unsigned depends) {
    const qs_op_list list = qs_program_ops(draft->program);
    for (size_t back = 1; back <= qs_min(draft->fused_ops.count, REACH); back++) {
        qs_fused_op *fused = &draft->fused_ops.items[draft->fused_ops.count - back];
        if (same_place(draft->program, &fused->op, place) &&
            worth_joining(draft, fused->depends, depends))
            return fused;
        if (!qs_ops_commute(&list, &fused->op, place))
            break;
    }
    return NULL;
}

/* The angle of the same rotation within two turns of 0, so that adding another angle to it loses no
 * digits. A rotation's period is 4 pi. */
static double reduced(double radians) {
    return fabs(radians) <= 2 * M_PI ? radians : 2 * atan2(sin(radians / 2), cos(radians / 2));
}

qs_status qs_draft_fuse(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err) {
    const unsigned depends = qs_factor_depends(draft, factor);
    const uint32_t index = (uint32_t)draft->factors.count;
    factor.next = QS_NONE;
    QS_TRY(qs_array_push(&draft->factors, err, factor));

    qs_fused_op *fused = find_fused_op(draft, &place, depends);
    if (!fused)
        return qs_array_push(
            &draft->fused_ops, err,
            (qs_fused_op){
                .op = place, .first = index, .last = index, .depends = depends, .multiple = 1});

    draft->program->conditions.count = place.first_condition;
    fused->op.x_mask |= place.x_mask;
    fused->depends |= depends;
    qs_factor *last = &draft->factors.items[fused->last];
    if (!depends && last->node == QS_NONE && last->axis == factor.axis) {
        last->offset = reduced(last->offset) + reduced(factor.offset);
        draft->factors.count--;
    } else {
        last->next = index;
        fused->last = index;
    }
    return QS_OK;
}

qs_status qs_draft_shift_global(qs_draft *draft, qs_factor angle, qs_error *err) {
    qs_fused_op *fused = &draft->global;
    if (!draft->program->outputs_state)
        return QS_OK;
    if (!qs_draft_has_global(draft)) {
        const uint32_t index = (uint32_t)draft->factors.count;
        QS_TRY(qs_array_push(&draft->factors, err,
                             (qs_factor){.axis = QS_AXIS_Z, .node = QS_NONE, .next = QS_NONE}));
        *fused = (qs_fused_op){.first = index, .last = index, .multiple = 1};
    }
    if (angle.node == QS_NONE) {
        double *constant = &draft->factors.items[fused->first].offset;
        *constant = reduced(*constant) + reduced(angle.offset);
        return QS_OK;
    }
    angle.next = QS_NONE;
    QS_TRY(qs_array_push(&draft->factors, err, angle));
    fused->last = draft->factors.items[fused->last].next = (uint32_t)draft->factors.count - 1;
    fused->depends |= qs_factor_depends(draft, angle);
    return QS_OK;
}
