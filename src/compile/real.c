/* Lowers factors to real ops: rotations about Y, and sign flips.
 *
 * A rotation about X or Z by k half turns is (-i)^k times X^k or Z^k, and X is Z RY(-pi). That
 * leaves powers of i, which multiply the state wherever the factor's conditions hold. They are
 * gathered over consecutive factors with the same conditions, such as the steps of one gate, and
 * must then come to 1 or -1. A global power of i matters only if the state is the output.
 *
 * A sign flip under a single condition is a string of Zs. It gives no op, but joins a Pauli frame
 * (`signs` in wire_map.h), which reverses the later rotations that anticommute with it. So Z costs
 * nothing, and H is one rotation. */
#include "compile/draft.h"

#include <math.h>
#include <string.h>

static qs_status give_up(qs_draft *draft) {
    draft->program->real = false;
    return QS_OK;
}

/* Passes on a factor under these conditions, which must not lie in the program's own array. */
static qs_status fuse_under(qs_draft *draft, qs_op place, const qs_conditions *where,
                            qs_factor factor, qs_error *err) {
    place.kind = QS_OP_ROTATION;
    place.first_condition = (uint32_t)draft->program->conditions.count;
    place.n_conditions = where->count;
    for (unsigned i = 0; i < where->count; i++)
        QS_TRY(qs_array_push(&draft->program->conditions, err, where->at[i]));
    return qs_draft_fuse(draft, place, factor, err);
}

static qs_status add_sign_flip(qs_draft *draft, const qs_conditions *where, qs_error *err) {
    return fuse_under(draft, (qs_op){0}, where, qs_factor_about(QS_AXIS_Z, 2, qs_fixed_angle(M_PI)),
                      err);
}

static qs_status flip_sign(qs_draft *draft, const qs_conditions *where, qs_error *err) {
    if (where->count > 1)
        return add_sign_flip(draft, where, err);
    draft->wires.signs ^= where->at[0].mask;
    draft->real.global_power += where->at[0].value ? 0 : 2;
    return QS_OK;
}

static qs_status rotate(qs_draft *draft, qs_op place, const qs_conditions *where, qs_factor angle,
                        qs_error *err) {
    const double sign = qs_dot(draft->wires.signs, place.x_mask) ? -1 : 1;
    return fuse_under(draft, place, where, qs_factor_about(QS_AXIS_Y, sign, angle), err);
}

/* Applies the power of i that has been gathered. */
static qs_status apply_power(qs_draft *draft, qs_error *err) {
    qs_real_lowering *real = &draft->real;
    const unsigned power = real->power % 4;
    real->power = 0;
    if (!real->where.count) {
        real->global_power += power;
        return QS_OK;
    }
    if (power % 2)
        return give_up(draft);
    return power ? flip_sign(draft, &real->where, err) : QS_OK;
}

/* Whether an angle is a small whole number of half turns. There is no tolerance beyond the rounding
 * of pi itself, as any other angle has an imaginary part that must not be lost. */
static bool count_half_turns(qs_factor angle, int *count) {
    enum { MOST = 8 };
    if (angle.node != QS_NONE || !(fabs(angle.offset) <= MOST * M_PI))
        return false;
    *count = (int)lround(angle.offset / M_PI);
    return angle.offset == *count * M_PI;
}

qs_status qs_draft_fuse_real(qs_draft *draft, qs_op place, qs_factor factor, qs_error *err) {
    qs_real_lowering *real = &draft->real;
    qs_conditions where = {.count = place.n_conditions};
    for (unsigned i = 0; i < where.count; i++)
        where.at[i] = draft->program->conditions.items[place.first_condition + i];
    draft->program->conditions.count = place.first_condition;
    if (memcmp(&where, &real->where, sizeof where) != 0) {
        QS_TRY(apply_power(draft, err));
        real->where = where;
    }

    if (factor.axis == QS_AXIS_Y)
        return rotate(draft, place, &where, factor, err);
    int half_turns;
    if (!count_half_turns(factor, &half_turns))
        return give_up(draft);
    real->power -= (unsigned)half_turns;
    if (half_turns % 2 == 0 || !place.z_mask)
        return QS_OK;
    if (factor.axis == QS_AXIS_X)
        QS_TRY(rotate(draft, place, &where, qs_fixed_angle(-M_PI), err));
    where.at[where.count++] = (qs_condition){place.z_mask, 1};
    return flip_sign(draft, &where, err);
}

qs_status qs_draft_finish_real(qs_draft *draft, qs_error *err) {
    QS_TRY(apply_power(draft, err));
    if (!draft->program->outputs_state)
        return QS_OK;
    const qs_real_lowering *real = &draft->real;
    if (real->global_power % 2)
        return give_up(draft);
    const bool negated = real->global_power % 4;
    const uint32_t signs = draft->wires.signs;
    const qs_conditions where = {.count = signs != 0, .at = {{signs, !negated}}};
    return negated || signs ? add_sign_flip(draft, &where, err) : QS_OK;
}

bool qs_draft_starts_real(const qs_draft *draft) {
    const qs_circuit *circuit = draft->circuit;
    for (size_t i = 0; i < circuit->amplitudes.count; i++) {
        const uint32_t im = circuit->amplitudes.items[i].im;
        if (im != QS_NO_NODE &&
            (circuit->nodes.items[im].depends || circuit->nodes.items[im].value != 0))
            return false;
    }
    return true;
}
