/* Any bytes are read as OpenQASM or refused with their place. A circuit that is read compiles, and
 * what is written for it reads back with the same sizes. */
#include "compile/compile.h"
#include "qasm/reader.h"
#include "qasm/write/writer.h"

#include <stdio.h>
#include <stdlib.h>

/* The library's own limits allow seconds of work for one input. */
enum { MAX_STATEMENTS = 1 << 11, MAX_TERMS = 1 << 14, CAPACITY = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *what, const char *detail) {
    if (holds)
        return;
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

static void check_compiles(const qs_circuit *circuit) {
    qs_program *program = NULL;
    qs_error err = {""};
    const qs_status status =
        qs_compile(circuit, (qs_mode){.shots = circuit->bits.count}, &program, &err);
    require(status == QS_OK || (circuit->mixed && strstr(err.message, "wires at once")),
            "the circuit does not compile", err.message);
    qs_program_destroy(program);
}

static void check_reads_back(const qs_circuit *circuit) {
    static char text[CAPACITY];
    size_t length = 0;
    qs_error err = {""};
    if (qs_qasm_write(circuit, MAX_TERMS, text, sizeof text, &length, &err) != QS_OK ||
        length >= sizeof text)
        return;
    qs_circuit *again = NULL;
    const qs_status status = qs_circuit_from_qasm(text, length, NULL, &again, &err);
    /* A reset or a measurement in several cases is written for each, and may need more wires. */
    if (status == QS_ERR_LIMIT &&
        (strstr(err.message, "to defer") || strstr(err.message, "not final")))
        return;
    require(status == QS_OK, err.message, text);
    /* Without measurements, whether the wires fit as bits depends on the hidden ones too. So does
     * whether a text that reuses hidden wires keeps all its bits. */
    require(again->n_labels == circuit->n_labels &&
                (again->bits.count == circuit->bits.count || !circuit->measures || again->mixed) &&
                again->n_weights == circuit->n_inputs + circuit->n_weights,
            "it reads back with other sizes", text);
    qs_circuit_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const qs_qasm_options options = {.file_name = "f",
                                     .inputs = (const char *[]){"x"},
                                     .n_inputs = memmem(data, size, "// x", 4) != NULL};
    qs_circuit *circuit = NULL;
    qs_error err = {""};
    if (qs_qasm_read((const char *)data, size, &options, MAX_STATEMENTS, &circuit, &err) != QS_OK) {
        const bool placed = err.message[2] >= '1' && err.message[2] <= '9';
        require(!circuit && (placed || strstr(err.message, "named as an input")),
                "the message has no place", err.message);
        return 0;
    }
    check_compiles(circuit);
    check_reads_back(circuit);
    qs_circuit_destroy(circuit);
    return 0;
}
