/* Part of the SIMD body: the forward and backward sweeps of a narrow circuit, through the gate
 * groups of its schedule. ket[i] and bra[i] hold amplitude i of QS_LANES rows, one in each lane. */
#ifndef QS_CPU_SIMD_NARROW_SWEEP_H
#define QS_CPU_SIMD_NARROW_SWEEP_H

#include "cpu/simd/narrow_embed.h"
#include "cpu/simd/narrow_workspace.h"
#include "cpu/simd/rotation_block.h"
#include "cpu/simd/single_op.h"

#if QS_PARTS == 2 /* a real program has no dense ops */
#include "cpu/simd/narrow_dense.h"
#endif

QS_INLINE qs_quaternion quaternion_of(const qs_cpu_task *task, const workspace *space,
                                      const qs_op *op) {
    return op->per_row ? known(space->quaternions[op->quaternion])
                       : splat_quaternion(task->shared_quaternions, op->quaternion);
}

/* Sets the ket to the product of the embeddings or, without any, to the state that the product ops
 * make. */
static void build_start(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    const qs_op *ops = program->ops.items;
    if (program->embeddings.count) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        qs_start_prepare_all(&view, &space->angles);
        embed(&view, space->ket, (size_t)1 << program->n_bits);
        return;
    }
    qs_quaternion quaternions[QS_NARROW_BITS];
    uint32_t started = 0;
    for (size_t i = 0; i < program->n_product_ops; i++) {
        quaternions[qs_lowest_bit(ops[i].x_mask)] = quaternion_of(task, space, &ops[i]);
        started |= ops[i].x_mask;
    }
    space->ket[0] = (stored_amplitude){.re = qs_splat(1)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        extend_start(space->ket, bit, started >> bit & 1 ? &quaternions[bit] : NULL);
}

QS_INLINE const qs_grouped_op *ops_of(const qs_cpu_task *task, const qs_gate_group *group) {
    return task->schedule->groups->ops.items + group->first;
}

QS_INLINE const qs_op *op_of(const qs_cpu_task *task, const qs_grouped_op *grouped) {
    return &task->program->ops.items[grouped->op];
}

/* A per-row op's overlaps go straight to its angle program. A shared op's are summed over the rows
 * first. */
QS_INLINE void keep_overlaps(const workspace *space, const qs_op *op, qs_overlaps overlaps) {
    if (op->trained && op->per_row)
        qs_angles_finish(&space->angles, op->quaternion, overlaps);
    else if (op->trained)
        add_overlaps(&space->shared_overlaps[op->quaternion], overlaps);
}

/* Runs a rotation block. Unless it `rotates`, it only takes the overlaps. */
static void sweep_block(const qs_cpu_task *task, const workspace *space, const qs_gate_group *group,
                        bool backward, bool rotates) {
    const qs_grouped_op *ops = ops_of(task, group);
    block_job job; /* an initialiser would clear a kilobyte for every block */
    job.group = group;
    job.lane_bits = 0;
    job.unfactored = false;
    job.states[0] = space->ket;
    job.states[1] = space->bra;
    job.n_rotated = rotates ? 1 + backward : 0;
    job.overlaps_wanted = backward && group->trained;
    for (uint32_t m = 0; m < group->count; m++) {
        const qs_op *op = op_of(task, &ops[m]);
        const qs_quaternion u = quaternion_of(task, space, op);
        /* One row's angles can keep a block from being factored in all lanes, which changes the
         * rounding. A row's shots must not depend on the other rows, so here the block is never
         * factored. */
        job.unfactored |= op->per_row && task->program->mode.shots;
        job.x_masks[m] = op->x_mask;
        job.quaternions[m] = backward ? qs_inverse(u) : u;
    }
    run_block(&job);
    for (uint32_t m = 0; backward && m < group->count; m++)
        keep_overlaps(space, op_of(task, &ops[m]), job.overlaps[m]);
}

/* Fills the phase table with the product of the group's phases or, going backward, of their
 * inverses. */
