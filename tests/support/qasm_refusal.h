/* OpenQASM that is refused. A test that uses this links the watched heap. */
#ifndef TESTS_QASM_REFUSAL_H
#define TESTS_QASM_REFUSAL_H

#include "qshard.h"

#define QASM_HEAD "qubit[3] q; bit[2] c; input float t;\n"

/* `column` is in line 2, or 0 for any place. The reading takes less memory than `bytes`. */
void qasm_refused_within(size_t bytes, qs_status status, const char *text, unsigned column,
                         const char *words);

/* Within 1 MiB. */
void qasm_refused(qs_status status, const char *text, unsigned column, const char *words);

typedef struct qasm_mistake {
    const char *text; /* it follows QASM_HEAD */
    unsigned column;
    const char *words;
} qasm_mistake;

void qasm_all_refused(qs_status status, const qasm_mistake *cases, size_t count);

#endif
