/* Part of the SIMD body: a pass of a wide circuit. A vector holds the amplitudes that differ in the
 * lowest bits of their index, so a mask has a part for the lanes and a part for the vectors. */
#ifndef QS_CPU_TILES_H
#define QS_CPU_TILES_H

#include "cpu/body.h"
#include "cpu/measure.h"
#include "cpu/sweep.h"

/* One tile, in a thread's workspace. */
typedef struct tile {
    const qs_cpu_tiles *task;
    qs_amplitude *ket, *bra;
    uint32_t size, origin;   /* in vectors; and as an index */
    qs_walk in_state;        /* over its vectors in the state, but for the origin */
    real_bits odd[QS_LANES]; /* for each mask, the lanes where its parity is 1 */
} tile;

/* The lanes where a mask has parity 1, in vectors where its part for them has parity 0. */
QS_INLINE real_bits odd_lanes(const tile *self, uint32_t local, uint32_t whole, unsigned flip) {
    return self->odd[local % QS_LANES] ^ -(scalar_bits)(qs_dot(whole, self->origin) ^ flip);
}

QS_INLINE real signs_of(real_bits odd) {
    return blend(odd, qs_splat(-1), qs_splat(1));
}

QS_INLINE qs_amplitude choose(real_bits mask, qs_amplitude yes, qs_amplitude no) {
    return (qs_amplitude){blend(mask, yes.re, no.re), blend(mask, yes.im, no.im)};
}

/* The tile's vectors are scattered, so each is asked for well before it is needed. */
static void load_tile(const tile *self, qs_amplitude *to, const qs_amplitude *state) {
    enum { AHEAD = 16 };
    uint32_t at = self->origin >> LANE_BITS, ahead = at;
    for (uint32_t i = 1; i <= self->size + AHEAD; i++) {
        if (i <= self->size) {
            __builtin_prefetch(&state[ahead].re, 0, 2);
            __builtin_prefetch(&state[ahead].im, 0, 2);
            ahead ^= self->in_state.steps[qs_lowest_bit(i)];
        }
        if (i > AHEAD) {
            to[i - AHEAD - 1] = state[at];
            at ^= self->in_state.steps[qs_lowest_bit(i - AHEAD)];
        }
    }
}

static void store_tile(const tile *self, const qs_amplitude *from, qs_amplitude *state) {
    uint32_t at = self->origin >> LANE_BITS;
    for (uint32_t i = 0; i < self->size; at ^= self->in_state.steps[qs_lowest_bit(++i)])
        state[at] = from[i];
}

QS_INLINE qs_rotation tile_gate(const tile *self, const qs_op *op) {
    return splat_gate(self->task->gates[op->per_row], op->gate);
}

