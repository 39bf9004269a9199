#include "support/oracle_jets.h"

#include "support/expect.h"
#include "support/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct machine {
    const model *m;
    unsigned size; /* of the jets */
    size_t count;  /* of the amplitudes */
    jet *nodes;
    double *values;               /* of the nodes, for oracle_step */
    double complex *state, *next; /* [size][count] */
    double complex *image;
} machine;

static jet amplitude(const machine *self, const double complex *state, size_t index) {
    jet a = {.size = self->size};
    for (unsigned s = 0; s < self->size; s++)
        a.at[s] = state[s * self->count + index];
    return a;
}

/* Adds `weight` times the step's image of the state, for the values as they are, to `next`. */
static void add_image(const machine *self, const step *s, jet weight) {
    for (unsigned part = 0; part < self->size; part++) {
        memcpy(self->image, self->state + part * self->count, self->count * sizeof *self->image);
        oracle_step(self->m, s, self->values, self->image);
        for (unsigned t = part; t < self->size; t = (t + 1) | part)
            for (size_t i = 0; weight.at[t ^ part] != 0 && i < self->count; i++)
                self->next[t * self->count + i] += weight.at[t ^ part] * self->image[i];
    }
}

static void advance(machine *self) {
    double complex *old = self->state;
    self->state = self->next;
    self->next = memset(old, 0, self->size * self->count * sizeof *old);
}

static void apply_constant(machine *self, const step *s) {
    add_image(self, s, jet_of(self->size, 1));
    advance(self);
}

/* A gate's entries have the frequencies 0, 1/2 and 1 in its angle, so five angles determine it. */
static void apply_with_angle(machine *self, const step *s) {
    const angle a = s->angles[0];
    const double own = self->values[a];
    for (int k = -2; k <= 2; k++) {
        self->values[a] = own + 0.8 * M_PI * k;
        const jet away = jet_add(self->nodes[a], -1, jet_of(self->size, self->values[a]));
        const jet half = jet_times(away, jet_of(self->size, 0.5));
        const jet waves =
            jet_add(jet_operate(QS_COS, half, half), 1, jet_operate(QS_COS, away, away));
        add_image(self, s, jet_add(jet_of(self->size, 0.2), 0.4, waves));
    }
    self->values[a] = own;
    advance(self);
}

/* u3(theta, phi, lambda) is p(phi) ry(theta) p(lambda), and cu adds a phase on its control. The
 * angle of u2's ry is the node after the model's. */
static void apply_with_angles(machine *self, const step *s, unsigned n_angles) {
    const bool is_cu = n_angles == 4;
    const angle *last = s->angles + (n_angles == 2 ? 0 : 1);
    const struct {
        const char *gate;
        angle a;
    } parts[] = {{is_cu ? "cp" : "p", last[1]},
                 {is_cu ? "cry" : "ry", n_angles == 2 ? self->m->n_nodes : s->angles[0]},
                 {is_cu ? "cp" : "p", last[0]},
                 {"p", s->angles[3]}};
    const unsigned count = 3 + is_cu;
    for (unsigned i = 0; i < count; i++) {
        step part = *s;
        part.gate = parts[s->inverse ? count - 1 - i : i].gate;
        part.angles[0] = parts[s->inverse ? count - 1 - i : i].a;
        apply_with_angle(self, &part);
    }
}

static void set_values(const machine *self, unsigned part, double factor) {
    for (size_t n = 0; n <= self->m->n_nodes; n++)
        self->values[n] = factor * creal(self->nodes[n].at[part]);
}

/* The step is linear in its entries, but for the indices where its controls do not hold. */
static void apply_matrix(machine *self, const step *s) {
    jet rest = jet_of(self->size, 0);
    for (unsigned part = self->size; part--;) {
        jet unit = jet_of(self->size, 0);
        unit.at[part] = 1;
        rest.at[part] = part ? -1 : 0;
        set_values(self, part, 1);
        add_image(self, s, unit);
    }
    set_values(self, 0, 0);
    add_image(self, s, rest);
    set_values(self, 0, 1);
    advance(self);
}

static jet given_amplitude(const machine *self, const start *s, size_t j) {
    const jet real = self->nodes[s->values[j]];
    return s->is_complex ? jet_add(real, I, self->nodes[s->values[s->count + j]]) : real;
}

