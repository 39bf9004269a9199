/* Between the passes over a tiled state, each wire has a place: wire places[p] has bits 2p and
 * 2p + 1 of a cell's number. A tile has the wires of the lowest places, so that it consists of long
 * runs of memory. A pass may give its wires each other's places as it stores a tile, so it gives
 * the lowest to wires that the next pass wants too. */
#include "cpu/mixed/schedule.h"

#include "cpu/mixed/loops.h"

#include <stdlib.h>

enum { LOW_PLACES = 3 };

/* A permutation joins a one-wire op only if each of its factors then serves this many vectors. */
enum { VECTORS_PER_FACTOR = 4 };

typedef struct scheduler {
    const qs_mixed_program *mixed;
    qs_mixed_schedule *schedule;
    qs_state_shape shape;
    qs_mixed_tile tile; /* that of the latest pass */
    unsigned places[QS_MAX_MIXED_WIRES];
} scheduler;

static unsigned low_places(qs_state_shape shape) {
    return (unsigned)qs_min(LOW_PLACES, shape.tile_wires - 2);
}

/* The map in which these wires have consecutive bits, in the order of their places. */
static qs_address_map packed_map(const scheduler *self, uint32_t wires) {
    qs_address_map map = {{0}};
    for (unsigned b = 0, next = qs_row_bits(self->shape); b < 2 * self->shape.n_wires; b++)
        if (wires >> self->places[b / 2] & 1)
            map.bits[2 * self->places[b / 2] + b % 2] = 1U << next++;
    return map;
}

static uint32_t all_wires(qs_state_shape shape) {
    return (1U << shape.n_wires) - 1;
}

/* The whole state's map, between two passes. */
static qs_address_map state_map(const scheduler *self) {
    return qs_is_tiled(self->shape) ? packed_map(self, all_wires(self->shape)) : self->tile.map;
}

/* Adds wires of `from` to `wires`, in the order of their places, until `count` are there. */
static uint32_t fill_up(const scheduler *self, uint32_t wires, uint32_t from, unsigned count) {
    for (unsigned p = 0; p < self->shape.n_wires && qs_bit_count(wires & from) < count; p++)
        wires |= from & 1U << self->places[p];
    return wires;
}

/* Moves the next pass's ops to the front, and returns their number. Its tile has the parked wires,
 * and enough of the wires `known` to fill the low places. */
static size_t choose_pass(const scheduler *self, qs_fused_op *fused, size_t count, uint32_t known,
                          uint32_t *wires) {
    const qs_state_shape shape = self->shape;
    qs_wire_budget budget = {.used = qs_parked_set(shape, &self->tile),
                             .known = known,
                             .most = shape.tile_wires,
                             .most_unknown = shape.tile_wires - low_places(shape)};
    const size_t taken = qs_take_fused_ops(fused, count, &budget, true);
    *wires = fill_up(self, fill_up(self, budget.used, known, low_places(shape)), all_wires(shape),
                     shape.tile_wires);
    return taken;
}

/* Gives the tile's wires their places after the pass, and says how the pass copies a tile. */
static void store_tile(scheduler *self, uint32_t next_wires, qs_mixed_pass *pass) {
    const qs_state_shape shape = self->shape;
    const qs_mixed_tile *tile = &self->tile;
    qs_coset in_state = {0}, after = {0};
    uint32_t left = tile->wires;
    for (unsigned p = 0; p < shape.n_wires; p++) {
        if (!(tile->wires >> self->places[p] & 1)) {
            pass->origins |= 3U << (2 * p - shape.lane_bits);
            continue;
        }
        const unsigned wire = p < qs_parked_wires(shape)
                                  ? tile->parked[p]
                                  : qs_lowest_bit(left & next_wires ? left & next_wires : left);
        left &= ~(1U << wire);
        self->places[p] = wire;
        for (unsigned b = (unsigned)qs_max(2 * p, shape.lane_bits); b < 2 * p + 2; b++) {
            in_state.basis[in_state.dimension++] = 1U << (b - shape.lane_bits);
            after.basis[after.dimension++] = tile->map.bits[2 * wire + b % 2] >> shape.lane_bits;
        }
    }
    pass->in_state = qs_walk_of(&in_state);
    pass->after = qs_walk_of(&after);
}

static qs_status add_loops(scheduler *self, qs_fused_op *fused, size_t count, qs_error *err) {
    qs_mixed_schedule *schedule = self->schedule;
    const size_t first = schedule->loops.count;
    QS_TRY(qs_add_mixed_loops(self->mixed, fused, count, &self->tile, schedule, err));
    const qs_mixed_range loops = {(uint32_t)first, (uint32_t)(schedule->loops.count - first)};
    return qs_array_push(&schedule->passes, err, (qs_mixed_pass){.loops = loops});
}

