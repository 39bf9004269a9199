/* The state of the OpenQASM 3 writer, and the functions that its files share. */
#ifndef QS_QASM_WRITE_WRITER_H
#define QS_QASM_WRITE_WRITER_H

#include "circuit/circuit.h"

/* One entry of the stack with which an angle is written without recursion: some text, and then a
 * node unless that is QS_NO_NODE. */
typedef struct qs_piece {
    const char *text;
    uint32_t node;
    unsigned least_precedence; /* a node of lower precedence needs brackets */
    unsigned depth;            /* the nesting depth, as the reader will count it */
} qs_piece;

typedef struct qs_writer {
    const qs_circuit *circuit;
    uint32_t visible; /* the wires that are not hidden */
    qs_error *err;
    char *text;
    size_t capacity, length;

    /* The storage for those names that the writer makes up. */
    char *spellings;
    /* The names of the inputs, the weights, the register of qubits and the register of bits. */
    const char **names;
    const char *qubits, *bits;
    QS_ARRAY(qs_piece) pieces;

    /* The open if blocks, outermost first, as the hidden wire that each tests. `tested` has the
     * same wires with the values that they are tested for. */
    qs_wire_list open;
    qs_controls tested;
    /* The hidden wire that has each bit's current value, or 0 if none does. */
    uint8_t bit_wire[QS_MAX_WIRES];
    uint8_t measured[QS_MAX_WIRES]; /* the qubit that each hidden wire is a measurement of */
    /* The qubits whose latest measurement is not final, but would look final in the text so far. */
    uint32_t looks_final;
} qs_writer;

/* As qs_circuit_to_qasm, but the caller sets the limit on the terms of all angles together. */
qs_status qs_qasm_write(const qs_circuit *circuit, size_t max_terms, char *text, size_t capacity,
                        size_t *length, qs_error *err);

/* text.c */

void qs_put(qs_writer *w, const char *text);
void qs_put_element(qs_writer *w, const char *name, unsigned index);
void qs_put_qubit(qs_writer *w, unsigned wire); /* by its label */
void qs_put_number(qs_writer *w, double number);

/* names.c */

/* Gives each column and register a name that is legal, and differs from all others. */
qs_status qs_writer_choose_names(qs_writer *w);

/* angle.c */

/* Refuses angles that are too long once their shared parts are repeated. */
qs_status qs_writer_check_terms(qs_writer *w, size_t max_terms);
qs_status qs_put_angle(qs_writer *w, uint32_t node, bool as_operand);

/* gate.c */

/* Defines those gates of the circuit that stdgates.inc lacks, or that readers take differently. */
void qs_put_definitions(qs_writer *w);
void qs_put_indent(qs_writer *w);

/* Writes a call that has no hidden wires. */
qs_status qs_put_gate(qs_writer *w, const qs_gate_call *call);

#endif
