/* The state of one writing of OpenQASM 3. */
#ifndef QS_QASM_WRITE_WRITER_H
#define QS_QASM_WRITE_WRITER_H

#include "circuit/circuit.h"

/* What is left to write of an angle: some text, and then a node unless that is QS_NO_NODE. */
typedef struct qs_piece {
    const char *text;
    uint32_t node;
    unsigned least_rank; /* below which the node needs brackets */
    unsigned depth;      /* as the reader will count it */
} qs_piece;

typedef struct qs_writer {
    const qs_circuit *circuit;
    uint32_t visible; /* the wires that are not hidden */
    qs_error *err;
    char *text;
    size_t capacity, length;

    char *spellings;
    const char **names; /* of the inputs, the weights, the qubits and the bits */
    const char *qubits, *bits;
    QS_ARRAY(qs_piece) pieces;

    /* The open if blocks, outermost first, by the hidden wire that each tests. */
    qs_wire_list open;
    qs_controls tested;
    uint8_t holder[QS_MAX_WIRES];   /* the hidden wire that each bit has the value of; 0 for none */
    uint8_t measured[QS_MAX_WIRES]; /* the qubit that each hidden wire is a measurement of */
    uint32_t unused;                /* measured qubits that a reader would take as final so far */
} qs_writer;

/* As qs_circuit_to_qasm, with a limit of the caller's on the terms of all angles together. */
qs_status qs_qasm_write(const qs_circuit *circuit, size_t max_terms, char *text, size_t capacity,
                        size_t *length, qs_error *err);

/* write_text.c */

void qs_put(qs_writer *w, const char *text);
void qs_put_element(qs_writer *w, const char *name, unsigned index);
void qs_put_qubit(qs_writer *w, unsigned wire); /* by its label */
void qs_put_number(qs_writer *w, double number);

/* Gives each column and register a name that is legal, and differs from all others. */
qs_status qs_writer_choose_names(qs_writer *w);

/* write_angle.c */

/* Refuses angles that are too long once their shared parts are repeated. */
qs_status qs_writer_check_terms(qs_writer *w, size_t max_terms);
qs_status qs_put_angle(qs_writer *w, uint32_t node, bool as_operand);

/* write_gate.c */

/* Defines those gates of the circuit that stdgates.inc lacks, or that readers take differently. */
void qs_put_definitions(qs_writer *w);
void qs_put_indent(qs_writer *w);

/* The call has no hidden wires. */
qs_status qs_put_gate(qs_writer *w, const qs_gate_call *call);

#endif
