/* The readouts of a wide circuit. */
#include "base/gf2.h"
#include "base/threads.h"
#include "cpu/scalar/float64.h"
#include "cpu/scalar/row.h"
#include "kernel/readout_math.h"

#include <string.h>

typedef struct job {
    qs_cpu_row row;
    const qs_readout *readout;
    double shrink; /* what normalises an output */
    bool backward;
} job;

static qs_amplitude ket_at(const job *self, size_t index) {
    return (qs_amplitude){qs_cell(self->row.ket, index, 0), qs_cell(self->row.ket, index, 1)};
}

static void add_to_bra(const job *self, size_t index, double weight, qs_amplitude a) {
    qs_set_cell(self->row.bra, index, 0, qs_cell(self->row.bra, index, 0) + weight * a.re);
    qs_set_cell(self->row.bra, index, 1, qs_cell(self->row.bra, index, 1) + weight * a.im);
}

static double cotangent(const job *self, size_t offset) {
    return qs_real_at(self->row.slice.cotangents, self->readout->column + offset,
                      self->row.slice.precision);
}

static void set_output(const job *self, size_t offset, double value) {
    qs_real_set(self->row.slice.outputs, self->readout->column + offset, self->row.slice.precision,
                self->shrink * value);
}

/* Gives the probability at an index, unnormalised, and adds its outcome's cotangent to the bra. */
QS_INLINE double visit(const job *self, size_t index, size_t outcome) {
    const qs_amplitude a = ket_at(self, index);
    if (self->backward)
        add_to_bra(self, index, cotangent(self, outcome), a);
    return qs_squared(a);
}

/* What changes when a count goes up to `number`, given what each of its `bits` bits stands for. */
typedef struct carries {
    uint32_t at[QS_MAX_WIRES + 1];
} carries;

static carries carries_of(const uint32_t *vectors, unsigned bits) {
    carries all = {{0}};
    for (unsigned b = 0; b < bits; b++)
        all.at[b] = vectors[b] ^ (b ? all.at[b - 1] : 0);
    return all;
}

static uint32_t step_to(const carries *all, size_t number) {
    return all->at[__builtin_ctzll(number)];
}

/* Goes through memory in order. */
static void tally_indices(void *context, size_t part, size_t first, size_t end) {
    const job self = *(const job *)context;
    const qs_readout *readout = self.readout;
    uint32_t flips[QS_MAX_WIRES];
    for (unsigned b = 0; b < QS_MAX_WIRES; b++)
        flips[b] = qs_readout_outcome(readout, readout->origin ^ 1U << b);
    const carries steps = carries_of(flips, QS_MAX_WIRES);
    double *tallies = self.row.tallies + part * self.row.tally_stride;
    memset(tallies, 0, sizeof *tallies << readout->bits);
    uint32_t outcome = qs_readout_outcome(readout, (uint32_t)first);
    for (size_t i = first; i < end; outcome ^= step_to(&steps, ++i))
        tallies[outcome] += visit(&self, i, outcome);
}

/* An order for the outcomes: the bits of a count stand for these changes of index and outcome. */
typedef struct schedule {
    uint32_t indices[QS_MAX_WIRES], outcomes[QS_MAX_WIRES];
} schedule;

/* Where an outcome is a single index, the lanes come first, so that both sides use whole lines of
 * memory. */
static schedule route_of(const job *self) {
    const qs_readout *readout = self->readout;
    const unsigned lane_bits =
        readout->bits == self->row.slice.program->n_bits ? self->row.ket.low_bits : 0;
    schedule way = {{0}, {0}};
    qs_span taken = {.capacity = QS_MAX_WIRES};
    for (unsigned b = 0; b < lane_bits + readout->bits; b++) {
        const uint32_t move = b < lane_bits ? 1U << b : readout->x_masks[b - lane_bits];
        if (!qs_span_reduce(&taken, move))
            continue;
        way.indices[taken.count] = move;
        way.outcomes[taken.count] = qs_readout_outcome(readout, readout->origin ^ move);
        qs_span_include(&taken, move);
    }
    return way;
}

static void read_amplitude(const job *self, size_t index, size_t outcome) {
    const qs_amplitude a = ket_at(self, index);
    set_output(self, 2 * outcome, a.re);
    set_output(self, 2 * outcome + 1, a.im);
    if (self->backward)
        add_to_bra(self, index, 0.5,
                   (qs_amplitude){cotangent(self, 2 * outcome), cotangent(self, 2 * outcome + 1)});
}

static void read_outcomes(void *context, size_t part, size_t first, size_t end) {
    const job self = *(const job *)context;
    const qs_readout *readout = self.readout;
    const qs_program *program = self.row.slice.program;
    const unsigned hidden = program->n_bits - readout->bits;
    const schedule way = route_of(&self);
    const carries index_steps = carries_of(way.indices, readout->bits);
    const carries outcome_steps = carries_of(way.outcomes, readout->bits);
    const carries hidden_steps = carries_of(readout->x_masks + readout->bits, hidden);
    (void)part;
    uint32_t index = readout->origin ^ qs_combine(way.indices, (uint32_t)first);
    uint32_t outcome = qs_combine(way.outcomes, (uint32_t)first);
    for (size_t number = first; number < end;) {
        if (program->outputs_state) {
            read_amplitude(&self, index, outcome);
        } else {
            double sum = 0;
            uint32_t i = index;
            for (size_t inner = 0; !(inner >> hidden); i ^= step_to(&hidden_steps, ++inner))
                sum += visit(&self, i, outcome);
            set_output(&self, outcome, sum);
        }
        index ^= step_to(&index_steps, ++number);
        outcome ^= step_to(&outcome_steps, number);
    }
}

static bool is_tallied(const qs_program *program, const qs_readout *readout) {
    return readout->bits <= QS_CPU_TALLIED_BITS && readout->bits < program->n_bits;
}

size_t qs_cpu_tally_size(const qs_program *program) {
    size_t size = 0;
    for (size_t r = 0; r < program->readouts.count; r++)
        if (is_tallied(program, &program->readouts.items[r]))
            size = qs_max(size, (size_t)1 << program->readouts.items[r].bits);
    return size;
}

void qs_cpu_read_out(const qs_cpu_row *row, double squared_norm) {
    const qs_program *program = row->slice.program;
    const size_t threads = row->slice.threads;
    job self = {.row = *row,
                .shrink = 1 / (program->outputs_state ? sqrt(squared_norm) : squared_norm),
                .backward = qs_program_has_backward(program)};
    for (size_t r = 0; r < program->readouts.count; r++) {
        self.readout = &program->readouts.items[r];
        const size_t outcomes = (size_t)1 << self.readout->bits;
        if (!is_tallied(program, self.readout)) {
            qs_in_ranges(threads, outcomes, read_outcomes, &self);
            continue;
        }
        qs_in_ranges(threads, (size_t)1 << program->n_bits, tally_indices, &self);
        for (size_t outcome = 0; outcome < outcomes; outcome++) {
            double sum = 0;
            for (size_t part = 0; part < threads; part++)
                sum += row->tallies[part * row->tally_stride + outcome];
            set_output(&self, outcome, sum);
        }
    }
}
