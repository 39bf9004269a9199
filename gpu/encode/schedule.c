/* Greedy list scheduling. A stage goes through the remaining ops in order. It takes each op that
 * commutes with all those that it has left waiting, provided that a rotation also finds a register
 * bit: one that already has its masks, or a free one. A dense op needs such a bit for each target.
 */
#include "gpu/encode/schedule.h"

#include "compile/stage.h"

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

/* Gives a register bit the masks of a target, which commutes with the targets of the lower
 * register bits. This is a step of Gaussian elimination: it changes the masks of the higher bits so
 * that qs_dot(x_mask[a], z_mask[b]) is still 1 for a = b and 0 otherwise. */
static void install(qs_layout *layout, unsigned register_bit, qs_target target) {
    const unsigned leaving = qs_lowest_bit(qs_layout_mask(layout, target.z_mask));
    const uint32_t leaving_x_mask = layout->x_mask[leaving];
    layout->x_mask[leaving] = layout->x_mask[register_bit];
    layout->z_mask[leaving] = layout->z_mask[register_bit];
    layout->x_mask[register_bit] = target.x_mask;
    layout->z_mask[register_bit] = target.z_mask;
    for (unsigned b = register_bit + 1; b < QS_NARROW_BITS; b++) {
        layout->x_mask[b] ^= qs_dot(layout->x_mask[b], target.z_mask) ? leaving_x_mask : 0;
        layout->z_mask[b] ^= qs_dot(layout->z_mask[b], target.x_mask) ? target.z_mask : 0;
    }
}

typedef struct scheduler {
    qs_op_list list;
    qs_schedule *schedule;  /* NULL if only the layout is wanted */
    qs_stage_targets taken; /* the masks that the lowest register bits have in the current stage */
    qs_layout layout;
    bool has_refused; /* whether an op has to wait for a later stage */
} scheduler;

/* Returns the register bit that has a target's masks, or gives the target a free one. Returns
 * QS_NONE if its op must wait for a later stage. */
static uint32_t find_register_bit(scheduler *self, qs_target target) {
    const unsigned first_free = self->taken.count;
    const uint32_t register_bit = qs_stage_include(&self->taken, target);
    if (register_bit == first_free)
        install(&self->layout, register_bit, target);
    return register_bit;
}

/* Finds register bits for all of a dense op's targets, or takes none. */
static bool place_dense(scheduler *self, const qs_op *op, qs_placed_op *placed) {
    const qs_target *targets = self->list.targets + op->first_target;
    scheduler after = *self;
    placed->register_bit = find_register_bit(&after, targets[0]);
    placed->second_bit =
        op->n_targets > 1 ? find_register_bit(&after, targets[1]) : placed->register_bit ^ 1;
    if (placed->register_bit == QS_NONE || placed->second_bit == QS_NONE)
        return false;
    *self = after;
    return true;
}

/* The picker's callback. qs_schedule_ops has reserved room for every op. */
static bool take(void *context, uint32_t index) {
    scheduler *self = context;
    const qs_op *op = &self->list.ops[index];
    qs_placed_op placed = {.op = index};
    bool taken = true;
    switch (op->kind) {
    case QS_OP_ROTATION:
        placed.register_bit = find_register_bit(self, (qs_target){op->x_mask, op->z_mask});
        taken = placed.register_bit != QS_NONE;
        break;
    case QS_OP_PHASE: /* it mixes no amplitudes, so it runs in any layout */
        taken = !(self->has_refused && self->schedule && self->schedule->delays_phases);
        break;
    case QS_OP_DENSE:
        taken = place_dense(self, op, &placed);
        break;
    }
    if (taken && self->schedule)
        self->schedule->ops.items[self->schedule->ops.count++] = placed;
    self->has_refused |= !taken;
    return taken;
}

qs_status qs_schedule_ops(qs_op_list list, unsigned register_bits, const qs_layout *first,
                          qs_schedule *schedule, qs_error *err) {
    scheduler self = {
        list, schedule, {.capacity = register_bits}, first ? *first : qs_layout_plain(), false};
    for (unsigned b = 0; first && b < register_bits; b++)
        qs_stage_include(&self.taken, (qs_target){first->x_mask[b], first->z_mask[b]});
    qs_picker picker = {.list = list};
    schedule->ops.count = schedule->stages.count = 0;
    QS_TRY(qs_array_reserve(&schedule->ops, list.count, err));
    do {
        qs_picker_round(&picker, take, &self);
        QS_TRY(qs_array_push(&schedule->stages, err,
                             (qs_stage){self.layout, schedule->ops.count, self.taken.count}));
        self.taken.count = 0;
        self.has_refused = false;
        self.layout = qs_layout_plain();
    } while (picker.n_waiting);
    return QS_OK;
}

qs_stage qs_first_stage(qs_op_list list, unsigned register_bits) {
    scheduler self = {list, NULL, {.capacity = register_bits}, qs_layout_plain(), false};
    qs_picker picker = {.list = list};
    qs_picker_round(&picker, take, &self);
    return (qs_stage){.layout = self.layout, .n_taken = self.taken.count};
}

/* Returns whether the vector was independent of the subspace. */
static bool extend(qs_span *space, uint32_t vector) {
    return qs_span_reduce(space, vector) && qs_span_include(space, vector);
}

/* The free register bits and the other members' bits take X masks of the old layout. No op's Z mask
 * tells those apart, so each op still finds its |0> and |1> by its own register bit alone. */
bool qs_stage_fit_members(qs_stage *stage, unsigned register_bits, unsigned team_bits,
                          const qs_span *low) {
    const unsigned tile_bits = register_bits + team_bits;
    qs_layout fitted = stage->layout;
    qs_span placed = *low;
    placed.capacity = tile_bits;
    for (unsigned b = 0; b < stage->n_taken; b++)
        if (!extend(&placed, fitted.x_mask[b]))
            return false;
    for (unsigned b = stage->n_taken, old = b; b < tile_bits; b++) {
        const bool is_low = b >= register_bits && b < register_bits + low->count;
        while (!is_low && !extend(&placed, stage->layout.x_mask[old]))
            old++;
        fitted.x_mask[b] = is_low ? low->basis[b - register_bits] : stage->layout.x_mask[old];
    }
    uint32_t positions[QS_NARROW_BITS];
    qs_invert(fitted.x_mask, QS_NARROW_BITS, positions);
    for (unsigned b = 0; b < QS_NARROW_BITS; b++)
        fitted.z_mask[b] = qs_dot_each(positions, QS_NARROW_BITS, 1U << b);
    stage->layout = fitted;
    return true;
}

void qs_schedule_free(qs_schedule *schedule) {
    free(schedule->ops.items);
    free(schedule->stages.items);
}
