/* A circuit as a test describes it. Both the library's circuit and the oracle's answers come from
 * this one description. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "qshard.h"

enum { NARROW_WIRES = 12 }; /* the most for which a state stays on chip */

typedef size_t angle; /* an index into the model's nodes */

typedef enum node_kind { CONSTANT, INPUT, WEIGHT, UNARY, BINARY } node_kind;

typedef struct node {
    node_kind kind;
    double low, high; /* the range of an input's or weight's data; a constant is `low` */
    size_t column;    /* of an input or weight */
    qs_operator op;
    angle a, b; /* earlier nodes */
} node;

typedef struct pauli_string {
    char text[4 * QS_MAX_WIRES + 1];
} pauli_string;

typedef struct step {
    const char *gate; /* NULL for a rotation about `paulis` */
    pauli_string paulis;
    unsigned wires[3];
    angle angles[4];
    qs_control controls[QS_MAX_WIRES];
    size_t n_controls;
    bool inverse;
} step;

typedef struct term {
    pauli_string paulis;
    double coefficient;
    size_t output;
} term;

typedef struct model {
    char name[128]; /* for the message of a failure */
    unsigned n_wires;
    size_t n_inputs, n_weights, n_outputs;
    node *nodes;
    step *steps;
    term *terms;
    size_t n_nodes, n_steps, n_terms;
} model;

model *model_new(unsigned n_wires, const char *name_format, ...)
    __attribute__((format(printf, 2, 3)));
void model_free(model *m);

/* Each appends a column, whose data lies between -pi and pi or in the range given. */
angle model_input(model *m);
angle model_weight(model *m);
angle model_parameter(model *m, node_kind kind, double low, double high);

angle model_constant(model *m, double value);
angle model_unary(model *m, qs_operator op, angle a);
angle model_binary(model *m, qs_operator op, angle a, angle b);

void model_step(model *m, step s);

/* Short for the steps that are written most. */
void model_fixed(model *m, const char *gate, unsigned wire);
void model_rotate(model *m, const char *gate, angle a, unsigned wire);
void model_couple(model *m, const char *gate, unsigned first, unsigned second);

/* Starts an output with its first term, and adds a term to the last output. */
void model_output(model *m, double coefficient, const char *paulis);
void model_plus(model *m, double coefficient, const char *paulis);

/* Appends "X3", or the like, to the string. */
void pauli_append(pauli_string *string, char letter, unsigned wire);

qs_circuit *model_circuit(const model *m);

/* Lists the model on standard error, or the start of each part if it is long. */
void model_print(const model *m);

#endif
