/* The compiler: from a circuit to the program for one mode. It touches no device and keeps no
 * state. draft.h lists what it does. */
#ifndef QS_COMPILE_COMPILE_H
#define QS_COMPILE_COMPILE_H

#include "compile/program.h"

/* The program does not refer to the circuit. After a failure, `*out` is NULL. */
qs_status qs_compile(const qs_circuit *circuit, qs_mode mode, qs_program **out, qs_error *err);

/* Accepts NULL. */
void qs_program_destroy(qs_program *program);

#endif
