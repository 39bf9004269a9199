/* Circuits from OpenQASM, and what they give. */
#ifndef TESTS_QASM_H
#define TESTS_QASM_H

#include "qshard.h"

/* Fails the test if the text is refused. */
qs_circuit *qasm_read(const char *text);

/* The caller frees the text. */
char *qasm_write(const qs_circuit *circuit);

/* The outputs of one row on the CPU, which the caller frees. Input i is 0.7 + i, and weight i is
 * -0.4 - i. */
double *qasm_outputs(const qs_circuit *circuit);

/* Two circuits have the same outputs, to 1e-12. Destroys both. */
void qasm_expect_same(qs_circuit *actual, qs_circuit *expected, const char *what);

/* Appends `times` copies of a piece to a text, which starts as NULL and which the caller frees. */
void qasm_append(char **text, const char *piece, size_t times);

#endif
