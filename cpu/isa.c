#include "cpu/isa.h"

#include <stdlib.h>
#include <string.h>

static bool has_baseline(void) {
    return true;
}

#ifdef QS_WITH_AVX
#define NAMES "baseline, avx2 or avx512"

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
}
#else
#define NAMES "baseline"
#endif

#define PRECISIONS(isa, kind)                                                                      \
    { [QS_FLOAT32] = &qs_cpu_##isa##_f32##kind, [QS_FLOAT64] = &qs_cpu_##isa##_f64##kind }
#define BODIES(isa) PRECISIONS(isa, ), PRECISIONS(isa, _real), PRECISIONS(isa, _mixed)

/* These are in order of speed, the fastest first. */
static const qs_cpu_isa isas[] = {
#ifdef QS_WITH_AVX
    {"avx512", has_avx512, BODIES(avx512)},
    {"avx2", has_avx2, BODIES(avx2)},
#endif
    {"baseline", has_baseline, BODIES(baseline)},
};

const qs_cpu_isa *qs_cpu_best_isa(void) {
    const qs_cpu_isa *isa = isas;
    while (isa + 1 < isas + QS_COUNT(isas) && !isa->is_present())
        isa++;
    return isa;
}

qs_status qs_cpu_choose_isa(const qs_cpu_isa **out, qs_error *err) {
    const char *name = getenv("QSHARD_CPU_ISA");
    *out = qs_cpu_best_isa();
    if (!name || !*name)
        return QS_OK;
    for (const qs_cpu_isa *isa = isas; isa < isas + QS_COUNT(isas); isa++) {
        if (strcmp(name, isa->name) != 0)
            continue;
        if (!isa->is_present())
            return qs_fail(err, QS_ERR_DEVICE,
                           "QSHARD_CPU_ISA is %s, which this processor lacks; its best is %s", name,
                           (*out)->name);
        *out = isa;
        return QS_OK;
    }
    return qs_fail(err, QS_ERR_DEVICE, "QSHARD_CPU_ISA is \"%.100s\"; it must be " NAMES, name);
}
