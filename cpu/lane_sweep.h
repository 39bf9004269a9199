/* Part of the SIMD body: the sweeps of a narrow circuit, with a row in each lane. */
#ifndef QS_CPU_LANE_SWEEP_H
#define QS_CPU_LANE_SWEEP_H

#include "cpu/block.h"
#include "cpu/lane_embed.h"
#include "cpu/workspace.h"

QS_INLINE qs_rotation gate_of(const qs_cpu_task *task, const workspace *space, const qs_op *op) {
    return op->per_row ? space->gates[op->gate] : splat_gate(task->shared_gates, op->gate);
}

static void start(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    const qs_op *ops = program->ops.items;
    if (program->embeddings.count) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        qs_start_prepare_all(&view, &space->tape);
        embed(&view, space->ket, (size_t)1 << program->n_bits);
        return;
    }
    qs_rotation gates[QS_NARROW_BITS];
    uint32_t started = 0;
    for (size_t i = 0; i < program->n_starts; i++) {
        gates[qs_lowest_bit(ops[i].pair)] = gate_of(task, space, &ops[i]);
        started |= ops[i].pair;
    }
    space->ket[0] = (qs_amplitude){qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        extend_start(space->ket, bit, started >> bit & 1 ? &gates[bit] : NULL);
}

QS_INLINE const qs_member *members_of(const qs_cpu_task *task, const qs_bundle *bundle) {
    return task->route->bundles->members.items + bundle->first;
}

QS_INLINE const qs_op *op_of(const qs_cpu_task *task, const qs_member *member) {
    return &task->program->ops.items[member->op];
}

QS_INLINE void keep_sums(const workspace *space, const qs_op *op, qs_sums sums) {
    if (op->trained && op->per_row)
        qs_tape_finish(&space->tape, op->gate, sums);
    else if (op->trained)
        add_sums(&space->shared_sums[op->gate], sums);
}

static void sweep_block(const qs_cpu_task *task, const workspace *space, const qs_bundle *bundle,
                        bool backward, bool turned) {
    const qs_member *members = members_of(task, bundle);
    block_job job; /* an initialiser would clear a kilobyte each time */
    job.bundle = bundle;
    job.lane_bits = 0;
    job.orders = NULL;
    job.whole = false;
    job.states[0] = space->ket;
    job.states[1] = space->bra;
    job.n_turned = turned ? 1 + backward : 0;
    job.sums_wanted = backward && bundle->trained;
    for (uint32_t m = 0; m < bundle->count; m++) {
        const qs_op *op = op_of(task, &members[m]);
        const qs_rotation u = gate_of(task, space, op);
        /* One row can keep a block from being factored, and must not change another's shots. */
        job.whole |= op->per_row && task->program->mode.shots;
        job.pairs[m] = op->pair;
        job.gates[m] = backward ? qs_inverse(u) : u;
    }
    run_block(&job);
    for (uint32_t m = 0; backward && m < bundle->count; m++)
        keep_sums(space, op_of(task, &members[m]), job.sums[m]);
}

static void make_table(const qs_cpu_task *task, const workspace *space, const qs_bundle *bundle,
                       bool backward) {
    const qs_member *members = members_of(task, bundle);
    fill_table(space->table.ket, bundle, 1);
    for (const qs_member *member = members; member < members + bundle->count; member++) {
        const qs_rotation u = gate_of(task, space, op_of(task, member));
        apply(space->table.ket, op_of(task, member), &member->walk, backward ? qs_inverse(u) : u);
    }
}

/* Takes the ket through the bundles from `first` up to `end`. */
static void sweep_forward(const qs_cpu_task *task, const workspace *space, size_t first,
                          size_t end) {
    for (size_t b = first; b < end; b++) {
        const qs_bundle *bundle = &task->route->bundles->list.items[b];
        const qs_member *member = members_of(task, bundle);
        if (bundle->kind == QS_SINGLE) {
            apply(space->ket, op_of(task, member), &member->walk,
                  gate_of(task, space, op_of(task, member)));
        } else if (bundle->kind == QS_TABLE) {
            make_table(task, space, bundle, false);
            apply_table(&space->table, bundle, space->ket);
        } else {
            sweep_block(task, space, bundle, false, true);
        }
    }
}

QS_INLINE void step_member_back(const qs_cpu_task *task, const workspace *space,
                                const qs_member *member, qs_amplitude *ket, qs_amplitude *bra,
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
        const qs_bundle *bundle = &task->route->bundles->list.items[b];
        const qs_member *members = members_of(task, bundle);
        const bool undone = b >= task->route->first_undone;
        if (bundle->kind == QS_SINGLE) {
            step_member_back(task, space, members, space->ket, space->bra, undone);
        } else if (bundle->kind == QS_TABLE) {
            make_table(task, space, bundle, true);
            undo_table(&space->table, bundle, space->ket, space->bra);
            for (uint32_t m = 0; m < bundle->count; m++)
                step_member_back(task, space, &members[m], space->table.ket, space->table.bra,
                                 false);
        } else if (bundle->trained || undone) {
            sweep_block(task, space, bundle, true, undone);
        }
    }
}

#endif
