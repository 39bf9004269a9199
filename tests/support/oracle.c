#include "support/oracle.h"

#include "support/channel.h"
#include "support/expect.h"
#include "support/oracle_mixed.h"
#include "support/textbook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double operate(qs_operator op, double a, double b) {
    switch (op) {
    case QS_ADD:
        return a + b;
    case QS_SUBTRACT:
        return a - b;
    case QS_MULTIPLY:
        return a * b;
    case QS_DIVIDE:
        return a / b;
    case QS_POWER:
        return pow(a, b);
    case QS_NEGATE:
        return -a;
    case QS_SIN:
        return sin(a);
    case QS_COS:
        return cos(a);
    case QS_TAN:
        return tan(a);
    case QS_ASIN:
        return asin(a);
    case QS_ACOS:
        return acos(a);
    case QS_ATAN:
        return atan(a);
    case QS_EXP:
        return exp(a);
    case QS_LOG:
        return log(a);
    case QS_SQRT:
        return sqrt(a);
    case QS_TANH:
        return tanh(a);
    }
    return NAN;
}

void oracle_nodes(const model *m, const double *parameters, double *values) {
    for (size_t i = 0; i < m->n_nodes; i++) {
        const node *n = &m->nodes[i];
        if (n->kind == CONSTANT)
            values[i] = n->low;
        else if (n->kind == INPUT)
            values[i] = parameters[n->column];
        else if (n->kind == WEIGHT)
            values[i] = parameters[m->n_inputs + n->column];
        else
            values[i] = operate(n->op, values[n->a], values[n->b]);
    }
}

static size_t n_amplitudes(const model *m) {
    return (size_t)1 << m->n_wires;
}

static size_t wire_bit(const model *m, unsigned wire) {
    return n_amplitudes(m) >> (wire + 1);
}

/* The indices i with (i & mask) == value. */
typedef struct subspace {
    size_t mask, value;
} subspace;

static subspace with_wire(const model *m, subspace where, unsigned wire, unsigned value) {
    const size_t bit = wire_bit(m, wire);
    return (subspace){where.mask | bit, value ? where.value | bit : where.value};
}

static subspace under_controls(const model *m, const step *s) {
    subspace where = {0, 0};
    for (size_t i = 0; i < s->n_controls; i++)
        where = with_wire(m, where, s->controls[i].wire, s->controls[i].value);
    return where;
}

/* Inlined, so that the size is a constant where the oracle spends its time. */
static inline __attribute__((always_inline)) void apply_matrix(const model *m, const matrix *u,
                                                               const unsigned *targets,
                                                               unsigned n_targets, subspace where,
                                                               double complex *state) {
    const unsigned size = 1U << n_targets;
    size_t offsets[4] = {0};
    for (unsigned t = 0; t < n_targets; t++) {
        where = with_wire(m, where, targets[t], 0);
        for (unsigned k = 0; k < size; k++)
            if (k & (size >> (t + 1)))
                offsets[k] |= wire_bit(m, targets[t]);
    }
    for (size_t i = 0; i < n_amplitudes(m); i++) {
        if ((i & where.mask) != where.value)
            continue;
        double complex before[4];
        for (unsigned k = 0; k < size; k++)
            before[k] = state[i + offsets[k]];
        for (unsigned row = 0; row < size; row++) {
            double complex sum = 0;
            for (unsigned k = 0; k < size; k++)
                sum += u->at[row][k] * before[k];
            state[i + offsets[row]] = sum;
        }
    }
}

static matrix adjoint(const matrix *u) {
    matrix result;
    for (unsigned row = 0; row < 4; row++)
        for (unsigned column = 0; column < 4; column++)
            result.at[row][column] = conj(u->at[column][row]);
    return result;
}

static void apply_gate(const model *m, const step *s, const double *values, double complex *state) {
    const textbook_gate *gate = textbook_find(s->gate);
    double angles[COUNT(s->angles)] = {0};
    for (unsigned i = 0; i < gate->n_angles; i++)
        angles[i] = values[s->angles[i]];
    matrix u = gate->on_targets(angles);
    if (s->inverse)
        u = adjoint(&u);

    subspace where = under_controls(m, s);
    for (unsigned i = 0; i < gate->n_controls; i++)
        where = with_wire(m, where, s->wires[i], 1);
    const unsigned *targets = s->wires + gate->n_controls;
    if (gate->n_targets == 1)
        apply_matrix(m, &u, targets, 1, where, state);
    else
        apply_matrix(m, &u, targets, gate->n_targets, where, state);
}

/* Returns the string times the state, in memory that the caller frees. */
static double complex *times_paulis(const model *m, const char *text, const double complex *state) {
    double complex *product = allocate(n_amplitudes(m), sizeof *product);
    memcpy(product, state, n_amplitudes(m) * sizeof *product);
    for (const char *at = strpbrk(text, "XYZ"); at; at = strpbrk(at + 1, "XYZ")) {
        const char name[] = {"xyz"[*at - 'X'], '\0'};
        const matrix u = textbook_find(name)->on_targets(NULL);
        const unsigned wire = (unsigned)strtoul(at + 1, NULL, 10);
        apply_matrix(m, &u, &wire, 1, (subspace){0, 0}, product);
    }
    return product;
}

