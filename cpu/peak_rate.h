/* Measures the CPU's peak rate, against which the benchmarks compare a workload. */
#ifndef QS_CPU_PEAK_RATE_H
#define QS_CPU_PEAK_RATE_H

#include "device/device.h"

/* The backend's `peak_rate`: the best of several tries at running nothing but multiply-adds on
 * `threads` threads. */
qs_status qs_cpu_peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err);

#endif
