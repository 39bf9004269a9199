#include "cpu/plan_spy.h"

#include "support/call.h"
#include "support/expect.h"
#include "support/target.h"

#include <stdlib.h>

typedef enum damage { NO_DAMAGE, EMPTY_WALK, WRONG_AXIS } damage;

/* What the wrapper is to look for and do during one call, and what it has seen. */
typedef struct spy {
    qs_gate_group_kind kind;
    unsigned axis;
    damage damage;

    size_t n_groups; /* of that kind and axis, with more than one op */
} spy;

static spy current;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(qs_gate_groups_add) __real_qs_gate_groups_add, __wrap_qs_gate_groups_add;

qs_status __wrap_qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first,
                                    qs_error *err) {
    const size_t n_before = groups->list.count;
    QS_TRY(__real_qs_gate_groups_add(groups, ops, first, err));
    for (size_t g = n_before; g < groups->list.count; g++) {
        qs_gate_group *group = &groups->list.items[g];
        if (group->kind != current.kind || group->axis != current.axis || group->count < 2)
            continue;
        current.n_groups++;
        if (current.damage == EMPTY_WALK)
            group->walk.count = 0;
        if (current.damage == WRONG_AXIS)
            group->axis = group->axis == QS_AXIS_X ? QS_AXIS_Y : QS_AXIS_X;
    }
    return QS_OK;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Makes a call on a new simulator, and so with a new plan, under the spy. The caller frees it. */
static call *spied_call(const target *t, const sample *s, gradients wanted, spy *watch) {
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = "cpu", .max_workers = 1}, s->model);
    assert_int_equal(setenv("QSHARD_CPU_ISA", t->isa, 1), 0);
    call *c = call_new(s, wanted);
    current = *watch;
    qs_error err = {""};
    const qs_status status = call_try(c, simulator, &err);
    *watch = current;
    current = (spy){.damage = NO_DAMAGE};
    qs_simulator_destroy(simulator);
    /* A block with the wrong axis is not unitary, so the state may overflow. */
    expect(status == QS_OK || watch->damage == WRONG_AXIS, "%s, %s: %s", s->model->name, t->name,
           err.message);
    if (watch->damage == NO_DAMAGE)
        call_check(c, t->name);
    return c;
}

/* Fails the test if the plan has no such groups. */
static bool damage_shows(const target *t, const sample *s, qs_gate_group_kind kind, unsigned axis,
                         damage how) {
    spy intact = {.kind = kind, .axis = axis},
        damaged = {.kind = kind, .axis = axis, .damage = how};
    call *right = spied_call(t, s, BOTH_GRADS, &intact);
    call *wrong = spied_call(t, s, BOTH_GRADS, &damaged);
    const bool shows = !calls_match(right, wrong);
    call_free(right);
    call_free(wrong);
    expect(intact.n_groups, "%s, %s: the plan has no gate group of kind %d and axis %u",
           s->model->name, t->name, kind, axis);
    return shows;
}

void expect_gate_groups(const sample *s, qs_gate_group_kind kind, unsigned axis) {
    FOR_EACH_TARGET(t) {
        expect(!t->isa || damage_shows(t, s, kind, axis, EMPTY_WALK),
               "%s, %s: the call does not use its gate groups of kind %d and axis %u",
               s->model->name, t->name, kind, axis);
    }
}

void expect_rotation_blocks(const sample *s, unsigned axis, bool factored) {
    expect_gate_groups(s, QS_ROTATION_BLOCK, axis);
    FOR_EACH_TARGET(t) {
        expect(!t->isa || damage_shows(t, s, QS_ROTATION_BLOCK, axis, WRONG_AXIS) == factored,
               "%s, %s: the rotation blocks of axis %u are %s", s->model->name, t->name, axis,
               factored ? "not factored" : "factored");
    }
}
