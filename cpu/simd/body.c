/* The SIMD body: all the CPU's vector code, as one translation unit so that the headers of this
 * folder inline into each other. It is built once for each instruction set, precision and number of
 * parts (amplitudes.h), under the name QS_BODY. Narrow circuits enter at narrow_rows.h, and wide
 * ones at wide_pass.h. */
#include "cpu/simd/body.h"

#include "cpu/simd/narrow_rows.h"
#include "cpu/simd/wide_pass.h"
#if QS_PARTS == 2
#include "cpu/simd/linear_rows.h"
#endif

static double multiply_add(size_t repeats) {
    /* There are enough independent chains to hide the latency, and few enough for AVX2's
     * registers. */
    enum { CHAINS = 12 };
    volatile real opaque = qs_splat(0.5);
    const real half = opaque;
    real chains[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        chains[c] = half * (scalar)c;
    for (size_t i = 0; i < repeats; i++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = chains[c] * half + half;
    }
    for (int c = 0; c < CHAINS; c++)
        opaque = chains[c];
    return (double)repeats * CHAINS * QS_LANES;
}

const qs_cpu_body QS_BODY = {.lanes = QS_LANES,
                             .vector_bytes = QS_VECTOR_BYTES,
                             .parts = QS_PARTS,
                             .amplitude_bytes = QS_PARTS * sizeof(scalar),
                             .workspace_bytes = workspace_bytes,
                             .run = run,
                             .run_tiles = run_tiles,
#if QS_PARTS == 2
                             .make_columns = make_columns,
                             .run_linear = run_linear,
                             .finish_columns = finish_columns,
#endif
                             .multiply_add = multiply_add};
