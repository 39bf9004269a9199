/* Greedy: a stage takes every op that fits its slots and commutes past those that had to wait. */
#include "compile/schedule.h"

#include <stdlib.h>

enum { MAX_WAITING = 64 }; /* keeps scheduling linear in the ops */

qs_layout qs_layout_plain(void) {
    qs_layout layout;
    for (unsigned b = 0; b < QS_MAX_WIRES; b++)
        layout.pair[b] = layout.side[b] = 1U << b;
    return layout;
}

static uint32_t dot_each(const uint32_t *vectors, uint32_t other) {
    uint32_t bits = 0;
    for (unsigned b = 0; b < QS_MAX_WIRES; b++)
        bits |= qs_dot(vectors[b], other) << b;
    return bits;
}

uint32_t qs_layout_mask(const qs_layout *layout, uint32_t mask) {
    return dot_each(layout->pair, mask);
}

uint32_t qs_layout_position(const qs_layout *layout, uint32_t index) {
    return dot_each(layout->side, index);
}

/* Gives `slot` to a rotation that commutes with those of the slots below it, and changes the bits
 * above so that pairs and sides stay each other's inverse. */
static void install(qs_layout *layout, unsigned slot, const qs_op *op) {
    const unsigned leaving = qs_lowest_bit(qs_layout_mask(layout, op->side));
    const uint32_t leaving_pair = layout->pair[leaving];
    layout->pair[leaving] = layout->pair[slot];
    layout->side[leaving] = layout->side[slot];
    layout->pair[slot] = op->pair;
    layout->side[slot] = op->side;
    for (unsigned b = slot + 1; b < QS_MAX_WIRES; b++) {
        layout->pair[b] ^= qs_dot(layout->pair[b], op->side) ? leaving_pair : 0;
        layout->side[b] ^= qs_dot(layout->side[b], op->pair) ? op->side : 0;
    }
}

typedef struct scheduler {
    const qs_program *program;
    bool backward;
    unsigned n_slots, n_taken;
    qs_layout layout;
    size_t n_seen;                 /* of the program's ops, in the sweep's direction */
    uint32_t waiting[MAX_WAITING]; /* those seen and not yet placed */
    size_t n_waiting;
} scheduler;

/* The slot that a rotation has or can take, or QS_NONE. */
static uint32_t find_slot(scheduler *self, const qs_op *op) {
    for (unsigned slot = 0; slot < self->n_taken; slot++) {
        const uint32_t pair = self->layout.pair[slot], side = self->layout.side[slot];
        if (pair == op->pair && side == op->side)
            return slot;
        if (qs_dot(pair, op->side) || qs_dot(side, op->pair))
            return QS_NONE;
    }
    if (self->n_taken == self->n_slots)
        return QS_NONE;
    install(&self->layout, self->n_taken, op);
    return self->n_taken++;
}

static qs_status place_or_wait(scheduler *self, uint32_t index, qs_schedule *schedule,
                               qs_error *err) {
    const qs_op *ops = self->program->ops.items;
    bool ready = true;
    for (size_t i = 0; ready && i < self->n_waiting; i++)
        ready = qs_ops_commute(self->program, &ops[index], &ops[self->waiting[i]]);
    uint32_t slot = ready ? 0 : QS_NONE;
    if (ready && ops[index].pair)
        slot = find_slot(self, &ops[index]);
    if (slot != QS_NONE)
        return qs_array_push(&schedule->ops, err, (qs_placed_op){index, slot});
    self->waiting[self->n_waiting++] = index;
    return QS_OK;
}

static qs_status add_stage(scheduler *self, qs_schedule *schedule, qs_error *err) {
    const qs_program *program = self->program;
    const size_t n_carried = self->n_waiting;
    self->n_waiting = 0;
    for (size_t i = 0; i < n_carried; i++)
        QS_TRY(place_or_wait(self, self->waiting[i], schedule, err));

    for (; self->n_seen < program->ops.count && self->n_waiting < MAX_WAITING; self->n_seen++) {
        const size_t op = self->backward ? program->ops.count - 1 - self->n_seen : self->n_seen;
        if (self->backward ? program->ops.items[op].trained || qs_program_undoes(program, op)
                           : op >= program->n_starts)
            QS_TRY(place_or_wait(self, (uint32_t)op, schedule, err));
    }
    return qs_array_push(&schedule->stages, err, (qs_stage){self->layout, schedule->ops.count});
}

qs_status qs_schedule_sweep(const qs_program *program, bool backward, unsigned n_slots,
                            const qs_layout *first, qs_schedule *schedule, qs_error *err) {
    scheduler self = {.program = program,
                      .backward = backward,
                      .n_slots = n_slots,
                      .n_taken = n_slots,
                      .layout = *first};
    do {
        QS_TRY(add_stage(&self, schedule, err));
        self.n_taken = 0;
        self.layout = qs_layout_plain();
    } while (self.n_waiting);
    return QS_OK;
}

void qs_schedule_free(qs_schedule *schedule) {
    free(schedule->ops.items);
    free(schedule->stages.items);
}
