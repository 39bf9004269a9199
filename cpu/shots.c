/* Shots, for narrow and wide circuits alike. */
#include "base/threads.h"
#include "cpu/ends.h"
#include "cpu/float64.h"
#include "run/shot_math.h"

#include <string.h>

enum { LEVELS_AT_ONCE = 10 }; /* a node's cells stay in the cache */

typedef struct job {
    const qs_cpu_row *row;
    const qs_readout *readout;
    unsigned bottom, top;
} job;

static void grow_nodes(void *context, size_t part, size_t first, size_t end) {
    const job *self = context;
    (void)part;
    for (size_t node = first; node < end; node++)
        qs_tree_grow(self->row->ket, self->readout, self->bottom, self->top, (unsigned)node);
}

static void draw_shots(void *context, size_t part, size_t first, size_t end) {
    const job *self = context;
    const qs_cpu_row row = *self->row;
    (void)part;
    for (size_t shot = first; shot < end; shot++) {
        const uint64_t outcome = qs_draw_shot(row.ket, self->readout, row.slice.draws.seed,
                                              row.slice.draws.first_row, (unsigned)shot);
        memcpy((char *)row.slice.outputs + shot * sizeof outcome, &outcome, sizeof outcome);
    }
}

bool qs_cpu_draw(const qs_cpu_row *row) {
    const qs_slice *slice = &row->slice;
    job self = {.row = row, .readout = slice->program->readouts.items};
    for (const unsigned bits = self.readout->bits; self.top < bits; self.bottom = self.top) {
        self.top = (unsigned)qs_min(self.bottom + LEVELS_AT_ONCE, bits);
        qs_in_ranges(slice->threads, (size_t)1 << (bits - self.top), grow_nodes, &self);
    }
    qs_in_ranges(slice->threads, slice->draws.shots, draw_shots, &self);
    return qs_reals_finite(slice->outputs, sizeof(uint64_t), qs_slice_precision(slice, QS_OUTPUTS));
}