static void apply_amplitudes(machine *self, const start *s) {
    jet squares = jet_of(self->size, 0);
    for (size_t j = 0; j < s->count; j++) {
        const jet a = given_amplitude(self, s, j);
        squares = jet_add(squares, 1, jet_times(jet_conjugate(a), a));
    }
    const jet shrink = jet_operate(QS_POWER, squares, jet_of(self->size, -0.5));
    size_t mask = 0;
    for (unsigned i = 0; i < s->wires.count; i++)
        mask |= self->count >> (s->wires.at[i] + 1);
    for (size_t i = 0; i < self->count; i++) {
        const size_t j = oracle_read_wires(self->m, s->wires.at, s->wires.count, i);
        if (j >= s->count)
            continue;
        const jet own = jet_times(shrink, given_amplitude(self, s, j));
        const jet product = jet_times(amplitude(self, self->state, i & ~mask), own);
        for (unsigned part = 0; part < self->size; part++)
            self->next[part * self->count + i] = product.at[part];
    }
    advance(self);
}

static void apply_step(machine *self, const step *s) {
    const unsigned n_angles = s->gate ? textbook_find(s->gate)->n_angles : !s->unitary && !s->start;
    bool moves = false;
    for (unsigned i = 0; !s->matrix && i < n_angles; i++)
        moves |= self->m->nodes[s->angles[i]].kind != CONSTANT;
    if (s->matrix)
        apply_matrix(self, s);
    else if (s->start && !s->start->of_bits)
        apply_amplitudes(self, s->start);
    else if (!moves)
        apply_constant(self, s);
    else if (n_angles == 1)
        apply_with_angle(self, s);
    else
        apply_with_angles(self, s, n_angles);
}

/* Re(conj(a) b), for two amplitudes. */
static jet overlap(jet a, jet b) {
    const jet product = jet_times(jet_conjugate(a), b);
    return jet_operate(QS_ADD, product, jet_of(a.size, 0));
}

/* A Pauli string is i times the rotation about it by a half turn. */
static jet expectation(machine *self, const pauli_string *paulis) {
    self->values[self->m->n_nodes] = M_PI;
    add_image(self, &(step){.paulis = *paulis, .angles = {self->m->n_nodes}},
              jet_of(self->size, I));
    jet sum = jet_of(self->size, 0);
    for (size_t i = 0; i < self->count; i++)
        sum = jet_add(sum, 1,
                      overlap(amplitude(self, self->state, i), amplitude(self, self->next, i)));
    memset(self->next, 0, self->size * self->count * sizeof *self->next);
    return sum;
}

static void add_reading(const machine *self, const reading *r, jet *outputs) {
    const jet one = jet_of(self->size, 1), imaginary = jet_of(self->size, I);
    for (size_t i = 0; r->kind != EXPECTATION && i < self->count; i++) {
        const jet a = amplitude(self, self->state, i);
        if (r->kind == STATE) {
            outputs[2 * i] = overlap(one, a);
            outputs[2 * i + 1] = overlap(imaginary, a);
        } else {
            jet *sum = outputs + oracle_read_wires(self->m, r->wires.at, r->wires.count, i);
            *sum = jet_add(*sum, 1, overlap(a, a));
        }
    }
}

static void evaluate_nodes(const machine *self, const jet *parameters) {
    const model *m = self->m;
    for (size_t i = 0; i < m->n_nodes; i++) {
        const node *n = &m->nodes[i];
        if (n->kind == CONSTANT)
            self->nodes[i] = jet_of(self->size, n->low);
        else if (n->kind == INPUT || n->kind == WEIGHT)
            self->nodes[i] = parameters[n->column + (n->kind == WEIGHT ? m->n_inputs : 0)];
        else
            self->nodes[i] = jet_operate(n->op, self->nodes[n->a], self->nodes[n->b]);
    }
    self->nodes[m->n_nodes] = jet_of(self->size, M_PI_2);
    set_values(self, 0, 1);
}

void oracle_jet_outputs(const model *m, unsigned size, const jet *parameters, jet *outputs) {
    const size_t count = (size_t)1 << m->n_wires;
    double complex *states = allocate((2 * size + 1) * count, sizeof *states);
    machine self = {.m = m,
                    .size = size,
                    .count = count,
                    .nodes = allocate(m->n_nodes + 1, sizeof(jet)),
                    .values = allocate(m->n_nodes + 1, sizeof(double)),
                    .state = states,
                    .next = states + size * count,
                    .image = states + 2 * size * count};
    evaluate_nodes(&self, parameters);
    self.state[0] = 1;
    for (size_t i = 0; i < m->n_steps; i++)
        apply_step(&self, &m->steps[i]);
    for (size_t o = 0; o < m->n_outputs; o++)
        outputs[o] = jet_of(size, 0);
    for (const term *t = m->terms; t < m->terms + m->n_terms; t++)
        outputs[t->output] =
            jet_add(outputs[t->output], t->coefficient, expectation(&self, &t->paulis));
    for (const reading *r = m->readings; r < m->readings + m->n_readings; r++)
        add_reading(&self, r, outputs + r->column);
    free(self.values);
    free(self.nodes);
    free(states);
}
