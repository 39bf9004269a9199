#include "compile/compile.h"
#include "tools/print.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: print_program PAULIS [INPUT...] < CIRCUIT.qasm\n"
    "\n"
    "Compiles the circuit for the expectation of a Pauli string and the weights' gradient, and\n"
    "prints its ops, the CPU's gate groups and the GPU's bytecode. The parameters named are "
    "inputs.\n";

static qs_status print_circuit(qs_circuit *circuit, const char *paulis, qs_error *err) {
    qs_program *program = NULL;
    QS_TRY(qs_circuit_expval(circuit, paulis, err));
    QS_TRY(qs_compile(circuit, (qs_mode){.weight_grads = true}, &program, err));
    print_ops(program);
    qs_status status = print_cpu_plan(program, err);
    if (status == QS_OK)
        status = print_gpu_bytecode(program, err);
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
