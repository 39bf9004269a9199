#include "cpu/plan_spy.h"

#include "cpu/call.h"
#include "support/call.h"
#include "support/expect.h"
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

typedef enum damage { NO_DAMAGE, EMPTY_WALK, WRONG_AXIS } damage;

/* What the wrappers are to look for and do during one call, and what they have seen. */
typedef struct spy {
    qs_gate_group_kind kind;
    unsigned axis;
    damage damage;

    size_t n_groups; /* of that kind and axis, with more than one op */
    bool has_matrix, trains_matrix;
    bool kept_a_ket;
    size_t bytes_written; /* to the matrix's memory */
    size_t state_bytes;   /* of one vector of rows */
} spy;

static spy current;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(qs_gate_groups_add) __real_qs_gate_groups_add, __wrap_qs_gate_groups_add;
__typeof__(qs_cpu_narrow_run) __real_qs_cpu_narrow_run, __wrap_qs_cpu_narrow_run;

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

/* The matrix's memory is the end of a thread's workspace. It begins with the kets that are kept as
 * they enter the matrix. */
void __wrap_qs_cpu_narrow_run(qs_cpu_call *cpu_call) {
    enum { UNWRITTEN = 0xA5 };
    const qs_cpu_plan *plan = cpu_call->plan;
    unsigned char *memory = (unsigned char *)qs_cpu_call_totals(cpu_call, 0) + plan->thread_bytes;
    const size_t bytes = cpu_call->thread_bytes - plan->thread_bytes;
    memset(memory, UNWRITTEN, bytes);
    __real_qs_cpu_narrow_run(cpu_call);

    size_t written = 0;
    for (size_t i = 0; i < bytes; i++) {
        written += memory[i] != UNWRITTEN;
        current.kept_a_ket |= written && i < plan->body->amplitude_bytes;
    }
    current.bytes_written = qs_max(current.bytes_written, written);
    current.state_bytes = (plan->body->lanes * plan->body->amplitude_bytes)
                          << cpu_call->chunk->program->n_bits;
    current.has_matrix = plan->schedule.matrix_end > plan->schedule.matrix_first;
    current.trains_matrix = plan->schedule.trains_matrix;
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

void expect_dense_matrix(const sample *s, bool trained) {
    const char *name = s->model->name;
    FOR_EACH_TARGET(t) {
        if (!t->isa)
            continue;
        spy forward = {.damage = NO_DAMAGE}, both = forward;
        call_free(spied_call(t, s, NO_GRADS, &forward));
        call_free(spied_call(t, s, BOTH_GRADS, &both));
        expect(forward.has_matrix && both.has_matrix, "%s, %s: the plan has no matrix", name,
               t->name);
        expect(both.trains_matrix == trained, "%s, %s: the matrix is %s", name, t->name,
               trained ? "not trained" : "trained");
        expect(forward.kept_a_ket && both.kept_a_ket,
               "%s, %s: the forward sweep does not use the matrix", name, t->name);
        /* The backward sweep keeps a bra for each of several vectors of rows. */
        expect(both.bytes_written > forward.bytes_written + both.state_bytes,
               "%s, %s: the backward sweep does not use the matrix", name, t->name);
    }
}
