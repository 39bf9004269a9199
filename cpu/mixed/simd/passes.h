/* Part of the SIMD body for mixed programs: takes the ket and the bra through the passes of some
 * segments, and through the steps of a row. */
#ifndef QS_CPU_MIXED_SIMD_PASSES_H
#define QS_CPU_MIXED_SIMD_PASSES_H

#include "cpu/mixed/simd/contract.h"
#include "cpu/mixed/simd/loops.h"

/* Noise shrinks most coefficients of a deep circuit into the subnormal numbers, on which some x86
 * processors are a hundred times as slow. So the loops flush subnormal results to zero. The first
 * function returns what the second needs to restore the thread's setting. */
static unsigned begin_flushing(void) {
#ifdef __SSE__
    enum { FLUSH_TO_ZERO = 0x8000 };
    const unsigned before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(before | FLUSH_TO_ZERO);
    return before;
#else
    return 0;
#endif
}

static void end_flushing(unsigned before) {
#ifdef __SSE__
    __builtin_ia32_ldmxcsr(before);
#else
    (void)before;
#endif
}

typedef struct running_pass {
    const workspace *space;
    const qs_mixed_pass *pass;
    bool backward;
    qs_ket_use use; /* only if backward */
} running_pass;

/* Copies one tile between a state and a buffer, which is in its order before the pass or `after`
 * it. The tile is scattered over the state, where no processor would guess what comes next, so this
 * prefetches the vector that it will reach AHEAD visits later. */
__attribute__((noinline)) static void copy_tile(const qs_mixed_pass *pass, bool after, bool stores,
                                                real *state, real *buffer) {
    enum { AHEAD = 32 };
    const qs_walk *walk = &pass->in_state;
    size_t in_state = 0, in_buffer = 0, ahead = 0;
    for (uint32_t visit = 1; visit <= AHEAD && visit < walk->count; visit++)
        ahead ^= walk->steps[qs_lowest_bit(visit)];
    for (uint32_t visit = 1; visit <= walk->count; visit++) {
        __builtin_prefetch(state + ahead);
        if (stores)
            state[in_state] = buffer[in_buffer];
        else
            buffer[in_buffer] = state[in_state];
        in_state ^= walk->steps[qs_lowest_bit(visit)];
        in_buffer = after ? in_buffer ^ pass->after.steps[qs_lowest_bit(visit)] : visit;
        if (visit + AHEAD < walk->count)
            ahead ^= walk->steps[qs_lowest_bit(visit + AHEAD)];
    }
}

static void run_tile(const running_pass *self, size_t thread, size_t origin) {
    const workspace *space = self->space;
    const qs_mixed_pass *pass = self->pass;
    const op_tables tables = tables_of(space, thread);
    real *ket = in_thread(space->task, thread, space->task->plan->thread.ket_tile);
    real *bra = in_thread(space->task, thread, space->task->plan->thread.bra_tile);
    if (!self->backward) {
        copy_tile(pass, false, false, space->ket + origin, ket);
        run_loops_forward(space, &tables, pass->loops, ket);
        copy_tile(pass, true, true, space->ket + origin, ket);
        return;
    }
    if (self->use != QS_KET_UNUSED)
        copy_tile(pass, self->use == QS_KET_UNDONE, false, space->ket + origin, ket);
    copy_tile(pass, true, false, space->bra + origin, bra);
    run_loops_backward(space, &tables, pass->loops, self->use, ket, bra);
    copy_tile(pass, false, true, space->bra + origin, bra);
    if (self->use == QS_KET_UNDONE)
        copy_tile(pass, false, true, space->ket + origin, ket);
}

static void run_tiles(void *context, size_t part, size_t first, size_t end) {
    const running_pass *self = context;
    const unsigned before = begin_flushing();
    for (size_t tile = first; tile < end && qs_slice_goes_on(self->space->task->chunk); tile++)
        run_tile(self, part, qs_deposit((uint32_t)tile, self->pass->origins));
    end_flushing(before);
}

static void run_pass(running_pass self) {
    const workspace *space = self.space;
    const qs_mixed_pass *pass = self.pass;
    if (pass->contracts) {
        run_contractions(space, self.backward ? pass->backward : pass->forward);
    } else if (qs_is_tiled(space->schedule->shape)) {
        qs_in_ranges(space->task->threads, (size_t)1 << qs_bit_count(pass->origins), run_tiles,
                     &self);
    } else {
        const op_tables tables = tables_of(space, 0);
        const unsigned before = begin_flushing();
        if (self.backward)
            run_loops_backward(space, &tables, pass->loops, self.use, space->ket, space->bra);
        else
            run_loops_forward(space, &tables, pass->loops, space->ket);
        end_flushing(before);
    }
}

/* These two take the segments from `first` up to `end`. */
static void sweep_forward(const workspace *space, size_t first, size_t end) {
    const qs_mixed_schedule *schedule = space->schedule;
    for (size_t p = schedule->first_pass.items[first]; p < schedule->first_pass.items[end]; p++)
        run_pass((running_pass){.space = space, .pass = &schedule->passes.items[p]});
}

/* Unless it `trains`, this changes only the bra. */
static void sweep_backward(const workspace *space, size_t first, size_t end, bool trains) {
    const qs_mixed_schedule *schedule = space->schedule;
    for (size_t s = end; s-- > first;) {
        const qs_ket_use use = trains ? space->mixed->segments.items[s].ket : QS_KET_UNUSED;
        for (size_t p = schedule->first_pass.items[s + 1]; p-- > schedule->first_pass.items[s];)
            run_pass((running_pass){space, &schedule->passes.items[p], true, use});
    }
}

static real *slot_at(const workspace *space, size_t slot) {
    const qs_mixed_plan *plan = space->task->plan;
    return (real *)(space->task->row_memory + plan->row.bytes + slot * plan->state_bytes);
}

typedef void row_function(workspace *space);

/* Runs the task's steps, with these functions for QS_SWEEP_START and QS_SWEEP_MEASURE. */
static void run_steps(workspace *space, row_function *start, row_function *measure) {
    const qs_sweep_steps *steps = space->task->steps;
    for (const qs_sweep_step *step = steps->items; step < steps->items + steps->count; step++) {
        if (space->size >= LEAST_SHARED_VECTORS && !qs_slice_goes_on(space->task->chunk))
            return;
        switch (step->kind) {
        case QS_SWEEP_START:
            start(space);
            break;
        case QS_SWEEP_FORWARD:
            sweep_forward(space, step->first, step->end);
            break;
        case QS_SWEEP_SAVE:
            copy_state(space, slot_at(space, step->first), space->ket);
            break;
        case QS_SWEEP_LOAD:
            copy_state(space, space->ket, slot_at(space, step->first));
            break;
        case QS_SWEEP_MEASURE:
            measure(space);
            break;
        case QS_SWEEP_BACKWARD:
            sweep_backward(space, step->first, step->end, true);
            break;
        }
    }
}

#endif
