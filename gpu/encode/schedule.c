/* Greedy: a stage takes every op that fits its slots and commutes past those that had to wait. */
#include "gpu/encode/schedule.h"

#include <stdlib.h>

qs_layout qs_layout_plain(void) {
    qs_layout layout;
    for (unsigned b = 0; b < QS_NARROW_BITS; b++)
        layout.x_mask[b] = layout.z_mask[b] = 1U << b;
    return layout;
}

uint32_t qs_layout_mask(const qs_layout *layout, uint32_t mask) {
    return qs_dot_each(layout->x_mask, QS_NARROW_BITS, mask);
}

uint32_t qs_layout_position(const qs_layout *layout, uint32_t index) {
    return qs_dot_each(layout->z_mask, QS_NARROW_BITS, index);
}

/* Gives `slot` to a rotation that commutes with those of the slots below it, and changes the bits
 * above so that pairs and sides stay each other's inverse. */
static void install(qs_layout *layout, unsigned slot, const qs_op *op) {
    const unsigned leaving = qs_lowest_bit(qs_layout_mask(layout, op->z_mask));
    const uint32_t leaving_pair = layout->x_mask[leaving];
    layout->x_mask[leaving] = layout->x_mask[slot];
    layout->z_mask[leaving] = layout->z_mask[slot];
    layout->x_mask[slot] = op->x_mask;
    layout->z_mask[slot] = op->z_mask;
    for (unsigned b = slot + 1; b < QS_NARROW_BITS; b++) {
        layout->x_mask[b] ^= qs_dot(layout->x_mask[b], op->z_mask) ? leaving_pair : 0;
        layout->z_mask[b] ^= qs_dot(layout->z_mask[b], op->x_mask) ? op->z_mask : 0;
    }
}

typedef struct scheduler {
    const qs_op *ops;
    qs_schedule *schedule;
    unsigned n_slots, n_taken;
    qs_layout layout;
} scheduler;

/* The slot that a rotation has or can take, or QS_NONE. */
static uint32_t find_slot(scheduler *self, const qs_op *op) {
    for (unsigned slot = 0; slot < self->n_taken; slot++) {
        const uint32_t x_mask = self->layout.x_mask[slot], z_mask = self->layout.z_mask[slot];
        if (x_mask == op->x_mask && z_mask == op->z_mask)
            return slot;
        if (qs_dot(x_mask, op->z_mask) || qs_dot(z_mask, op->x_mask))
            return QS_NONE;
    }
    if (self->n_taken == self->n_slots)
        return QS_NONE;
    install(&self->layout, self->n_taken, op);
    return self->n_taken++;
}

/* There is room for every op. */
static bool take(void *context, uint32_t op) {
    scheduler *self = context;
    const uint32_t slot = self->ops[op].x_mask ? find_slot(self, &self->ops[op]) : 0;
    if (slot != QS_NONE)
        self->schedule->ops.items[self->schedule->ops.count++] = (qs_placed_op){op, slot};
    return slot != QS_NONE;
}

qs_status qs_schedule_ops(qs_op_list list, unsigned n_slots, const qs_layout *first,
                          qs_schedule *schedule, qs_error *err) {
    scheduler self = {list.ops, schedule, n_slots, n_slots, *first};
    qs_picker picker = {.list = list};
    schedule->ops.count = schedule->stages.count = 0;
    QS_TRY(qs_array_reserve(&schedule->ops, list.count, err));
    do {
        qs_picker_round(&picker, take, &self);
        QS_TRY(qs_array_push(&schedule->stages, err, (qs_stage){self.layout, schedule->ops.count}));
        self.n_taken = 0;
        self.layout = qs_layout_plain();
    } while (picker.n_waiting);
    return QS_OK;
}

void qs_schedule_free(qs_schedule *schedule) {
    free(schedule->ops.items);
    free(schedule->stages.items);
}