static qs_status add_tiled_passes(scheduler *self, qs_fused_op *fused, size_t count,
                                  qs_error *err) {
    qs_mixed_schedule *schedule = self->schedule;
    uint32_t wires = fill_up(self, 0, all_wires(self->shape), low_places(self->shape));
    size_t taken = choose_pass(self, fused, count, wires, &wires);
    while (count) {
        self->tile.wires = wires;
        self->tile.map = packed_map(self, wires);
        QS_TRY(add_loops(self, fused, taken, err));
        fused += taken;
        count -= taken;
        taken = choose_pass(self, fused, count, wires, &wires);
        store_tile(self, wires, &schedule->passes.items[schedule->passes.count - 1]);
    }
    return QS_OK;
}

static qs_status add_contractions(const scheduler *self, qs_mixed_range list, qs_mixed_range *out,
                                  qs_error *err) {
    const qs_address_map map = state_map(self);
    *out = (qs_mixed_range){(uint32_t)self->schedule->contractions.count, list.count};
    for (uint32_t c = list.first; c < list.first + list.count; c++)
        QS_TRY(qs_array_push(
            &self->schedule->contractions, err,
            qs_cpu_contraction_of(&self->mixed->contractions.items[c], self->shape, &map)));
    return QS_OK;
}

static qs_status add_segment(scheduler *self, qs_segment segment, qs_fused_op *fused,
                             qs_error *err) {
    const qs_mixed_op *ops = self->mixed->ops.items + segment.first;
    if (ops->kind == QS_MIXED_CONTRACTIONS) {
        qs_mixed_pass pass = {.contracts = ops};
        QS_TRY(add_contractions(self, ops->forward, &pass.forward, err));
        QS_TRY(add_contractions(self, ops->backward, &pass.backward, err));
        return qs_array_push(&self->schedule->passes, err, pass);
    }
    const bool pairs = qs_vectors_of_wires(self->shape, self->shape.tile_wires) >=
                       (size_t)VECTORS_PER_FACTOR * QS_PERMUTATION_ENTRIES;
    const size_t count = qs_fuse_mixed_ops(ops, segment.count, pairs, fused);
    return (qs_is_tiled(self->shape) ? add_tiled_passes : add_loops)(self, fused, count, err);
}

static qs_status add_segments(scheduler *self, qs_fused_op *fused, qs_error *err) {
    const qs_mixed_program *mixed = self->mixed;
    qs_mixed_schedule *schedule = self->schedule;
    for (size_t s = 0; s <= mixed->segments.count; s++) {
        if (s == mixed->first_shared)
            schedule->shared_map = state_map(self);
        QS_TRY(qs_array_push(&schedule->first_pass, err, schedule->passes.count));
        if (s < mixed->segments.count)
            QS_TRY(add_segment(self, mixed->segments.items[s], fused, err));
    }
    schedule->final_map = state_map(self);
    QS_TRY(add_contractions(self, mixed->measure, &schedule->measure, err));
    return add_contractions(self, mixed->observe, &schedule->observe, err);
}

qs_status qs_mixed_schedule_make(const qs_mixed_program *mixed, qs_state_shape shape,
                                 qs_mixed_schedule *schedule, qs_error *err) {
    *schedule = (qs_mixed_schedule){.shape = shape};
    scheduler self = {mixed, schedule, shape, .tile = {all_wires(shape), .parked = {0, 1}}};
    for (unsigned p = 0; p < shape.n_wires; p++)
        self.places[p] = p;
    self.tile.map = packed_map(&self, self.tile.wires);
    qs_fused_op *fused = malloc((mixed->ops.count + 1) * sizeof *fused);
    if (!fused)
        return qs_fail_memory(err, "a plan");
    const qs_status status = add_segments(&self, fused, err);
    free(fused);
    return status;
}

void qs_mixed_schedule_free(qs_mixed_schedule *schedule) {
    free(schedule->loops.items);
    free(schedule->visits.items);
    free(schedule->passes.items);
    free(schedule->first_pass.items);
    free(schedule->contractions.items);
}

size_t qs_mixed_schedule_bytes(const qs_mixed_schedule *schedule) {
    return schedule->loops.capacity * sizeof(qs_mixed_loop) +
           schedule->visits.capacity * sizeof(uint32_t) +
           schedule->passes.capacity * sizeof(qs_mixed_pass) +
           schedule->first_pass.capacity * sizeof(size_t) +
           schedule->contractions.capacity * sizeof(qs_cpu_contraction);
}
