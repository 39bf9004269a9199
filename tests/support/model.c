#include "support/model.h"

#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

model *model_new(unsigned n_wires, const char *name_format, ...) {
    model *m = allocate(1, sizeof *m);
    m->n_wires = n_wires;
    va_list arguments;
    va_start(arguments, name_format);
    (void)vsnprintf(m->name, sizeof m->name, name_format, arguments);
    va_end(arguments);
    return m;
}

void model_free(model *m) {
    for (size_t i = 0; i < m->n_steps; i++) {
        free(m->steps[i].unitary);
        free(m->steps[i].matrix);
        free(m->steps[i].start);
        free(m->steps[i].channel);
    }
    free(m->readings);
    free(m->nodes);
    free(m->steps);
    free(m->terms);
    free(m);
}

/* Makes room for one item more. An array is full when its count is zero or a power of two. */
static void *grow(void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *larger = realloc(items, (count ? 2 * count : 1) * size);
    expect(larger, "no memory for the model");
    return larger;
}

static angle add_node(model *m, node n) {
    m->nodes = grow(m->nodes, m->n_nodes, sizeof n);
    m->nodes[m->n_nodes] = n;
    return m->n_nodes++;
}

angle model_parameter(model *m, node_kind kind, double low, double high) {
    const size_t column = kind == INPUT ? m->n_inputs++ : kind == WEIGHT ? m->n_weights++ : 0;
    return add_node(m, (node){.kind = kind, .low = low, .high = high, .column = column});
}

angle model_bit(model *m, node_kind kind) {
    const angle bit = model_parameter(m, kind, 0, 1);
    m->nodes[bit].is_bit = true;
    return bit;
}

angle model_input(model *m) {
    return model_parameter(m, INPUT, -M_PI, M_PI);
}

angle model_weight(model *m) {
    return model_parameter(m, WEIGHT, -M_PI, M_PI);
}

angle model_constant(model *m, double value) {
    return model_parameter(m, CONSTANT, value, value);
}

angle model_unary(model *m, qs_operator op, angle a) {
    return add_node(m, (node){.kind = UNARY, .op = op, .a = a});
}

angle model_binary(model *m, qs_operator op, angle a, angle b) {
    return add_node(m, (node){.kind = BINARY, .op = op, .a = a, .b = b});
}

void model_step(model *m, step s) {
    m->steps = grow(m->steps, m->n_steps, sizeof s);
    m->steps[m->n_steps++] = s;
}

void model_fixed(model *m, const char *gate, unsigned wire) {
    model_step(m, (step){.gate = gate, .wires = {wire}});
}

void model_rotate(model *m, const char *gate, angle a, unsigned wire) {
    model_step(m, (step){.gate = gate, .wires = {wire}, .angles = {a}});
}

void model_couple(model *m, const char *gate, unsigned first, unsigned second) {
    model_step(m, (step){.gate = gate, .wires = {first, second}});
}

void model_unitary(model *m, const unitary *u, step s) {
    s.unitary = memcpy(allocate(1, sizeof *u), u, sizeof *u);
    model_step(m, s);
}

angle_matrix *model_matrix(model *m, unsigned n_wires, bool is_complex, step s) {
    s.matrix = allocate(1, sizeof *s.matrix + (2 * sizeof(angle) << 2 * n_wires));
    s.matrix->n_wires = n_wires;
    s.matrix->is_complex = is_complex;
    model_step(m, s);
    return s.matrix;
}

void model_drawn_matrix(model *m, unsigned n_wires, node_kind kind, step s) {
    angle_matrix *added = model_matrix(m, n_wires, true, s);
    added->is_drawn = true;
    for (size_t i = 0; i < (size_t)2 << 2 * n_wires; i++)
        added->entries[i] = model_parameter(m, kind, -1, 1);
}

static start *add_start(model *m, const angle *real, const angle *imag, size_t count) {
    start *s = allocate(1, sizeof *s + 2 * count * sizeof *real);
    s->count = count;
    s->is_complex = imag;
    memcpy(s->values, real, count * sizeof *real);
    if (imag)
        memcpy(s->values + count, imag, count * sizeof *imag);
    model_step(m, (step){.start = s});
    return s;
}

void model_amplitudes(model *m, const angle *real, const angle *imag, size_t count,
                      wire_list wires) {
    add_start(m, real, imag, count)->wires = wires;
}

void model_basis_state(model *m, const angle *bits, wire_list wires) {
    start *s = add_start(m, bits, NULL, wires.count);
    s->wires = wires;
    s->of_bits = true;
}

static void add_reading(model *m, reading r, size_t n_columns) {
    r.column = m->n_outputs;
    m->n_outputs += n_columns;
    m->readings = grow(m->readings, m->n_readings, sizeof r);
    m->readings[m->n_readings++] = r;
}

void model_probs(model *m, wire_list wires) {
    add_reading(m, (reading){.kind = PROBABILITIES, .wires = wires}, (size_t)1 << wires.count);
}

void model_state(model *m) {
    add_reading(m, (reading){.kind = STATE}, (size_t)2 << m->n_wires);
}

void model_density_matrix(model *m, wire_list wires) {
    add_reading(m, (reading){.kind = DENSITY_MATRIX, .wires = wires}, (size_t)2 << 2 * wires.count);
}

void model_output(model *m, double coefficient, const char *paulis) {
    add_reading(m, (reading){.kind = EXPECTATION}, 1);
    model_plus(m, coefficient, paulis);
}

void model_plus(model *m, double coefficient, const char *paulis) {
    term t = {.coefficient = coefficient, .output = m->n_outputs - 1};
    (void)snprintf(t.paulis.text, sizeof t.paulis.text, "%s", paulis);
    m->terms = grow(m->terms, m->n_terms, sizeof t);
    m->terms[m->n_terms++] = t;
}

wire_list wire_range(unsigned first, unsigned count) {
    wire_list wires = {.count = count};
    for (unsigned i = 0; i < count; i++)
        wires.at[i] = first + i;
    return wires;
}

void pauli_append(pauli_string *string, char letter, unsigned wire) {
    const size_t used = strlen(string->text);
    (void)snprintf(string->text + used, sizeof string->text - used, "%s%c%u", used ? " " : "",
                   letter, wire);
}
