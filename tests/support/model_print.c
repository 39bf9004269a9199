/* A model as text, for the message of a failure. */
#include "support/channel.h"
#include "support/expect.h"
#include "support/model.h"
#include "support/textbook.h"

static void print_node(const node *n, size_t index) {
    static const char *const operators[] = {"+",   "-",   "*",    "/",    "**",   "-",
                                            "sin", "cos", "tan",  "asin", "acos", "atan",
                                            "exp", "log", "sqrt", "tanh"};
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

static void print_wires(const unsigned *wires, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        print_error(" q%u", wires[i]);
}

static void print_start(const start *s) {
    const char *kind = s->is_complex ? "complex amplitudes" : "real amplitudes";
    print_error("%zu %s from a%zu on", s->count, s->of_bits ? "bits" : kind, s->values[0]);
    print_wires(s->wires.at, s->wires.count);
}

static void print_gate(const step *s) {
    const textbook_gate *gate = textbook_find(s->gate);
    print_error("%s", s->gate);
    for (unsigned i = 0; i < gate->n_angles; i++)
        print_error(" a%zu", s->angles[i]);
    print_wires(s->wires, textbook_n_wires(gate));
}

static void print_step(const step *s) {
    print_error("  %s", s->inverse ? "inverse " : "");
    if (s->channel) {
        print_error("%s", s->channel->name);
        for (size_t i = 0; !channel_n_entries(s->channel) && i < s->channel->count; i++)
            print_error(" %s a%zu", s->channel->paulis[i].text, s->channel->strengths[i]);
        print_wires(s->channel->wires.at, s->channel->wires.count);
    } else if (s->start) {
        print_start(s->start);
    } else if (s->unitary) {
        print_error("%s unitary", unitary_kind_name(s->unitary->kind));
        print_wires(s->wires, s->unitary->n_wires);
    } else if (s->matrix) {
        print_error("matrix from a%zu", s->matrix->entries[0]);
        print_wires(s->wires, s->matrix->n_wires);
    } else if (s->excitation) {
        print_error("%s a%zu", s->excitation->name, s->angles[0]);
        print_wires(s->wires, s->excitation->n_targets);
        print_wires(s->z_wires.at, s->z_wires.count);
    } else if (s->gate) {
        print_gate(s);
    } else {
        print_error("%s a%zu", s->paulis.text, s->angles[0]);
    }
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
    for (size_t i = 0; i < m->n_readings; i++) {
        const reading *r = &m->readings[i];
        if (r->kind == EXPECTATION)
            continue;
        print_error("  outputs from %zu: %s", r->column,
                    r->kind == PROBABILITIES ? "probs" : "state");
        print_wires(r->wires.at, r->wires.count);
        print_error("\n");
    }
}