/* exp(-i t P / 2) = cos(t / 2) - i sin(t / 2) P, since P squares to the identity. */
static void apply_rotation(const model *m, const step *s, const double *values,
                           double complex *state) {
    const double half = values[s->angles[0]] / (s->inverse ? -2 : 2);
    const double complex a = cos(half), b = -I * sin(half);
    const subspace where = under_controls(m, s);
    double complex *product = times_paulis(m, s->paulis.text, state);
    for (size_t i = 0; i < n_amplitudes(m); i++)
        if ((i & where.mask) == where.value)
            state[i] = a * state[i] + b * product[i];
    free(product);
}

size_t oracle_read_wires(const model *m, const unsigned *wires, unsigned count, size_t index) {
    size_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value = 2 * value + ((index & wire_bit(m, wires[i])) != 0);
    return value;
}

/* The indices in which the wires spell the value. */
static subspace spelling(const model *m, const unsigned *wires, unsigned count, size_t value) {
    subspace where = {0, 0};
    for (unsigned i = 0; i < count; i++)
        where = with_wire(m, where, wires[i], value >> (count - 1 - i) & 1);
    return where;
}

static double complex entry_of(const step *s, const double *values, size_t row, size_t column) {
    if (s->unitary)
        return s->unitary->at[row][column];
    const angle_matrix *u = s->matrix;
    const angle *real = u->entries + (row << u->n_wires) + column;
    return values[*real] + I * (u->is_complex ? values[real[(size_t)1 << 2 * u->n_wires]] : 0);
}

/* Applies a constant unitary or a matrix of angles. */
static void apply_unitary(const model *m, const step *s, const double *values,
                          double complex *state) {
    const unsigned n_wires = s->unitary ? s->unitary->n_wires : s->matrix->n_wires;
    const size_t size = (size_t)1 << n_wires;
    size_t *offsets = allocate(size, sizeof *offsets);
    double complex *before = allocate(size, sizeof *before);
    for (size_t k = 0; k < size; k++)
        offsets[k] = spelling(m, s->wires, n_wires, k).value;
    const subspace where = under_controls(m, s);
    for (size_t i = 0; i < n_amplitudes(m); i++) {
        if ((i & (where.mask | offsets[size - 1])) != where.value)
            continue;
        for (size_t k = 0; k < size; k++)
            before[k] = state[i + offsets[k]];
        for (size_t row = 0; row < size; row++) {
            double complex sum = 0;
            for (size_t k = 0; k < size; k++)
                sum += before[k] * (s->inverse ? conj(entry_of(s, values, k, row))
                                               : entry_of(s, values, row, k));
            state[i + offsets[row]] = sum;
        }
    }
    free(before);
    free(offsets);
}

static void apply_excitation(const model *m, const step *s, const double *values,
                             double complex *state) {
    const textbook_excitation *gate = s->excitation;
    const subspace from = spelling(m, s->wires, gate->n_targets, gate->from);
    const subspace to = spelling(m, s->wires, gate->n_targets, gate->to);
    const subspace where = under_controls(m, s);
    const size_t string = spelling(m, s->z_wires.at, s->z_wires.count, 0).mask;
    const double half = values[s->angles[0]] / (s->inverse ? -2 : 2);
    const double cosine = cos(half), sine = sin(half);
    for (size_t i = 0; i < n_amplitudes(m); i++) {
        if ((i & (where.mask | from.mask)) != (where.value | from.value))
            continue;
        const size_t k = (i & ~to.mask) | to.value;
        const double signed_sine = __builtin_parityll(i & string) ? -sine : sine;
        const double complex a = state[i], b = state[k];
        state[i] = cosine * a - signed_sine * b;
        state[k] = cosine * b + signed_sine * a;
    }
}

/* Returns the state of the start's own wires, in memory that the caller frees. */
static double complex *start_state(const start *s, const double *values) {
    double complex *own = allocate((size_t)1 << s->wires.count, sizeof *own);
    if (s->of_bits) {
        /* Rounded, so that a finite difference finds no gradient. */
        size_t index = 0;
        for (size_t i = 0; i < s->count; i++)
            index = 2 * index + (values[s->values[i]] > 0.5);
        own[index] = 1;
        return own;
    }
    long double squares = 0;
    for (size_t i = 0; i < s->count; i++) {
        const double real = values[s->values[i]];
        const double imag = s->is_complex ? values[s->values[s->count + i]] : 0;
        own[i] = real + I * imag;
        squares += (long double)real * real + (long double)imag * imag;
    }
    const double norm = (double)sqrtl(squares);
    for (size_t i = 0; i < s->count; i++)
        own[i] /= norm;
    return own;
}

