/* Starts other than |0...0>, beyond what qshard.h declares. */
#ifndef QS_CIRCUIT_STARTS_H
#define QS_CIRCUIT_STARTS_H

#include "qshard.h"

/* Refuses one row's parameters if they give some wires no state to start from. */
qs_status qs_circuit_check_starts(const qs_circuit *circuit, const void *inputs,
                                  const void *weights, qs_precision precision, qs_error *err);

#endif
