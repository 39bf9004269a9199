/* Part of the SIMD body: a dense op on a narrow circuit's state. Each lane holds another row, so a
 * per-row matrix has a vector for each entry and for each slope. A shared matrix has scalar
 * entries, and its slopes are summed over the lanes into the task's totals. */
#ifndef QS_CPU_SIMD_NARROW_DENSE_H
#define QS_CPU_SIMD_NARROW_DENSE_H

#include "cpu/simd/large_dense.h"
#include "cpu/simd/narrow_workspace.h"

static double *shared_slopes(const qs_cpu_task *task, const qs_op *op) {
    return task->totals + qs_first_slope(&task->program->shared_angles, op->first_entry);
}

static void run_narrow_small(const qs_cpu_task *task, const workspace *space, const qs_op *op,
                             const qs_walk *walk, bool backward) {
    const unsigned size = 1U << op->n_targets;
    const qs_target *targets = task->program->targets.items + op->first_target;
    qs_amplitude entries[SMALL_ENTRIES], slopes[SMALL_ENTRIES];
    small_dense job = {.bits = op->n_targets,
                       .n_vectors = size,
                       .walk = walk,
                       .ket = space->ket,
                       .bra = space->bra,
                       .entries = op->per_row ? space->entries + op->first_entry : entries};
    for (unsigned p = 1; p < size; p++)
        job.offsets[p] = job.offsets[p & (p - 1)] ^ targets[qs_lowest_bit(p)].x_mask;
    if (backward && op->trained)
        job.slopes = op->per_row ? space->slopes + op->first_entry : slopes;
    if (op->per_row) {
        run_small_dense(&job, backward);
        return;
    }
    const scalar *shared = entries_of(&task->entries, op);
    for (size_t e = 0; e < size * size; e++)
        entries[e] = (qs_amplitude){qs_splat(shared[2 * e]), qs_splat(shared[2 * e + 1])};
    run_small_dense(&job, backward);
    for (size_t e = 0; job.slopes && e < size * size; e++) {
        shared_slopes(task, op)[2 * e] += add_lanes(slopes[e].re);
        shared_slopes(task, op)[2 * e + 1] += add_lanes(slopes[e].im);
    }
}

static void fill_panel(qs_amplitude *panel, const qs_amplitude *state, const qs_walk *set) {
    EACH_INDEX (set) {
        panel[visit - 1] = state[i];
    }
}

/* Multiplies the panel `in`, and stores the product in the state. */
static void multiply_into(qs_amplitude *state, const qs_walk *set, const large_dense *job,
                          bool adjoint) {
    multiply_panel(*job, adjoint);
    EACH_INDEX (set) {
        state[i] = job->out[visit - 1];
    }
}

static void run_narrow_large(const qs_cpu_task *task, const workspace *space, const qs_op *op,
                             const qs_walk *walk, bool backward, bool undo) {
    qs_walk set = walk_of_set(task->program->targets.items + op->first_target, op->n_targets);
    large_dense job = large_dense_of(op, space->panels);
    if (op->per_row)
        job.lane_entries = space->entries + op->first_entry;
    else
        job.entries = entries_of(&task->entries, op);
    if (backward && op->trained && op->per_row)
        memset(space->slopes + op->first_entry, 0, job.size * job.size * sizeof *space->slopes);
    EACH_INDEX (walk) {
        set.first = i;
        fill_panel(job.in, space->ket, &set);
        if (backward && !undo)
            multiply_panel(job, true);
        else
            multiply_into(space->ket, &set, &job, backward);
        if (!backward)
            continue;
        fill_panel(job.in, space->bra, &set);
        if (op->trained && op->per_row)
            add_lane_slopes(&job, space->slopes + op->first_entry);
        else if (op->trained)
            add_shared_slopes(&job, QS_LANES, shared_slopes(task, op));
        if (undo)
            multiply_into(space->bra, &set, &job, true);
    }
}

/* Applies the op to the ket. Going backward it takes any slopes, and undoes the op if `undo` is
 * set. */
__attribute__((noinline)) static void run_narrow_dense(const qs_cpu_task *task,
                                                       const workspace *space, const qs_op *op,
                                                       const qs_walk *walk, bool backward,
                                                       bool undo) {
    if (op->n_targets <= QS_SMALL_DENSE_BITS)
        run_narrow_small(task, space, op, walk, backward);
    else
        run_narrow_large(task, space, op, walk, backward, undo);
}

#endif
