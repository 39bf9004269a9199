/* Which values make a start: for constants when they are declared, and for a row that has failed.
 */
#ifndef QS_CIRCUIT_START_RULES_H
#define QS_CIRCUIT_START_RULES_H

#include "qshard.h"

qs_status qs_check_bit(double bit, unsigned wire, qs_error *err);

/* `magnitude` is the sum over the real and imaginary parts, and `wire` the start's first. */
qs_status qs_check_amplitudes(size_t count, unsigned wire, double magnitude, qs_precision precision,
                              qs_error *err);

/* Refuses one row's parameters if they give some wires no state to start from. */
qs_status qs_circuit_check_starts(const qs_circuit *circuit, const void *inputs,
                                  const void *weights, qs_precision precision, qs_error *err);

#endif