static void make_table(const qs_cpu_task *task, const workspace *space, const qs_gate_group *group,
                       bool backward) {
    const qs_grouped_op *ops = ops_of(task, group);
    fill_table(space->table.ket, group, 1);
    for (const qs_grouped_op *grouped = ops; grouped < ops + group->count; grouped++) {
        const qs_quaternion u = quaternion_of(task, space, op_of(task, grouped));
        apply(space->table.ket, op_of(task, grouped), &grouped->walk, backward ? qs_inverse(u) : u);
    }
}

/* A dense op takes long enough not to mind the hint, and without it single ops on a small state are
 * slower. */
QS_INLINE bool is_dense(const qs_gate_group *group) {
    return __builtin_expect(group->kind == QS_DENSE_OP, false);
}

/* On a small state, finding a single op takes about as long as applying it. So the sweeps read the
 * arrays' addresses once, where the compiler would read them again after every call. */
typedef struct group_arrays {
    const qs_gate_group *groups;
    const qs_grouped_op *grouped;
    const qs_op *ops;
} group_arrays;

QS_INLINE group_arrays arrays_of(const qs_cpu_task *task) {
    const qs_gate_groups *groups = task->schedule->groups;
    return (group_arrays){groups->list.items, groups->ops.items, task->program->ops.items};
}

/* Takes the ket through the gate groups from `first` up to `end`. */
static void sweep_forward(const qs_cpu_task *task, const workspace *space, size_t first,
                          size_t end) {
    const group_arrays all = arrays_of(task);
    for (size_t g = first; g < end; g++) {
        const qs_gate_group *group = &all.groups[g];
        const qs_grouped_op *grouped = &all.grouped[group->first];
        if (group->kind == QS_SINGLE_OP) {
            const qs_op *op = &all.ops[grouped->op];
            apply(space->ket, op, &grouped->walk, quaternion_of(task, space, op));
        } else if (group->kind == QS_PHASE_TABLE) {
            make_table(task, space, group, false);
            apply_table(&space->table, group, space->ket);
#if QS_PARTS == 2
        } else if (is_dense(group)) {
            run_narrow_dense(task, space, op_of(task, grouped), &grouped->walk, false, false);
#endif
        } else {
            sweep_block(task, space, group, false, true);
        }
    }
}

QS_INLINE void step_op_back(const qs_cpu_task *task, const workspace *space, const qs_op *op,
                            const qs_walk *walk, stored_amplitude *ket, stored_amplitude *bra,
                            bool undo) {
    if (op->trained || undo)
        keep_overlaps(space, op,
                      step_back(ket, bra, op, walk, quaternion_of(task, space, op), undo));
}

/* Takes the ket and the bra back through the gate groups from `end` - 1 down to `first`. */
static void sweep_backward(const qs_cpu_task *task, const workspace *space, size_t first,
                           size_t end) {
    const group_arrays all = arrays_of(task);
    const size_t first_undone = task->schedule->backward.first_undone;
    for (size_t g = end; g-- > first;) {
        const qs_gate_group *group = &all.groups[g];
        const qs_grouped_op *ops = &all.grouped[group->first];
        const bool undone = g >= first_undone;
        if (group->kind == QS_SINGLE_OP) {
            step_op_back(task, space, &all.ops[ops->op], &ops->walk, space->ket, space->bra,
                         undone);
        } else if (group->kind == QS_PHASE_TABLE) {
            make_table(task, space, group, true);
            undo_table(&space->table, group, space->ket, space->bra);
            for (uint32_t m = 0; m < group->count; m++)
                step_op_back(task, space, op_of(task, &ops[m]), &ops[m].walk, space->table.ket,
                             space->table.bra, false);
#if QS_PARTS == 2
        } else if (is_dense(group)) {
            run_narrow_dense(task, space, op_of(task, ops), &ops->walk, true, undone);
#endif
        } else if (group->trained || undone) {
            sweep_block(task, space, group, true, undone);
        }
    }
}

#endif
