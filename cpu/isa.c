#include "cpu/isa.h"

#include "cpu/processor.h"

#include <stdlib.h>
#include <string.h>

#define PRECISIONS(isa, kind)                                                                      \
    { [QS_FLOAT32] = &qs_cpu_##isa##_f32##kind, [QS_FLOAT64] = &qs_cpu_##isa##_f64##kind }
#define ISA(isa)                                                                                   \
    { #isa, qs_cpu_has_##isa, PRECISIONS(isa, ), PRECISIONS(isa, _real), PRECISIONS(isa, _mixed) }

/* These are in order of speed, the fastest first. A build with QSHARD_NATIVE has only one. */
static const qs_cpu_isa isas[] = {
#ifdef QS_WITH_AVX512
    ISA(avx512),
#endif
#ifdef QS_WITH_AVX2
    ISA(avx2),
#endif
#ifdef QS_WITH_BASELINE
    ISA(baseline),
#endif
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
    if (!(*out)->is_present())
        return qs_fail(err, QS_ERR_DEVICE,
                       "this qshard was built for %s alone, which this processor lacks; rebuild "
                       "it with QSHARD_NATIVE=OFF",
                       (*out)->name);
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
    return qs_fail(err, QS_ERR_DEVICE, "QSHARD_CPU_ISA is \"%.100s\"; in this build it must be %s",
                   name, QS_COUNT(isas) == 1 ? isas->name : "baseline, avx2 or avx512");
}
