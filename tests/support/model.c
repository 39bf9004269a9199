#include "support/model.h"

#include "support/expect.h"
#include "support/textbook.h"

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

void model_output(model *m, double coefficient, const char *paulis) {
    m->n_outputs++;
    model_plus(m, coefficient, paulis);
}

void model_plus(model *m, double coefficient, const char *paulis) {
    term t = {.coefficient = coefficient, .output = m->n_outputs - 1};
    (void)snprintf(t.paulis.text, sizeof t.paulis.text, "%s", paulis);
    m->terms = grow(m->terms, m->n_terms, sizeof t);
    m->terms[m->n_terms++] = t;
}

void pauli_append(pauli_string *string, char letter, unsigned wire) {
    const size_t used = strlen(string->text);
    (void)snprintf(string->text + used, sizeof string->text - used, "%s%c%u", used ? " " : "",
                   letter, wire);
}

static qs_status build_node(qs_circuit *circuit, const node *n, const qs_angle *built,
                            qs_angle *out, qs_error *err) {
    switch (n->kind) {
    case INPUT:
        return qs_circuit_inputs(circuit, 1, out, err);
    case WEIGHT:
        return qs_circuit_weights(circuit, 1, out, err);
    case UNARY:
        return qs_angle_unary(circuit, n->op, built[n->a], out, err);
    case BINARY:
        return qs_angle_binary(circuit, n->op, built[n->a], built[n->b], out, err);
    default:
        return qs_angle_constant(circuit, n->low, out, err);
    }
}

static qs_status build_step(qs_circuit *circuit, const step *s, const qs_angle *built,
                            qs_error *err) {
    const qs_modifiers given = {
        .controls = s->controls, .n_controls = s->n_controls, .inverse = s->inverse};
    const qs_modifiers *modifiers = s->n_controls || s->inverse ? &given : NULL;
    if (!s->gate)
        return qs_circuit_pauli_rotation(circuit, built[s->angles[0]], s->paulis.text, modifiers,
                                         err);

    const textbook_gate *gate = textbook_find(s->gate);
    const unsigned n_wires = textbook_n_wires(gate);
    qs_angle angles[COUNT(s->angles)];
    for (unsigned i = 0; i < gate->n_angles; i++)
        angles[i] = built[s->angles[i]];
    return qs_circuit_gate(circuit, s->gate, gate->n_angles ? angles : NULL, gate->n_angles,
                           n_wires ? s->wires : NULL, n_wires, modifiers, err);
}

static qs_status build_output(qs_circuit *circuit, const model *m, size_t output, qs_error *err) {
    qs_term *terms = allocate(m->n_terms, sizeof *terms);
    size_t count = 0;
    for (const term *t = m->terms; t < m->terms + m->n_terms; t++)
        if (t->output == output)
            terms[count++] = (qs_term){.paulis = t->paulis.text, .coefficient = t->coefficient};
    const qs_status status = count == 1 && terms[0].coefficient == 1
                                 ? qs_circuit_expval(circuit, terms[0].paulis, err)
                                 : qs_circuit_expval_sum(circuit, terms, count, err);
    free(terms);
    return status;
}

qs_circuit *model_circuit(const model *m) {
    qs_error err = {""};
    qs_circuit *circuit = NULL;
    qs_angle *built = allocate(m->n_nodes, sizeof *built);
    qs_status status = qs_circuit_create(m->n_wires, &circuit, &err);
    for (size_t i = 0; i < m->n_nodes && status == QS_OK; i++)
        status = build_node(circuit, &m->nodes[i], built, &built[i], &err);
    for (size_t i = 0; i < m->n_steps && status == QS_OK; i++)
        status = build_step(circuit, &m->steps[i], built, &err);
    for (size_t i = 0; i < m->n_outputs && status == QS_OK; i++)
        status = build_output(circuit, m, i, &err);
    free(built);
    expect(status == QS_OK, "%s is refused with status %d: %s", m->name, status, err.message);
    return circuit;
}

static void print_node(const node *n, size_t index) {
    static const char *const operators[] = {"+",    "-",    "*",   "/",   "**",
                                            "-",    "sin",  "cos", "tan", "asin",
                                            "acos", "atan", "exp", "log", "sqrt"};
    print_error("  a%zu = ", index);
    if (n->kind == CONSTANT)
        print_error("%.17g\n", n->low);
    else if (n->kind == UNARY)
        print_error("%s(a%zu)\n", operators[n->op], n->a);
    else if (n->kind == BINARY)
        print_error("a%zu %s a%zu\n", n->a, operators[n->op], n->b);
    else
        print_error("%s %zu\n", n->kind == INPUT ? "input" : "weight", n->column);
}

static void print_step(const step *s) {
    const textbook_gate *gate = s->gate ? textbook_find(s->gate) : NULL;
    print_error("  %s%s", s->inverse ? "inverse " : "", gate ? s->gate : s->paulis.text);
    for (unsigned i = 0; i < (gate ? gate->n_angles : 1); i++)
        print_error(" a%zu", s->angles[i]);
    for (unsigned i = 0; gate && i < textbook_n_wires(gate); i++)
        print_error(" q%u", s->wires[i]);
    for (size_t i = 0; i < s->n_controls; i++)
        print_error(" if q%u=%u", s->controls[i].wire, s->controls[i].value);
    print_error("\n");
}

static void print_rest(size_t count, size_t shown, const char *what) {
    if (count > shown)
        print_error("  ... and %zu more %s\n", count - shown, what);
}

void model_print(const model *m) {
    enum { NODES = 12, STEPS = 18, TERMS = 6 };
    print_error("%s, on %u wires:\n", m->name, m->n_wires);
    for (size_t i = 0; i < m->n_nodes && i < NODES; i++)
        print_node(&m->nodes[i], i);
    print_rest(m->n_nodes, NODES, "angles");
    for (size_t i = 0; i < m->n_steps && i < STEPS; i++)
        print_step(&m->steps[i]);
    print_rest(m->n_steps, STEPS, "gates");
    for (size_t i = 0; i < m->n_terms && i < TERMS; i++) {
        const term *t = &m->terms[i];
        print_error("  output %zu += %.17g %s\n", t->output, t->coefficient, t->paulis.text);
    }
    print_rest(m->n_terms, TERMS, "terms");
}
