/* The readouts of a wide circuit, by one of two methods. For probabilities of few outcomes, the
 * threads divide the indices, read the state in the order of memory, and each keep a tally of all
 * outcomes. Otherwise the threads divide the outcomes, and each visits the indices of its own. */
#include "base/gf2.h"
#include "base/threads.h"
#include "cpu/scalar/float64.h"
#include "cpu/scalar/row.h"
#include "kernel/readout_math.h"

#include <string.h>

typedef struct job {
    qs_cpu_row row;
    const qs_readout *readout;
    double normaliser; /* the factor that normalises an output */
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
                self->normaliser * value);
}

/* Returns an index's term of its outcome's probability. If there is a backward sweep, it also adds
 * the outcome's cotangent times the partner's amplitude to the bra. */
QS_INLINE double visit(const job *self, size_t index, size_t outcome) {
    const qs_amplitude a = ket_at(self, index);
    const qs_amplitude b =
        self->readout->partner ? ket_at(self, index ^ self->readout->partner) : a;
    if (self->backward)
        add_to_bra(self, index, cotangent(self, outcome), b);
    return qs_real_overlap(a, b);
}

/* Steps through qs_combine(vectors, n) for n = 0, 1, 2 and so on, with one XOR each. Counting up to
 * n flips its lowest set bit b and all bits below, so at[b] is the XOR of vectors[0] to
 * vectors[b]. */
typedef struct xor_steps {
    uint32_t at[QS_MAX_WIRES + 1];
} xor_steps;

static xor_steps xor_steps_of(const uint32_t *vectors, unsigned bits) {
    xor_steps all = {{0}};
    for (unsigned b = 0; b < bits; b++)
        all.at[b] = vectors[b] ^ (b ? all.at[b - 1] : 0);
    return all;
}

static uint32_t step_to(const xor_steps *all, size_t number) {
    return all->at[__builtin_ctzll(number)];
}

/* Sets this thread's tallies from the indices from `first` up to `end`. */
static void tally_indices(void *context, size_t part, size_t first, size_t end) {
    const job self = *(const job *)context;
    const qs_readout *readout = self.readout;
    uint32_t flips[QS_MAX_WIRES];
    for (unsigned b = 0; b < QS_MAX_WIRES; b++)
        flips[b] = qs_readout_outcome(readout, readout->origin ^ 1U << b);
    const xor_steps steps = xor_steps_of(flips, QS_MAX_WIRES);
    double *tallies = self.row.tallies + part * self.row.tally_stride;
    memset(tallies, 0, sizeof *tallies << readout->bits);
    uint32_t outcome = qs_readout_outcome(readout, (uint32_t)first);
    for (size_t i = first; i < end; outcome ^= step_to(&steps, ++i))
        tallies[outcome] += visit(&self, i, outcome);
}

/* An order in which to visit the outcomes. Visit n is at the outcome qs_combine(outcomes, n), and
 * the index origin ^ qs_combine(indices, n) has that outcome. */
typedef struct outcome_order {
    uint32_t indices[QS_MAX_WIRES], outcomes[QS_MAX_WIRES];
} outcome_order;

/* If all wires are read, each outcome has a single index. The order then runs through the lanes
 * first and the outcome's lowest bits next, so that both the state and the outputs are accessed in
 * whole cache lines. */
static outcome_order order_of(const job *self) {
    const qs_readout *readout = self->readout;
    const unsigned lane_bits =
        readout->bits == self->row.slice.program->n_bits ? self->row.ket.low_bits : 0;
    outcome_order order = {{0}, {0}};
    qs_span taken = {.capacity = QS_MAX_WIRES};
    for (unsigned b = 0; b < lane_bits + readout->bits; b++) {
        const uint32_t move = b < lane_bits ? 1U << b : readout->x_masks[b - lane_bits];
        if (!qs_span_reduce(&taken, move))
            continue;
        order.indices[taken.count] = move;
        order.outcomes[taken.count] = qs_readout_outcome(readout, readout->origin ^ move);
        qs_span_include(&taken, move);
    }
    return order;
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
    const unsigned n_unread = program->n_bits - readout->bits;
    const outcome_order order = order_of(&self);
    const xor_steps index_steps = xor_steps_of(order.indices, readout->bits);
    const xor_steps outcome_steps = xor_steps_of(order.outcomes, readout->bits);
    const xor_steps unread_steps = xor_steps_of(readout->x_masks + readout->bits, n_unread);
    (void)part;
    uint32_t index = readout->origin ^ qs_combine(order.indices, (uint32_t)first);
    uint32_t outcome = qs_combine(order.outcomes, (uint32_t)first);
    for (size_t number = first; number < end;) {
        if (program->outputs_state) {
            read_amplitude(&self, index, outcome);
        } else {
            double sum = 0;
            uint32_t i = index;
            for (size_t inner = 0; !(inner >> n_unread); i ^= step_to(&unread_steps, ++inner))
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
                .normaliser = 1 / (program->outputs_state ? sqrt(squared_norm) : squared_norm),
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
