/* Estimates the bytes that a circuit and its programs take, for qs_simulator_memory. */
#ifndef QS_SIMULATOR_FOOTPRINT_H
#define QS_SIMULATOR_FOOTPRINT_H

#include "compile/program.h"

size_t qs_circuit_footprint(const qs_circuit *circuit);

/* This includes one plan, which is taken to be as large as the program. */
size_t qs_program_footprint(const qs_program *program);

#endif
