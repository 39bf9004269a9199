#include "compile/compile.h"
#include "tools/print.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: print_program PAULIS [INPUT...] < CIRCUIT.qasm\n"
    "\n"
    "Compiles the circuit for the expectation of a Pauli string and the weights' gradient, and\n"
    "prints its ops, the CPU's gate groups and the GPU's bytecode. The parameters named are "
    "inputs.\n"
    "PAULIS may also be a sum of strings, such as \"X0 X1 + Y0 Y1\".\n"
    "For a circuit with so many resets that it becomes a mixed program, prints that and its "
    "steps.\n";

/* Appends the sum as an output, and cuts its text into the strings. */
static qs_status add_sum(qs_circuit *circuit, char *sum, qs_error *err) {
    QS_ARRAY(qs_term) terms = {0};
    qs_status status = QS_OK;
    for (const char *paulis; status == QS_OK && (paulis = strsep(&sum, "+"));)
        status = qs_array_push(&terms, err, (qs_term){paulis, 1});
    if (status == QS_OK)
        status = qs_circuit_expval_sum(circuit, terms.items, terms.count, err);
    free(terms.items);
    return status;
}

static qs_status print_pure(const qs_program *program, qs_error *err) {
    print_ops(program);
    QS_TRY(print_cpu_plan(program, err));
    return print_gpu_bytecode(program, err);
}

static qs_status print_circuit(qs_circuit *circuit, char *paulis, qs_error *err) {
    qs_program *program = NULL;
    QS_TRY(add_sum(circuit, paulis, err));
    QS_TRY(qs_compile(circuit, (qs_mode){.weight_grads = true}, &program, err));
    const qs_status status = program->mixed ? print_mixed(program, err) : print_pure(program, err);
    qs_program_destroy(program);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2 || argv[1][0] == '-') {
        fputs(usage, stderr);
        return 2;
    }
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = getdelim(&text, &capacity, '\0', stdin);
    const qs_qasm_options options = {.inputs = (const char *const *)argv + 2,
                                     .n_inputs = (size_t)argc - 2};
    qs_circuit *circuit = NULL;
    qs_error err;
    qs_status status =
        qs_circuit_from_qasm(text, length > 0 ? (size_t)length : 0, &options, &circuit, &err);
    if (status == QS_OK)
        status = print_circuit(circuit, argv[1], &err);
    if (status != QS_OK)
        fprintf(stderr, "print_program: %s\n", err.message);
    qs_circuit_destroy(circuit);
    free(text);
    return status != QS_OK;
}
