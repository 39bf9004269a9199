/* Appends to the writer's text. As with snprintf, what does not fit is counted but not stored. */
#include "base/integers.h"
#include "qasm/numbers.h"
#include "qasm/write/writer.h"

#include <stdio.h>
#include <string.h>

void qs_put(qs_writer *w, const char *text) {
    const size_t length = strlen(text);
    if (w->length < w->capacity) {
        const size_t kept = qs_min(length, w->capacity - w->length - 1);
        memcpy(w->text + w->length, text, kept);
        w->text[w->length + kept] = '\0';
    }
    w->length += length;
}

void qs_put_element(qs_writer *w, const char *name, unsigned index) {
    char brackets[16];
    snprintf(brackets, sizeof brackets, "[%u]", index);
    qs_put(w, name);
    qs_put(w, brackets);
}

void qs_put_qubit(qs_writer *w, unsigned wire) {
    qs_put_element(w, w->qubits, w->circuit->labels[wire]);
}

void qs_put_number(qs_writer *w, double number) {
    char text[QS_DECIMAL_SIZE];
    qs_decimal_write(number, text);
    qs_put(w, text);
}
