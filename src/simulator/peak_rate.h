/* Measures the peak rate of a simulator's devices, for qs_simulator_ceiling. */
#ifndef QS_SIMULATOR_PEAK_RATE_H
#define QS_SIMULATOR_PEAK_RATE_H

#include "split/exec_context.h"

/* Measures each usable worker in turn, and gives the sum in multiply-adds per second. */
qs_status qs_peak_rate(qs_exec_context *exec, qs_precision precision, double *rate, qs_error *err);

#endif
