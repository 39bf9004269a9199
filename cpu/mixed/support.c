#include "cpu/mixed/support.h"

#include "cpu/mixed/structure.h"

#include <stdlib.h>
#include <string.h>

/* A smaller state has too little to skip. */
enum { LEAST_VECTORS = 64 };

/* Each direction lists about this many visits for each vector of the state, at most. */
enum { VISITS_PER_VECTOR = 2 };

/* A direction ends at a loop that visits more than this part of its walk. */
static const double DENSE = 0.9;

/* A support, as it follows the loops in one direction. */
typedef struct support {
    qs_mixed_schedule *schedule;
    uint16_t *lanes;      /* for each vector, the set of its lanes that are in the support */
    unsigned vector_bits; /* a vector has 2^vector_bits bytes */
    bool of_bra;
    size_t n_ket_loops; /* the first loops, which have followed the ket's support */
} support;

size_t qs_loop_visits(const qs_mixed_loop *loop) {
    size_t visits = 0;
    for (unsigned e = 0; e < qs_other_digits(loop); e++)
        visits += loop->is_sparse ? loop->visits[e].count : loop->walk.count;
    return visits;
}

double qs_loop_density(const qs_mixed_loop *loop) {
    return (double)qs_loop_visits(loop) / qs_other_digits(loop) / loop->walk.count;
}

static void add_cell(const support *self, uint32_t cell) {
    const unsigned lane_bits = self->schedule->shape.lane_bits;
    self->lanes[cell >> lane_bits] |= (uint16_t)(1U << cell % (1U << lane_bits));
}

/* The first map is the plain one. A narrow plan's rows all count as lane 0. */
static void add_start(const support *self, const qs_program *program) {
    const qs_state_shape shape = self->schedule->shape;
    /* Bit 2q of each of these is set if wire q never has the digit X, Y or Z. */
    uint32_t lacks[QS_AXES] = {0};
    for (unsigned wire = 0; wire < shape.n_wires; wire++) {
        const unsigned axes = qs_axes_of_start(program, wire);
        for (unsigned axis = 0; axis < QS_AXES; axis++)
            lacks[axis] |= (~axes >> axis & 1) << 2 * wire;
    }
    for (uint32_t index = 0; !(index >> 2 * shape.n_wires); index++) {
        const uint32_t low = index, high = index >> 1;
        if (!((low & ~high & lacks[QS_AXIS_X]) | (~low & high & lacks[QS_AXIS_Y]) |
              (low & high & lacks[QS_AXIS_Z])))
            add_cell(self, index << qs_row_bits(shape));
    }
}

static uint16_t *lanes_at(const support *self, const qs_mixed_loop *loop, uint32_t index,
                          unsigned d, unsigned e) {
    return &self->lanes[(index ^ loop->moves[0][d] ^ loop->moves[1][e]) >> self->vector_bits];
}

/* The lanes in which a set has any digit from `first` on. */
static uint16_t lanes_of_set(const support *self, const qs_mixed_loop *loop, uint32_t index,
                             unsigned first, unsigned e) {
    uint16_t lanes = 0;
    for (unsigned d = first; d < QS_DIGITS; d++)
        lanes |= *lanes_at(self, loop, index, d, e);
    return lanes;
}

/* Does to two sets of lanes what the SIMD body does to their vectors. */
static void swap_lane_bit(uint16_t *zero, uint16_t *one, unsigned lane_bit) {
    static const uint16_t without_bit[] = {0x5555, 0x3333, 0x0f0f, 0x00ff};
    const unsigned distance = 1U << lane_bit;
    const unsigned differing = (*zero >> distance ^ *one) & without_bit[lane_bit];
    *zero ^= (uint16_t)(differing << distance);
    *one ^= (uint16_t)differing;
}

static void swap_set(const support *self, const qs_mixed_loop *loop, uint32_t index) {
    const unsigned first = 2 * loop->parked;
    const unsigned n_bits = (unsigned)qs_min(2, self->schedule->shape.lane_bits - first);
    for (unsigned b = 0; b < n_bits; b++)
        for (unsigned d = 0; !(d >> n_bits); d++)
            if (!(d >> b & 1))
                swap_lane_bit(lanes_at(self, loop, index, d, 0),
                              lanes_at(self, loop, index, d | 1U << b, 0), first + b);
}

/* A matrix may mix all the digits of its wires. Only a bra that has just I on the wire of a
 * one-wire op stays as it is. */
static void spread_set(const support *self, const qs_mixed_loop *loop, uint32_t index) {
    const bool on_both = loop->kind == QS_LOOP_TWO_WIRE;
    const unsigned n_others = on_both ? QS_DIGITS : qs_other_digits(loop);
    uint16_t lanes[QS_DIGITS], any = 0;
    for (unsigned e = 0; e < n_others; e++) {
        lanes[e] = lanes_of_set(self, loop, index, self->of_bra && !on_both, e);
        any |= lanes[e];
    }
    for (unsigned e = 0; any && e < n_others; e++)
        for (unsigned d = 0; d < QS_DIGITS; d++)
            *lanes_at(self, loop, index, d, e) |= on_both ? any : lanes[e];
}

