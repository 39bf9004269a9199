/* A circuit as a test describes it. Both the library's circuit and the oracle's answers come from
 * this one description. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "qshard.h"
#include "support/textbook.h"
#include "support/unitary.h"

enum { NARROW_WIRES = 12 }; /* the most for which a state stays on chip */

typedef size_t angle; /* an index into the model's nodes */

typedef enum node_kind { CONSTANT, INPUT, WEIGHT, UNARY, BINARY } node_kind;

typedef struct node {
    node_kind kind;
    double low, high; /* the range of an input's or weight's data; a constant is `low` */
    size_t column;    /* of an input or weight */
    bool is_bit;      /* its data is 0 or 1 */
    qs_operator op;
    angle a, b; /* earlier nodes */
} node;

typedef struct pauli_string {
    char text[4 * QS_MAX_WIRES + 1];
} pauli_string;

typedef struct wire_list {
    unsigned at[QS_MAX_WIRES], count;
} wire_list;

/* What some wires start from: a bit for each, or `count` amplitudes. */
typedef struct start {
    wire_list wires;
    bool of_bits, is_complex;
    size_t count;
    angle values[]; /* imaginary parts follow all real parts */
} start;

/* A matrix whose entries are angles. */
typedef struct angle_matrix {
    unsigned n_wires;
    bool is_complex;
    /* Each entry is a parameter of its own, and a sample draws a unitary for them. */
    bool is_drawn;
    angle entries[]; /* row-major; imaginary parts follow all real parts */
} angle_matrix;

/* A named gate, an excitation, a constant unitary, a matrix, a start or a channel; with none of
 * them, a rotation about `paulis`. */
typedef struct step {
    const char *gate;
    const textbook_excitation *excitation;
    wire_list z_wires; /* of a fermionic excitation */
    unitary *unitary;  /* this and the next three belong to the model */
    angle_matrix *matrix;
    start *start;
    struct channel *channel;
    pauli_string paulis;
    unsigned wires[QS_MAX_UNITARY_WIRES];
    angle angles[4];
    qs_control controls[QS_MAX_WIRES];
    size_t n_controls;
    bool inverse;
} step;

typedef struct term {
    pauli_string paulis;
    double coefficient;
    size_t output; /* a column */
} term;

typedef enum reading_kind { EXPECTATION, PROBABILITIES, STATE, DENSITY_MATRIX } reading_kind;

/* One declaration of outputs. */
typedef struct reading {
    reading_kind kind;
    size_t column;   /* its first */
    wire_list wires; /* of probabilities, or of a density matrix */
} reading;

typedef struct model {
    char name[128]; /* for the message of a failure */
    unsigned n_wires;
    size_t n_inputs, n_weights, n_outputs;
    node *nodes;
    step *steps;
    term *terms;
    reading *readings;
    size_t n_nodes, n_steps, n_terms, n_readings;
} model;

model *model_new(unsigned n_wires, const char *name_format, ...)
    __attribute__((format(printf, 2, 3)));
void model_free(model *m);

/* Each appends a column, whose data lies between -pi and pi or in the range given. */
angle model_input(model *m);
angle model_weight(model *m);
angle model_parameter(model *m, node_kind kind, double low, double high);
/* A column of zeros and ones. */
angle model_bit(model *m, node_kind kind);

angle model_constant(model *m, double value);
angle model_unary(model *m, qs_operator op, angle a);
angle model_binary(model *m, qs_operator op, angle a, angle b);

void model_step(model *m, step s);

/* Short for the steps that are written most. */
void model_fixed(model *m, const char *gate, unsigned wire);
void model_rotate(model *m, const char *gate, angle a, unsigned wire);
void model_couple(model *m, const char *gate, unsigned first, unsigned second);

/* Appends a copy of the matrix, with the wires and modifiers of `s`. */
void model_unitary(model *m, const unitary *u, step s);

/* Appends a matrix with the wires and modifiers of `s`, and returns it for the caller to set its
 * entries. */
angle_matrix *model_matrix(model *m, unsigned n_wires, bool is_complex, step s);

/* Appends a complex matrix on up to UNITARY_WIRES wires, with a new input or weight for each real
 * and each imaginary part. */
void model_drawn_matrix(model *m, unsigned n_wires, node_kind kind, step s);

/* `imag` is NULL for real amplitudes. */
void model_amplitudes(model *m, const angle *real, const angle *imag, size_t count,
                      wire_list wires);
void model_basis_state(model *m, const angle *bits, wire_list wires);

/* Starts an output with its first term, and adds a term to the last output. */
void model_output(model *m, double coefficient, const char *paulis);
void model_plus(model *m, double coefficient, const char *paulis);

void model_probs(model *m, wire_list wires);
void model_state(model *m);
void model_density_matrix(model *m, wire_list wires);

/* The `count` wires from `first` on. */
wire_list wire_range(unsigned first, unsigned count);

/* Appends "X3", or the like, to the string. */
void pauli_append(pauli_string *string, char letter, unsigned wire);

qs_circuit *model_circuit(const model *m);

/* Lists the model on standard error, or the start of each part if it is long. */
void model_print(const model *m);

#endif
