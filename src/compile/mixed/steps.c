/* A position is a number of segments: the ket at position p is that before segment p. A stop is a
 * position whose ket the sweep needs. They are, in rising order: the first position, those of the
 * segments that restore their ket, and the end. */
#include "compile/mixed/steps.h"

#include <stdlib.h>

static size_t restored_position(const qs_mixed_program *mixed, size_t segment) {
    return segment + (mixed->segments.items[segment].ket == QS_KET_UNDONE);
}

static bool is_checkpoint(const qs_mixed_program *mixed, size_t segment, size_t first_segment) {
    return mixed->segments.items[segment].restores &&
           restored_position(mixed, segment) > first_segment;
}

size_t qs_mixed_checkpoints(const qs_mixed_program *mixed, size_t first_segment) {
    size_t count = 0;
    for (size_t s = first_segment; s < mixed->segments.count; s++)
        count += is_checkpoint(mixed, s, first_segment);
    return count;
}

/* With `kets` at hand, the first included, and no segment run more than `runs` times, a sweep can
 * serve binomial(kets + runs, runs) stops. This gives that number, or at least `enough`. */
static size_t reach(size_t kets, size_t runs, size_t enough) {
    size_t stops = 1;
    for (size_t i = 1; i <= qs_min(kets, runs) && stops < enough; i++)
        stops = stops * (qs_max(kets, runs) + i) / i;
    return stops;
}

size_t qs_mixed_least_slots(const qs_mixed_program *mixed, size_t first_segment) {
    enum { MOST_RUNS = 24 };
    const size_t stops = qs_mixed_checkpoints(mixed, first_segment) + 2;
    size_t slots = 0;
    while (reach(slots + 1, MOST_RUNS, stops) < stops)
        slots++;
    return slots;
}

/* How many stops to go on before the next copy is saved, if the goal is `distance` stops away. */
static size_t stride(size_t distance, size_t free_slots) {
    if (!free_slots || distance == 1)
        return distance;
    size_t runs = 1;
    while (reach(free_slots + 1, runs, distance + 1) <= distance)
        runs++;
    return distance + 1 - qs_min(distance, reach(free_slots, runs, distance));
}

typedef struct planner {
    qs_sweep_steps *steps;
    uint32_t *stops; /* their positions */
    uint32_t *saved; /* the number of the stop in each slot that is in use, in rising order */
    size_t n_saved, n_slots;
    qs_error *err;
} planner;

static qs_status add_step(planner *self, qs_sweep_step_kind kind, size_t first, size_t end) {
    const qs_sweep_step step = {kind, (uint32_t)first, (uint32_t)end};
    return qs_array_push(self->steps, self->err, step);
}

/* Brings the ket to a stop, from the nearest copy before it. No later stop is needed again. */
static qs_status go_to(planner *self, size_t goal) {
    while (self->n_saved && self->saved[self->n_saved - 1] > goal)
        self->n_saved--;
    size_t at = self->n_saved ? self->saved[self->n_saved - 1] : 0;
    QS_TRY(self->n_saved ? add_step(self, QS_SWEEP_LOAD, self->n_saved - 1, 0)
                         : add_step(self, QS_SWEEP_START, 0, 0));
    while (at < goal) {
        const size_t next = at + stride(goal - at, self->n_slots - self->n_saved);
        if (self->stops[at] < self->stops[next])
            QS_TRY(add_step(self, QS_SWEEP_FORWARD, self->stops[at], self->stops[next]));
        at = next;
        if (at < goal) {
            QS_TRY(add_step(self, QS_SWEEP_SAVE, self->n_saved, 0));
            self->saved[self->n_saved++] = (uint32_t)at;
        }
    }
    return QS_OK;
}

static qs_status plan(planner *self, const qs_mixed_program *mixed, size_t first_segment) {
    size_t stop = 0, end = mixed->segments.count;
    self->stops[stop++] = (uint32_t)first_segment;
    for (size_t s = first_segment; s < end; s++)
        if (is_checkpoint(mixed, s, first_segment))
            self->stops[stop++] = (uint32_t)restored_position(mixed, s);
    self->stops[stop] = (uint32_t)end;
    QS_TRY(go_to(self, stop));
    QS_TRY(add_step(self, QS_SWEEP_MEASURE, 0, 0));

    const size_t first = qs_max(first_segment, mixed->first_visited);
    for (size_t s = end; s-- > first;) {
        if (!mixed->segments.items[s].restores)
            continue;
        if (s + 1 < end)
            QS_TRY(add_step(self, QS_SWEEP_BACKWARD, s + 1, end));
        QS_TRY(go_to(self, --stop));
        end = s + 1;
    }
    return first < end ? add_step(self, QS_SWEEP_BACKWARD, first, end) : QS_OK;
}

qs_status qs_mixed_steps(const qs_mixed_program *mixed, size_t first_segment, size_t n_slots,
                         qs_sweep_steps *steps, qs_error *err) {
    const size_t n_stops = qs_mixed_checkpoints(mixed, first_segment) + 2;
    planner self = {.steps = steps, .n_slots = qs_min(n_slots, n_stops), .err = err};
    self.stops = calloc(2 * n_stops, sizeof *self.stops);
    if (!self.stops)
        return qs_fail_memory(err, "a plan");
    self.saved = self.stops + n_stops;
    const qs_status status = plan(&self, mixed, first_segment);
    free(self.stops);
    return status;
}
