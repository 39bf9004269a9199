/* Whether this processor has each instruction set that the SIMD body can be built for. */
#ifndef QS_CPU_PROCESSOR_H
#define QS_CPU_PROCESSOR_H

#include <stdbool.h>

static inline bool qs_cpu_has_baseline(void) {
    return true;
}

#ifdef __x86_64__
static inline bool qs_cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static inline bool qs_cpu_has_avx512(void) {
    return qs_cpu_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512dq");
}
#endif

#endif