static void start_tile(const tile *self) {
    const qs_program *program = self->task->program;
    const unsigned tile_bits = self->task->tiling->tile_bits;
    qs_rotation gates[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        gates[bit] = (qs_rotation){.w = qs_splat(1)};
    for (size_t i = 0; i < program->n_starts; i++)
        gates[qs_lowest_bit(program->ops.items[i].pair)] = tile_gate(self, &program->ops.items[i]);

    qs_amplitude first = {qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        if (bit < LANE_BITS || bit >= tile_bits)
            first = choose(odd_lanes(self, 1U << bit, 1U << bit, 0), qs_rise(first, gates[bit]),
                           qs_stay(first, gates[bit]));
    self->ket[0] = first;
    for (unsigned bit = LANE_BITS; bit < tile_bits; bit++)
        extend_start(self->ket, bit - LANE_BITS, &gates[bit]);
}

/* An op as it acts on one tile. */
typedef struct tile_op {
    uint32_t pair;
    real_bits partners; /* the lane that each lane pairs with */
    qs_rotation u;
    uint32_t n_conditions, masks[QS_MAX_WIRES];
    real_bits failing[QS_MAX_WIRES]; /* each condition's lanes, where its mask has parity 0 */
} tile_op;

QS_INLINE real_bits active_lanes(const tile_op *op, uint32_t i) {
    real_bits failing = {0};
    for (uint32_t c = 0; c < op->n_conditions; c++)
        failing |= op->failing[c] ^ -(scalar_bits)qs_dot(op->masks[c], i);
    return ~failing;
}

/* What a loop is to do. These are constants in the loops that matter. */
typedef struct duties {
    bool conditional, ket, bra, sums;
} duties;

QS_INLINE void turn_pair(qs_amplitude *state, uint32_t i, uint32_t j, qs_amplitude p,
                         qs_amplitude q, qs_rotation u, real_bits partners, bool conditional,
                         real_bits active) {
    qs_amplitude new_p = p, new_q = q;
    qs_rotate(&new_p, &new_q, u);
    state[j] = permute(conditional ? choose(active, new_q, q) : new_q, partners);
    state[i] = conditional ? choose(active, new_p, p) : new_p;
}

QS_INLINE qs_sums walk_pairs(const tile *self, const tile_op *op, const qs_walk *walk,
                             duties does) {
    qs_amplitude *ket = self->ket, *bra = self->bra;
    const qs_amplitude zero = {{0}, {0}};
    const qs_rotation u = op->u;
    const real_bits partners = op->partners;
    const uint32_t pair = op->pair;
    qs_sums total = {0}, sums = {0};
    EACH_INDEX (walk) {
        const uint32_t j = i ^ pair;
        const real_bits active = does.conditional ? active_lanes(op, i) : partners;
        const qs_amplitude p = ket[i], q = permute(ket[j], partners);
        const qs_amplitude r = does.bra || does.sums ? bra[i] : zero;
        const qs_amplitude s = does.bra || does.sums ? permute(bra[j], partners) : zero;
        if (does.sums) {
            qs_add_pair_sums(&sums, p, q, does.conditional ? choose(active, r, zero) : r,
                             does.conditional ? choose(active, s, zero) : s);
            carry_at(visit, &total, &sums);
        }
        if (does.ket)
            turn_pair(ket, i, j, p, q, u, partners, does.conditional, active);
        if (does.bra)
            turn_pair(bra, i, j, r, s, u, partners, does.conditional, active);
    }
    add_sums(&total, sums);
    return total;
}

QS_INLINE qs_sums walk_phases(const tile *self, const tile_op *op, const qs_walk *walk,
                              duties does) {
    qs_amplitude *ket = self->ket, *bra = self->bra;
    const real w = op->u.w, z = op->u.z;
    qs_sums total = {0}, sums = {0};
    EACH_INDEX (walk) {
        const real_bits active = active_lanes(op, i);
        const qs_rotation u = {.w = blend(active, w, qs_splat(1)),
                               .z = blend(active, z, qs_splat(0))};
        if (does.sums) {
            qs_add_phase_sums(&sums, ket[i], choose(active, bra[i], (qs_amplitude){{0}, {0}}));
            carry_at(visit, &total, &sums);
        }
        if (does.ket)
            ket[i] = qs_stay(ket[i], u);
        if (does.bra)
            bra[i] = qs_stay(bra[i], u);
    }
    add_sums(&total, sums);
    return total;
}

static qs_sums walk_op(const tile *self, const tile_op *op, const qs_walk *walk, bool rotation,
                       duties does) {
    if (!rotation)
        return walk_phases(self, op, walk, does);
    if (does.conditional)
        return walk_pairs(self, op, walk, (duties){true, does.ket, does.bra, does.sums});
    if (!does.bra && !does.sums)
        return walk_pairs(self, op, walk, (duties){.ket = true});
    if (!does.sums)
        return walk_pairs(self, op, walk, (duties){.ket = true, .bra = true});
    if (!does.bra)
        return walk_pairs(self, op, walk, (duties){.sums = true});
    return walk_pairs(self, op, walk, (duties){.ket = true, .bra = true, .sums = true});
}

static void run_op(const tile *self, size_t index, bool backward) {
    const qs_cpu_tiles *task = self->task;
    const qs_op *local = &task->tiling->ops.items[index];
    const qs_op *whole = &task->program->ops.items[task->tiling->whole_ops.items[index]];
    tile_op op;
    op.pair = local->pair >> LANE_BITS;
    op.partners = lane_numbers() ^ (scalar_bits)(local->pair % QS_LANES);
    op.n_conditions = local->n_conditions;
    for (uint32_t c = 0; c < op.n_conditions; c++) {
        const qs_condition condition = task->tiling->conditions.items[local->first_condition + c];
        const uint32_t whole_mask =
            task->program->conditions.items[whole->first_condition + c].mask;
        op.masks[c] = condition.mask >> LANE_BITS;
        op.failing[c] = odd_lanes(self, condition.mask, whole_mask, condition.value);
    }
    const qs_rotation u = backward ? qs_inverse(tile_gate(self, local)) : tile_gate(self, local);
    const duties does = {op.n_conditions > 0, !backward || local->undone, backward && local->undone,
                         backward && local->trained};

    /* Where a walk meets |1> in place of |0>, the gate and its sums are seen through an X. */
    qs_sums total = {0};
    for (unsigned side = 0; side < 2; side++) {
        const qs_walk *walk = &task->walks[2 * index + side];
        if (!walk->count)
            continue;
        const real signs = signs_of(odd_lanes(self, local->side, whole->side, side));
        op.u = (qs_rotation){u.w, u.x, signs * u.y, signs * u.z};
        const qs_sums sums = walk_op(self, &op, walk, local->pair, does);
        add_sums(&total, (qs_sums){sums.x, signs * sums.y, signs * sums.z});
    }
    if (!does.sums)
        return;
    const double share =
        local->pair && !op.pair ? 0.5 : 1; /* both ends of a pair have counted it */
    double *sums = task->sums[local->per_row] + QS_AXES * (size_t)local->gate;
    sums[QS_AXIS_X] += share * add_lanes(total.x);
    sums[QS_AXIS_Y] += share * add_lanes(total.y);
    sums[QS_AXIS_Z] += share * add_lanes(total.z);
}

/* A term's coefficient, with the signs that its lanes and the tile's origin give it. */
static real term_factor(const tile *self, size_t index) {
    const qs_tiling *tiling = self->task->tiling;
    const qs_program_term *term = &tiling->terms.items[index];
    const uint32_t whole = self->task->program->terms.items[tiling->whole_terms.items[index]].z;
    return qs_splat(term->coefficient) * signs_of(odd_lanes(self, term->z, whole, 0));
}

static real term_weight(const tile *self, size_t index) {
    const qs_cpu_tiles *task = self->task;
    const uint32_t expectation = task->tiling->terms.items[index].expectation;
    return term_factor(self, index) *
           ((const scalar *)
                task->cotangents)[task->program->expectations.items[expectation].column];
}

static void measure_diagonal_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_program_term *terms = task->tiling->terms.items;
    const size_t count = task->program->n_diagonal;
    load_probabilities(self->ket, self->bra, self->size);
    for (size_t t = 0; task->bra && t < count; t++)
        self->bra[terms[t].z >> LANE_BITS].im += term_weight(self, t);
    transform(self->bra, self->size);
    task->expectations[task->program->expectations.count] += add_lanes(self->bra[0].re);
    for (size_t t = 0; t < count; t++)
        task->expectations[terms[t].expectation] +=
            add_lanes(term_factor(self, t) * self->bra[terms[t].z >> LANE_BITS].re);
    if (task->bra)
        apply_diagonal(self->ket, self->bra, self->size);
}

static void measure_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_pass *pass = task->pass;
    const bool first = pass[-1].kind != QS_MEASURE;
    load_tile(self, self->ket, task->ket);
    if (first)
        measure_diagonal_tile(self);
    else if (task->bra)
        load_tile(self, self->bra, task->bra);
    for (size_t t = first ? task->program->n_diagonal : pass->first; t < pass->first + pass->count;
         t++) {
        qs_program_term term = task->tiling->terms.items[t];
        const uint32_t x_lanes = term.x % QS_LANES;
        term.x >>= LANE_BITS;
        term.z >>= LANE_BITS;
        const real value =
            measure_term(&term, x_lanes, self->size, self->ket, task->bra ? self->bra : NULL,
                         task->bra ? term_weight(self, t) : qs_splat(0));
        task->expectations[term.expectation] += add_lanes(term_factor(self, t) * value);
    }
    if (task->bra)
        store_tile(self, self->bra, task->bra);
}

