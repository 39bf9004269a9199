#ifndef QS_COMPILE_COMPILE_H
#define QS_COMPILE_COMPILE_H

#include "compile/program.h"

qs_status qs_compile(const qs_circuit *circuit, qs_mode mode, qs_program **out, qs_error *err);

/* Accepts NULL. */
void qs_program_destroy(qs_program *program);

#endif
