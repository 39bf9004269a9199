/* The compiler of mixed programs, which qs_compile calls. */
#ifndef QS_COMPILE_MIXED_COMPILE_H
#define QS_COMPILE_MIXED_COMPILE_H

#include "compile/mixed/mixed.h"

/* Fills a program that has only its mode and its numbers of columns, if the circuit is mixed. So it
 * does for a circuit with deferred measurements, if its density matrix is much smaller than its
 * pure state. Otherwise the program's `mixed` stays NULL. */
qs_status qs_compile_mixed(const qs_circuit *circuit, qs_program *program, qs_error *err);

/* Accepts NULL. */
void qs_mixed_destroy(qs_mixed_program *mixed);

/* The bytes that a mixed program has allocated. */
size_t qs_mixed_bytes(const qs_mixed_program *mixed);

#endif
