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

/* Sets the fields that both directions share. An initialiser would clear a kilobyte each time. */
QS_INLINE void give_gates(const qs_cpu_task *task, const workspace *space, const qs_bundle *bundle,
                          bool backward, block_job *job) {
    job->bundle = bundle;
    job->lane_bits = 0;
    job->orders = NULL;
    job->whole = false;
    for (uint32_t m = 0; m < bundle->count; m++) {
        const qs_op *op = op_of(task, members_of(task, bundle) + m);
        const qs_rotation u = gate_of(task, space, op);
        /* One row can keep a block from being factored, and must not change another's shots. */
        job->whole |= op->per_row && task->program->mode.shots;
        job->pairs[m] = op->pair;
        job->gates[m] = backward ? qs_inverse(u) : u;
    }
}

/* `ket` is where the state is, and the result where it has gone. */
static qs_amplitude *block_forward(const qs_cpu_task *task, const workspace *space,
                                   const qs_bundle *bundle, qs_leg leg, qs_amplitude *ket) {
    block_job job;
    give_gates(task, space, bundle, false, &job);
    job.bra = NULL;
    job.n_turned = 1;
    job.from[0] = ket;
    job.to[0] = leg.checkpoint ? ket + space->size : ket;
    run_block(&job);
    return job.to[0];
}

static qs_amplitude *block_backward(const qs_cpu_task *task, const workspace *space,
                                    const qs_bundle *bundle, qs_leg leg, qs_amplitude *ket) {
    block_job job;
    give_gates(task, space, bundle, true, &job);
    job.ket = ket;
    job.bra = bundle->trained ? space->bra : NULL;
    job.n_turned = leg.undone ? 2 - leg.checkpoint : 0;
    job.from[0] = job.to[0] = space->bra;
    job.from[1] = job.to[1] = ket;
    run_block(&job);
    for (uint32_t m = 0; m < bundle->count; m++)
        keep_sums(space, op_of(task, members_of(task, bundle) + m), job.sums[m]);
    return leg.checkpoint ? ket - space->size : ket;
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

/* Takes a ket through the bundles from `first` up to `end`, and says where it has gone. */
static qs_amplitude *sweep_forward(const qs_cpu_task *task, const workspace *space,
                                   qs_amplitude *ket, size_t first, size_t end) {
    const qs_bundle *list = task->route->bundles->list.items;
    for (size_t b = first; b < end; b++) {
        const qs_bundle *bundle = &list[b];
        const qs_member *member = members_of(task, bundle);
        if (bundle->kind == QS_SINGLE) {
            apply(ket, op_of(task, member), &member->walk,
                  gate_of(task, space, op_of(task, member)));
        } else if (bundle->kind == QS_TABLE) {
            make_table(task, space, bundle, false);
            apply_table(&space->table, bundle, ket);
        } else {
            ket = block_forward(task, space, bundle, qs_cpu_leg(task->route, b), ket);
        }
    }
    return ket;
}

QS_INLINE void step_member_back(const qs_cpu_task *task, const workspace *space,
                                const qs_member *member, qs_amplitude *ket, qs_amplitude *bra,
                                bool undo) {
    const qs_op *op = op_of(task, member);
    if (op->trained || undo)
        keep_sums(space, op,
                  step_back(ket, bra, op, &member->walk, gate_of(task, space, op), undo));
}

/* Likewise the other way, with the bra. */
static qs_amplitude *sweep_backward(const qs_cpu_task *task, const workspace *space,
                                    qs_amplitude *ket, size_t first, size_t end) {
    const qs_bundle *list = task->route->bundles->list.items;
    for (size_t b = end; b-- > first;) {
        const qs_bundle *bundle = &list[b];
        const qs_member *members = members_of(task, bundle);
        const qs_leg leg = qs_cpu_leg(task->route, b);
        if (bundle->kind == QS_SINGLE) {
            step_member_back(task, space, members, ket, space->bra, leg.undone);
        } else if (bundle->kind == QS_TABLE) {
            make_table(task, space, bundle, true);
            undo_table(&space->table, bundle, ket, space->bra);
            for (uint32_t m = 0; m < bundle->count; m++)
                step_member_back(task, space, &members[m], space->table.ket, space->table.bra,
                                 false);
        } else if (bundle->trained || leg.undone) {
            ket = block_backward(task, space, bundle, leg, ket);
        }
    }
    return ket;
}

#endif