/* The start's wires are still |0>, so this is a tensor product. It runs downwards, so that each
 * amplitude is read before it is written. */
static void apply_start(const model *m, const start *s, const double *values,
                        double complex *state) {
    const wire_list *wires = &s->wires;
    const size_t mask = spelling(m, wires->at, wires->count, 0).mask;
    double complex *own = start_state(s, values);
    for (size_t i = n_amplitudes(m); i-- > 0;)
        state[i] = state[i & ~mask] * own[oracle_read_wires(m, wires->at, wires->count, i)];
    free(own);
}

void oracle_step(const model *m, const step *s, const double *values, double complex *state) {
    if (s->start)
        apply_start(m, s->start, values, state);
    else if (s->unitary || s->matrix)
        apply_unitary(m, s, values, state);
    else if (s->excitation)
        apply_excitation(m, s, values, state);
    else
        (s->gate ? apply_gate : apply_rotation)(m, s, values, state);
}

void oracle_state(const model *m, const double *parameters, double complex *state) {
    double *values = allocate(m->n_nodes, sizeof *values);
    oracle_nodes(m, parameters, values);
    for (size_t i = 0; i < n_amplitudes(m); i++)
        state[i] = i == 0;
    for (size_t i = 0; i < m->n_steps; i++)
        oracle_step(m, &m->steps[i], values, state);
    free(values);
}

static double expectation(const model *m, const char *paulis, const double complex *state) {
    double complex *product = times_paulis(m, paulis, state);
    long double sum = 0; /* finite differences magnify what a long sum loses */
    for (size_t i = 0; i < n_amplitudes(m); i++)
        sum += creal(conj(state[i]) * product[i]);
    free(product);
    return (double)sum;
}

static void probabilities(const model *m, const wire_list *wires, const double complex *state,
                          double norm, double *outputs) {
    const size_t count = (size_t)1 << wires->count;
    long double *sums = allocate(count, sizeof *sums);
    for (size_t i = 0; i < n_amplitudes(m); i++)
        sums[oracle_read_wires(m, wires->at, wires->count, i)] += creal(conj(state[i]) * state[i]);
    for (size_t i = 0; i < count; i++)
        outputs[i] = (double)sums[i] / norm;
    free(sums);
}

static bool has_matrix(const model *m) {
    for (size_t i = 0; i < m->n_steps; i++)
        if (m->steps[i].matrix)
            return true;
    return false;
}

void oracle_outputs(const model *m, const double *parameters, double *outputs) {
    if (model_is_mixed(m)) {
        oracle_mixed_outputs(m, parameters, outputs);
        return;
    }
    double complex *state = allocate(n_amplitudes(m), sizeof *state);
    oracle_state(m, parameters, state);
    /* Many gates with one angle round alike, and the norm drifts enough to spoil a difference.
     * But the gradient by a matrix's entries is that of the outputs without normalisation. */
    const double norm = has_matrix(m) ? 1 : expectation(m, "I", state);
    memset(outputs, 0, m->n_outputs * sizeof *outputs);
    for (const term *t = m->terms; t < m->terms + m->n_terms; t++)
        outputs[t->output] += t->coefficient * expectation(m, t->paulis.text, state) / norm;
    for (size_t i = 0; i < m->n_readings; i++) {
        const reading *r = &m->readings[i];
        if (r->kind == PROBABILITIES)
            probabilities(m, &r->wires, state, norm, outputs + r->column);
        else if (r->kind == STATE) /* C lays a complex number out as the library does */
            memcpy(outputs + r->column, state, n_amplitudes(m) * sizeof *state);
    }
    free(state);
}

void oracle_jacobian(const model *m, const double *parameters, double *jacobian) {
    /* The central difference of sixth order. A step that is a power of two adds exactly, even to
     * an angle of a million. */
    static const struct {
        double steps, factor;
    } stencil[] = {{-3, -1}, {-2, 9}, {-1, -45}, {1, 45}, {2, -9}, {3, 1}};
    const double h = 0x1p-11;

    const size_t n_parameters = m->n_inputs + m->n_weights;
    double *moved = allocate(n_parameters, sizeof *moved);
    double *outputs = allocate(m->n_outputs, sizeof *outputs);
    memset(jacobian, 0, n_parameters * m->n_outputs * sizeof *jacobian);
    for (size_t p = 0; p < n_parameters; p++) {
        memcpy(moved, parameters, n_parameters * sizeof *moved);
        for (size_t k = 0; k < COUNT(stencil); k++) {
            moved[p] = parameters[p] + stencil[k].steps * h;
            oracle_outputs(m, moved, outputs);
            for (size_t o = 0; o < m->n_outputs; o++)
                jacobian[p * m->n_outputs + o] += stencil[k].factor * outputs[o] / (60 * h);
        }
    }
    free(outputs);
    free(moved);
}
