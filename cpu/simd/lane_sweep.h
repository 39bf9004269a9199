/* Part of the SIMD body: the sweeps of a narrow circuit, with a row in each lane. */
#ifndef QS_CPU_SIMD_LANE_SWEEP_H
#define QS_CPU_SIMD_LANE_SWEEP_H

#include "cpu/simd/block.h"
#include "cpu/simd/lane_embed.h"
#include "cpu/simd/workspace.h"

QS_INLINE qs_quaternion gate_of(const qs_cpu_task *task, const workspace *space, const qs_op *op) {
    return op->per_row ? space->gates[op->gate] : splat_gate(task->shared_gates, op->gate);
}

static void start(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    const qs_op *ops = program->ops.items;
    if (program->embeddings.count) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        qs_start_prepare_all(&view, &space->angles);
        embed(&view, space->ket, (size_t)1 << program->n_bits);
        return;
    }
    qs_quaternion gates[QS_NARROW_BITS];
    uint32_t started = 0;
    for (size_t i = 0; i < program->n_product_ops; i++) {
        gates[qs_lowest_bit(ops[i].x_mask)] = gate_of(task, space, &ops[i]);
        started |= ops[i].x_mask;
    }
    space->ket[0] = (qs_amplitude){qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        extend_start(space->ket, bit, started >> bit & 1 ? &gates[bit] : NULL);
}

QS_INLINE const qs_grouped_op *members_of(const qs_cpu_task *task, const qs_gate_group *group) {
    return task->schedule->groups->members.items + group->first;
}

QS_INLINE const qs_op *op_of(const qs_cpu_task *task, const qs_grouped_op *member) {
    return &task->program->ops.items[member->op];
}

QS_INLINE void keep_sums(const workspace *space, const qs_op *op, qs_overlaps sums) {
    if (op->trained && op->per_row)
        qs_angles_finish(&space->angles, op->gate, sums);
    else if (op->trained)
        add_sums(&space->shared_sums[op->gate], sums);
}

static void sweep_block(const qs_cpu_task *task, const workspace *space, const qs_gate_group *group,
                        bool backward, bool turned) {
    const qs_grouped_op *members = members_of(task, group);
    block_job job; /* an initialiser would clear a kilobyte each time */
    job.group = group;
    job.lane_bits = 0;
    job.orders = NULL;
    job.whole = false;
    job.states[0] = space->ket;
    job.states[1] = space->bra;
    job.n_turned = turned ? 1 + backward : 0;
    job.sums_wanted = backward && group->trained;
    for (uint32_t m = 0; m < group->count; m++) {
        const qs_op *op = op_of(task, &members[m]);
        const qs_quaternion u = gate_of(task, space, op);
        /* One row can keep a block from being factored, and must not change another's shots. */
        job.whole |= op->per_row && task->program->mode.shots;
        job.x_masks[m] = op->x_mask;
        job.gates[m] = backward ? qs_inverse(u) : u;
    }
    run_block(&job);
    for (uint32_t m = 0; backward && m < group->count; m++)
        keep_sums(space, op_of(task, &members[m]), job.sums[m]);
}

static void make_table(const qs_cpu_task *task, const workspace *space, const qs_gate_group *group,
                       bool backward) {
    const qs_grouped_op *members = members_of(task, group);
    fill_table(space->table.ket, group, 1);
    for (const qs_grouped_op *member = members; member < members + group->count; member++) {
        const qs_quaternion u = gate_of(task, space, op_of(task, member));
        apply(space->table.ket, op_of(task, member), &member->walk, backward ? qs_inverse(u) : u);
    }
}

/* Takes the ket through the bundles from `first` up to `end`. */
static void sweep_forward(const qs_cpu_task *task, const workspace *space, size_t first,
                          size_t end) {
    for (size_t b = first; b < end; b++) {
        const qs_gate_group *group = &task->schedule->groups->list.items[b];
        const qs_grouped_op *member = members_of(task, group);
        if (group->kind == QS_SINGLE) {
            apply(space->ket, op_of(task, member), &member->walk,
                  gate_of(task, space, op_of(task, member)));
        } else if (group->kind == QS_TABLE) {
            make_table(task, space, group, false);
            apply_table(&space->table, group, space->ket);
        } else {
            sweep_block(task, space, group, false, true);
        }
    }
}

QS_INLINE void step_member_back(const qs_cpu_task *task, const workspace *space,
                                const qs_grouped_op *member, qs_amplitude *ket, qs_amplitude *bra,
                                bool undo) {
    const qs_op *op = op_of(task, member);
    if (op->trained || undo)
        keep_sums(space, op,
                  step_back(ket, bra, op, &member->walk, gate_of(task, space, op), undo));
}

/* Takes the ket and the bra back through the bundles from `first` up to `end`. */
static void sweep_backward(const qs_cpu_task *task, const workspace *space, size_t first,
                           size_t end) {
    for (size_t b = end; b-- > first;) {
        const qs_gate_group *group = &task->schedule->groups->list.items[b];
        const qs_grouped_op *members = members_of(task, group);
        const bool undone = b >= task->schedule->backward.first_undone;
        if (group->kind == QS_SINGLE) {
            step_member_back(task, space, members, space->ket, space->bra, undone);
        } else if (group->kind == QS_TABLE) {
            make_table(task, space, group, true);
            undo_table(&space->table, group, space->ket, space->bra);
            for (uint32_t m = 0; m < group->count; m++)
                step_member_back(task, space, &members[m], space->table.ket, space->table.bra,
                                 false);
        } else if (group->trained || undone) {
            sweep_block(task, space, group, true, undone);
        }
    }
}

#endif
