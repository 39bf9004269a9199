/* Draws the shots of one row, narrow or wide. The state is first replaced by the binary tree of
 * conditional probabilities that kernel/shot_math.h describes, and each shot then descends the
 * tree. */
#include "base/threads.h"
#include "cpu/scalar/float64.h"
#include "cpu/scalar/row.h"
#include "kernel/shot_math.h"

#include <string.h>

/* A subtree of this many levels stays in the cache, and so do this many shots. */
enum { LEVELS_AT_ONCE = 10, SHOTS_AT_ONCE = 64 };

typedef struct job {
    const qs_cpu_row *row;
    const qs_readout *readout;
    unsigned bottom, top; /* the levels of the tree that are being built */
} job;

static void grow_nodes(void *context, size_t part, size_t first, size_t end) {
    const job *self = context;
    (void)part;
    for (size_t node = first; node < end; node++)
        qs_tree_grow(self->row->ket, self->readout, self->bottom, self->top, (unsigned)node);
}

/* Each step of a shot depends on the one before, so `count` shots descend together to hide that
 * latency. */
static void draw_together(const job *self, size_t first, unsigned count) {
    const qs_cells tree = self->row->ket;
    const qs_draws draws = self->row->slice.draws;
    const qs_readout *readout = self->readout;
    qs_shot shots[SHOTS_AT_ONCE];
    for (unsigned s = 0; s < count; s++)
        shots[s] = (qs_shot){.index = readout->origin};
    for (unsigned wire = 0, level = readout->bits; wire < readout->drawn; wire++) {
        const unsigned x_mask = qs_shot_x_mask(readout, wire, &level);
        for (unsigned s = 0; wire % 4 == 0 && s < count; s++)
            shots[s].words = qs_shot_words(draws.seed, draws.first_row, (unsigned)first + s, wire);
        for (unsigned s = 0; s < count; s++)
            qs_shot_descend(&shots[s], tree, x_mask);
    }
    const bool sound = qs_tree_is_sound(tree, readout);
    for (unsigned s = 0; s < count; s++) {
        const uint64_t outcome = sound ? shots[s].outcome : QS_NO_OUTCOME;
        memcpy((char *)self->row->slice.outputs + (first + s) * sizeof outcome, &outcome,
               sizeof outcome);
    }
}

static void draw_shots(void *context, size_t part, size_t first, size_t end) {
    (void)part;
    for (; first < end; first += SHOTS_AT_ONCE)
        draw_together(context, first, (unsigned)qs_min(end - first, SHOTS_AT_ONCE));
}

bool qs_cpu_draw(const qs_cpu_row *row) {
    const qs_slice *slice = &row->slice;
    job self = {.row = row, .readout = slice->program->readouts.items};
    for (const unsigned bits = self.readout->bits; self.top < bits; self.bottom = self.top) {
        self.top = (unsigned)qs_min(self.bottom + LEVELS_AT_ONCE, bits);
        qs_in_ranges(slice->threads, (size_t)1 << (bits - self.top), grow_nodes, &self);
    }
    qs_in_ranges(slice->threads, slice->draws.shots, draw_shots, &self);
    return qs_tree_is_sound(row->ket, self.readout);
}
