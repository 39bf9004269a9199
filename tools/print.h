/* Prints a compiled program, and what each kind of backend makes of it, on standard output. No
 * device is needed. docs/architecture.md explains an example. */
#ifndef TOOLS_PRINT_H
#define TOOLS_PRINT_H

#include "compile/program.h"

void print_ops(const qs_program *program);
qs_status print_cpu_plan(const qs_program *program, qs_error *err);
qs_status print_gpu_bytecode(const qs_program *program, qs_error *err);

/* Prints a mixed program, and the steps of a row that has a slot for every checkpoint. */
qs_status print_mixed(const qs_program *program, qs_error *err);

#endif
