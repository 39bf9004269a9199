/* The tangent of the starts from amplitudes.
 *
 * The state a / |a| has the tangent (da - along a) / |a|, where along = Re<a|da> / <a|a>. So the
 * tangent wire joins the start, with the amplitudes a where it is 0, and h (da - along a) where it
 * is 1. A wire can be in only one start, so all starts that move first become one, their tensor
 * product. Each is multiplied by a unit, which keeps <a|a> in range. */
#include "tangent/builder.h"

#include <stdlib.h>

static uint32_t times(qs_builder *self, uint32_t a, uint32_t b) {
    return qs_builder_binary(self, QS_MULTIPLY, a, b);
}

static qs_complex_nodes product(qs_builder *self, qs_complex_nodes a, qs_complex_nodes b) {
    const uint32_t straight = times(self, a.re, b.re), crossed = times(self, a.re, b.im);
    const uint32_t re = qs_builder_binary(self, QS_SUBTRACT, straight, times(self, a.im, b.im));
    return (qs_complex_nodes){re,
                              qs_builder_binary(self, QS_ADD, crossed, times(self, a.im, b.re))};
}

static bool start_moves(const qs_builder *self, const qs_amplitude_start *start) {
    for (size_t part = 0; part < 2 * start->count; part++)
        if (qs_builder_moves(self, qs_start_node(self->from, start, part)))
            return true;
    return false;
}

/* Gives the last start `count` amplitudes, and returns them. Those that are new have no values. */
static qs_complex_nodes *resize_last(qs_builder *self, size_t count) {
    qs_circuit *to = self->to;
    qs_amplitude_start *start = &to->starts.items[to->starts.count - 1];
    QS_BUILD(self, qs_circuit_check_room(start->first, count, "amplitudes", self->err));
    if (QS_BUILD(self, qs_array_reserve(&to->amplitudes, count - start->count, self->err)) != QS_OK)
        return NULL;
    start->count = count;
    to->amplitudes.count = start->first + count;
    return to->amplitudes.items + start->first;
}

static void copy_start(qs_builder *self, qs_amplitude_start start) {
    const qs_complex_nodes *amplitudes = self->from->amplitudes.items + start.first;
    start.first = self->to->amplitudes.count;
    QS_BUILD(self, qs_array_append(&self->to->amplitudes, amplitudes, start.count, self->err));
    QS_BUILD(self, qs_array_push(&self->to->starts, self->err, start));
}

/* Multiplies the last start by another, whose wires become the last of its own. */
static void join_start(qs_builder *self, const qs_amplitude_start *other) {
    const qs_complex_nodes *factors = self->from->amplitudes.items + other->first;
    const qs_complex_nodes unit = {qs_builder_add_unit(self, factors, other->count), QS_NO_NODE};
    qs_amplitude_start *start = &self->to->starts.items[self->to->starts.count - 1];
    const unsigned bits = other->wires.count;
    const size_t count = ((start->count - 1) << bits) + other->count;
    qs_complex_nodes *amplitudes = resize_last(self, count);
    for (size_t i = count; amplitudes && i--;) {
        const size_t low = i & (((size_t)1 << bits) - 1);
        amplitudes[i] = low < other->count ? product(self, amplitudes[i >> bits],
                                                     product(self, factors[low], unit))
                                           : (qs_complex_nodes){QS_NO_NODE, QS_NO_NODE};
    }
    for (unsigned i = 0; i < bits; i++)
        start->wires.at[start->wires.count++] = other->wires.at[i];
}

void qs_builder_read_starts(qs_builder *self) {
    const qs_circuit *from = self->from;
    qs_circuit *to = self->to;
    to->starts.count = to->amplitudes.count = 0;
    for (size_t s = 0; s < from->starts.count; s++) {
        if (start_moves(self, &from->starts.items[s]))
            self->has_moving_start = true;
        else
            copy_start(self, from->starts.items[s]);
    }
    if (!self->has_moving_start)
        return;
    const qs_amplitude_start empty = {.first = to->amplitudes.count, .count = 1};
    const qs_complex_nodes one = {qs_builder_constant(self, 1), QS_NO_NODE};
    QS_BUILD(self, qs_array_push(&to->amplitudes, self->err, one));
    QS_BUILD(self, qs_array_push(&to->starts, self->err, empty));
    for (size_t s = 0; s < from->starts.count; s++)
        if (start_moves(self, &from->starts.items[s]))
            join_start(self, &from->starts.items[s]);
    for (size_t i = empty.first; i < to->amplitudes.count; i++) {
        (void)qs_builder_use(self, to->amplitudes.items[i].re);
        (void)qs_builder_use(self, to->amplitudes.items[i].im);
    }
}

/* Re<a|a>, or Re<a|da>. The terms are added in pairs, which keeps the rounding errors small:
 * sums[k] is a sum of 2^k terms wherever bit k of the number of terms so far is set. */
static uint32_t inner_product(qs_builder *self, const qs_complex_nodes *a, size_t count,
                              bool with_tangent) {
    uint32_t sums[QS_MAX_WIRES] = {0}, total = QS_NO_NODE;
    for (size_t i = 0; i < 2 * count; i++) {
        const uint32_t part = i % 2 ? a[i / 2].im : a[i / 2].re;
        uint32_t sum = times(self, with_tangent ? qs_builder_tangent(self, part) : part, part);
        unsigned k = 0;
        for (; i >> k & 1; k++)
            sum = qs_builder_binary(self, QS_ADD, sums[k], sum);
        sums[k] = sum;
    }
    for (unsigned k = 0; 2 * count >> k; k++)
        if (2 * count >> k & 1)
            total = qs_builder_binary(self, QS_ADD, sums[k], total);
    return total;
}

static uint32_t across(qs_builder *self, uint32_t part, uint32_t along) {
    return qs_builder_binary(self, QS_SUBTRACT, qs_builder_tangent(self, part),
                             times(self, along, part));
}

void qs_builder_write_starts(qs_builder *self) {
    if (!self->has_moving_start || self->status != QS_OK)
        return;
    qs_amplitude_start *start = &self->to->starts.items[self->to->starts.count - 1];
    const size_t count = start->count;
    qs_complex_nodes *amplitudes = resize_last(self, 2 * count);
    if (!amplitudes)
        return;
    const uint32_t squares = inner_product(self, amplitudes, count, false);
    const uint32_t along =
        qs_builder_binary(self, QS_DIVIDE, inner_product(self, amplitudes, count, true), squares);
    for (size_t i = count; i--;) {
        const qs_complex_nodes a = amplitudes[i];
        amplitudes[2 * i] = (qs_complex_nodes){qs_builder_or_zero(self, a.re), a.im};
        amplitudes[2 * i + 1].re = qs_builder_or_zero(self, across(self, a.re, along));
        amplitudes[2 * i + 1].im = across(self, a.im, along);
    }
    start->wires.at[start->wires.count++] = (uint8_t)self->wire;
    self->to->used_wires |= 1U << self->wire;
}
