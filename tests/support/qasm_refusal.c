#include "support/qasm_refusal.h"

#include "support/expect.h"
#include "support/heap.h"

#include <stdio.h>
#include <string.h>

void qasm_refused_within(size_t bytes, qs_status status, const char *text, unsigned column,
                         const char *words) {
    char place[32] = "bad.qasm:";
    if (column)
        snprintf(place, sizeof place, "bad.qasm:2:%u: ", column);
    const qs_qasm_options options = {.file_name = "bad.qasm"};
    qs_circuit *circuit = NULL;
    qs_error err = {""};
    heap_watch(HEAP_NEVER_FAIL);
    const qs_status found = qs_circuit_from_qasm(text, strlen(text), &options, &circuit, &err);
    const heap_report heap = heap_stop();
    expect(found == status && strstr(err.message, place) == err.message &&
               strstr(err.message, words),
           "%.300s\ngives status %d, and \"%s\"", text, found, err.message);
    expect(!circuit && !heap.live_blocks && heap.peak_bytes < bytes, "%.300s\ntakes %zu bytes",
           text, heap.peak_bytes);
    assert_int_equal(qs_circuit_from_qasm(text, strlen(text), NULL, &circuit, NULL), status);
}

void qasm_refused(qs_status status, const char *text, unsigned column, const char *words) {
    qasm_refused_within((size_t)1 << 20, status, text, column, words);
}

void qasm_all_refused(qs_status status, const qasm_mistake *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char text[512];
        snprintf(text, sizeof text, QASM_HEAD "%s", cases[i].text);
        qasm_refused(status, text, cases[i].column, cases[i].words);
    }
}
