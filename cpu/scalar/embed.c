/* The embeddings of a wide circuit: the ket that they make, and their gradient. A row's threads
 * share the indices. */
#include "base/threads.h"
#include "cpu/scalar/float64.h"
#include "cpu/scalar/row.h"

typedef struct job {
    qs_cells state;
    qs_start_view start;
    unsigned embedding;
} job;

static job job_of(const qs_cpu_row *row, qs_cells state) {
    return (job){.state = state,
                 .start =
                     qs_start_view_of(row->slice.program, qs_scalar_start_memory(row->angles))};
}

static void embed_range(void *context, size_t part, size_t first, size_t end) {
    const job self = *(const job *)context;
    (void)part;
    for (size_t i = first; i < end; i++) {
        const qs_amplitude a = qs_start_at(&self.start, i, QS_NONE);
        qs_set_cell(self.state, i, 0, a.re);
        qs_set_cell(self.state, i, 1, a.im);
    }
}

void qs_cpu_embed(const qs_cpu_row *row) {
    job self = job_of(row, row->ket);
    qs_in_ranges(row->slice.threads, (size_t)1 << row->slice.program->n_bits, embed_range, &self);
}

static void unembed_range(void *context, size_t part, size_t first, size_t end) {
    const job self = *(const job *)context;
    const qs_embedding embedding = self.start.embeddings[self.embedding];
    (void)part;
    for (size_t j = first; j < end; j++) {
        qs_compensated_sum re = qs_compensated_zero(), im = qs_compensated_zero();
        for (size_t rest = 0; !(rest >> (self.start.bits - embedding.bits)); rest++) {
            const size_t i = qs_start_index(embedding, j, rest);
            const qs_amplitude bra = {qs_cell(self.state, i, 0), qs_cell(self.state, i, 1)};
            qs_start_add_slope(&self.start, self.embedding, i, bra, &re, &im);
        }
        self.start.slopes[embedding.first + j] = (qs_amplitude){re.value, im.value};
    }
}

void qs_cpu_unembed(const qs_cpu_row *row) {
    for (job self = job_of(row, row->bra); self.embedding < self.start.n_embeddings;
         self.embedding++)
        qs_in_ranges(row->slice.threads, self.start.embeddings[self.embedding].count, unembed_range,
                     &self);
}
