/* Checks that values make valid starts, matrices and channels. Constants are checked when they are
 * declared. A row's parameters are checked here only if its results were not finite, to find the
 * cause. */
#ifndef QS_CIRCUIT_ROW_RULES_H
#define QS_CIRCUIT_ROW_RULES_H

#include "qshard.h"

qs_status qs_check_bit(double bit, unsigned wire, qs_error *err);

/* Refuses amplitudes that cannot be normalised in this precision. `magnitude` is the sum of the
 * absolute values of their real and imaginary parts, and `wire` is the label of the start's first
 * wire. */
qs_status qs_check_amplitudes(size_t count, unsigned wire, double magnitude, qs_precision precision,
                              qs_error *err);

/* Refuses one row's parameters if they make any start, matrix or channel invalid. */
qs_status qs_circuit_check_row(const qs_circuit *circuit, const void *inputs, const void *weights,
                               qs_precision precision, qs_error *err);

/* Checks the channels whose strengths depend on shared weights alone, and gives the largest of
 * their losses (channels.h). That is negative if there is no such channel. */
qs_status qs_circuit_check_noise(const qs_circuit *circuit, const void *weights,
                                 qs_precision precision, double *largest_loss, qs_error *err);

#endif