static void sweep_tile(const tile *self) {
    const qs_cpu_tiles *task = self->task;
    const qs_pass *pass = task->pass;
    const bool backward = pass->kind == QS_BACKWARD;
    if (pass == task->tiling->passes.items && !task->program->embeddings.count)
        start_tile(self);
    else
        load_tile(self, self->ket, task->ket);
    if (backward)
        load_tile(self, self->bra, task->bra);
    for (size_t i = pass->first; i < pass->first + pass->count; i++)
        run_op(self, i, backward);
    if (backward && !qs_pass_undoes(task->tiling, pass))
        return;
    store_tile(self, self->ket, task->ket);
    if (backward)
        store_tile(self, self->bra, task->bra);
}

static void run_tiles(const qs_cpu_tiles *task) {
    const unsigned vector_bits = task->tiling->tile_bits - LANE_BITS;
    tile self = {.task = task, .ket = task->workspace, .size = 1U << vector_bits};
    self.bra = self.ket + self.size + QS_CPU_STATE_GAP;
    qs_subspace vectors = {.dimension = vector_bits};
    for (unsigned b = 0; b < vector_bits; b++)
        vectors.basis[b] = task->pass->basis[LANE_BITS + b] >> LANE_BITS;
    self.in_state = qs_walk_of(&vectors);
    for (uint32_t mask = 0; mask < QS_LANES; mask++)
        for (uint32_t lane = 0; lane < QS_LANES; lane++)
            self.odd[mask][lane] = -(scalar_bits)qs_dot(mask, lane);
    for (size_t number = task->first; number < task->end; number++) {
        self.origin = qs_deposit((uint32_t)number, task->pass->outer);
        if (task->pass->kind == QS_MEASURE)
            measure_tile(&self);
        else
            sweep_tile(&self);
    }
}

#endif
