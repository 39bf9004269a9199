/* Part of the SIMD body: the embeddings of a narrow circuit, with one row in each lane.
 * scalar/embed.c does the same for a wide circuit. */
#ifndef QS_CPU_SIMD_NARROW_EMBED_H
#define QS_CPU_SIMD_NARROW_EMBED_H

#include "cpu/simd/amplitudes.h"
#include "kernel/start_math.h"

static void embed(const qs_start_view *start, stored_amplitude *ket, size_t size) {
    for (size_t i = 0; i < size; i++)
        put(&ket[i], qs_start_at(start, i, QS_NONE));
}

/* Sets the gradient with respect to each embedded amplitude, from a bra that the backward sweep has
 * taken through every op. */
static void unembed(const qs_start_view *start, const stored_amplitude *bra) {
    for (unsigned e = 0; e < start->n_embeddings; e++) {
        const qs_embedding embedding = start->embeddings[e];
        for (size_t j = 0; j < embedding.count; j++) {
            qs_compensated_sum re = qs_compensated_zero(), im = qs_compensated_zero();
            for (size_t rest = 0; !(rest >> (start->bits - embedding.bits)); rest++) {
                const size_t i = qs_start_index(embedding, j, rest);
                qs_start_add_slope(start, e, i, get(&bra[i]), &re, &im);
            }
            start->slopes[embedding.first + j] = (qs_amplitude){re.value, im.value};
        }
    }
}

#endif