static void follow_loop(const support *self, const qs_mixed_loop *loop) {
    uint32_t index = 0;
    for (uint32_t visit = 1; loop->kind != QS_LOOP_FACTORS && visit <= loop->walk.count; visit++) {
        (loop->kind == QS_LOOP_LANE_SWAP ? swap_set : spread_set)(self, loop, index);
        index ^= loop->walk.steps[qs_lowest_bit(visit)];
    }
}

/* Lists those of a loop's visits for one e that meet the support. The array has room for them. */
static qs_mixed_range list_visits(const support *self, const qs_mixed_loop *loop, unsigned e) {
    uint32_t *visits = self->schedule->visits.items;
    const qs_mixed_range old =
        loop->is_sparse ? loop->visits[e] : (qs_mixed_range){0, loop->walk.count};
    qs_mixed_range own = {(uint32_t)self->schedule->visits.count, 0};
    for (uint32_t visit = 0, index = 0, listed = 0; visit < old.count; visit++) {
        if (loop->is_sparse)
            index ^= visits[old.first + visit];
        else if (visit)
            index ^= loop->walk.steps[qs_lowest_bit(visit)];
        if (lanes_of_set(self, loop, index, 0, e)) {
            visits[own.first + own.count++] = index ^ listed;
            listed = index;
        }
    }
    visits[own.first + own.count] = 0;
    self->schedule->visits.count += own.count + 1;
    return own;
}

/* Sets `goes_on` to whether later loops may be sparse too. */
static qs_status make_sparse(const support *self, qs_mixed_loop *loop, bool *goes_on,
                             qs_error *err) {
    qs_mixed_schedule *schedule = self->schedule;
    const size_t n_before = schedule->visits.count;
    QS_TRY(
        qs_array_reserve(&schedule->visits, qs_other_digits(loop) * (loop->walk.count + 1), err));
    qs_mixed_loop sparse = *loop;
    sparse.is_sparse = true;
    for (unsigned e = 0; e < qs_other_digits(loop); e++)
        sparse.visits[e] = list_visits(self, loop, e);
    *goes_on = qs_loop_density(&sparse) <= DENSE;
    if (*goes_on)
        *loop = sparse;
    else
        schedule->visits.count = n_before;
    return QS_OK;
}

/* Follows the loops from one end of the schedule, up to the first op of contractions. */
static qs_status follow_passes(support *self, size_t n_vectors, qs_error *err) {
    qs_mixed_schedule *schedule = self->schedule;
    const size_t n_passes = schedule->passes.count;
    const size_t most_visits = schedule->visits.count + VISITS_PER_VECTOR * n_vectors;
    size_t n_loops = 0;
    for (size_t p = 0; p < n_passes; p++) {
        const qs_mixed_pass *pass = &schedule->passes.items[self->of_bra ? n_passes - 1 - p : p];
        if (pass->contracts)
            break;
        n_loops += pass->loops.count;
    }
    bool goes_on = true;
    for (size_t l = 0; l < n_loops && goes_on && schedule->visits.count < most_visits; l++) {
        const size_t number = self->of_bra ? schedule->loops.count - 1 - l : l;
        qs_mixed_loop *loop = &schedule->loops.items[number];
        const bool stays_whole =
            loop->kind == QS_LOOP_LANE_SWAP && self->of_bra && number < self->n_ket_loops;
        if (loop->kind != QS_LOOP_TWO_WIRE && !stays_whole)
            QS_TRY(make_sparse(self, loop, &goes_on, err));
        if (goes_on)
            follow_loop(self, loop);
        self->n_ket_loops += !self->of_bra;
    }
    return QS_OK;
}

qs_status qs_make_loops_sparse(const qs_program *program, qs_mixed_schedule *schedule,
                               qs_error *err) {
    const qs_mixed_program *mixed = program->mixed;
    const qs_state_shape shape = schedule->shape;
    const size_t n_vectors = qs_vectors_of_wires(shape, shape.n_wires);
    if (mixed->is_tangent || qs_is_tiled(shape) || n_vectors < LEAST_VECTORS)
        return QS_OK;
    support self = {schedule, calloc(n_vectors, sizeof *self.lanes),
                    qs_lowest_bit(shape.cell_bytes) + shape.lane_bits, .of_bra = false};
    if (!self.lanes)
        return qs_fail_memory(err, "a plan");
    add_start(&self, program);
    qs_status status = follow_passes(&self, n_vectors, err);
    if (status == QS_OK && !mixed->measure.count) {
        memset(self.lanes, 0, n_vectors * sizeof *self.lanes);
        self.of_bra = true;
        for (size_t t = 0; t < mixed->terms.count; t++)
            add_cell(&self, qs_combine(schedule->final_map.bits, mixed->terms.items[t].index));
        status = follow_passes(&self, n_vectors, err);
    }
    free(self.lanes);
    return status;
}
