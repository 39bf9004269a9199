/* What a qs_executor is on the CPU. */
#ifndef QS_CPU_EXECUTOR_H
#define QS_CPU_EXECUTOR_H

#include "cpu/isa.h"
#include "cpu/linear_plan.h"

typedef struct qs_cpu_executor {
    const qs_device *device;
    const qs_cpu_isa *isa;
    qs_cap *cap;
    const qs_cpu_plan *plan;          /* that of the call in progress */
    const qs_cpu_linear_plan *linear; /* what that call takes in its place, or NULL */
    size_t room;                      /* the bytes that the call may use for rows */
    size_t result_bytes; /* the size of that call's results until its first chunk, then 0 */
    char *memory;        /* for rows; it is kept from call to call */
    size_t capacity;     /* its size in bytes */
} qs_cpu_executor;

#endif
