/* The instruction sets that the SIMD body was built for. */
#ifndef QS_CPU_ISA_H
#define QS_CPU_ISA_H

#include "cpu/mixed/simd/body.h"
#include "cpu/simd/body.h"

typedef struct qs_cpu_isa {
    const char *name;
    bool (*is_present)(void);
    /* These are indexed by qs_precision. */
    const qs_cpu_body *bodies[2], *real_bodies[2];
    const qs_mixed_body *mixed_bodies[2];
} qs_cpu_isa;

/* The body that runs a program. */
static inline const qs_cpu_body *qs_cpu_body_for(const qs_cpu_isa *isa, const qs_program *program,
                                                 qs_precision precision) {
    return (program->real ? isa->real_bodies : isa->bodies)[precision];
}

/* The fastest instruction set that this processor has, or the slowest if it has none of those
 * built. */
const qs_cpu_isa *qs_cpu_best_isa(void);

/* Gives the instruction set that QSHARD_CPU_ISA names, or the best if that is not set. It also
 * gives the best when it fails. */
qs_status qs_cpu_choose_isa(const qs_cpu_isa **out, qs_error *err);

#endif
