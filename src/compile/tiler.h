/* The state of qs_tile. tile.c lists the sweeps and writes the passes, tile_ops.c chooses the ops
 * of each pass, and tile_terms.c the terms. */
#ifndef QS_COMPILE_TILER_H
#define QS_COMPILE_TILER_H

#include "compile/stage.h"
#include "compile/tile.h"

static inline void qs_include_low_bits(qs_span *space, unsigned count) {
    for (unsigned bit = 0; space->count < count; bit++)
        qs_span_include(space, 1U << bit);
}

/* The subspace of a pass while it grows. It must be left with `low_bits` dimensions in common with
 * the tiler's `anchor`, so `with_anchor`, the sum of the two, has a capacity of its own. */
typedef struct qs_growing_space {
    qs_span own, with_anchor;
} qs_growing_space;

/* Returns whether the subspace contains the mask, after it has grown if it may. */
static inline bool qs_grow_space(qs_growing_space *space, uint32_t x_mask) {
    if (!qs_span_reduce(&space->own, x_mask))
        return true;
    return space->own.count < space->own.capacity && qs_span_include(&space->with_anchor, x_mask) &&
           qs_span_include(&space->own, x_mask);
}

typedef struct qs_tiler {
    const qs_program *program;
    qs_tiling *tiling;
    unsigned low_bits, most_targets;
    bool twists;
    bool (*tiles_dense)(const qs_op *op);
    qs_span anchor;           /* the indices that may be at the lowest addresses */
    qs_growing_space growing; /* of the pass that is being filled */
    qs_stage_targets stage;   /* its last stage so far, unless the capacity is 0 */
    qs_span space;            /* of the pass that was closed last */
    size_t n_to_retrace;      /* the forward passes whose subspaces the backward sweep may take */
    size_t n_offered;         /* the pass may take only the first so many ops of the sweep */
    QS_ARRAY(qs_op) sweep;    /* the ops of the forward or backward sweep, in its order */
    QS_ARRAY(uint32_t) whole; /* the program's indices of those ops */
    QS_ARRAY(struct qs_term_group) groups;
    qs_error *err;
} qs_tiler;

/* Whether the backward sweep has anything to do at an op. */
static inline bool qs_op_is_visited(const qs_op *op) {
    return op->trained || op->undone;
}

/* A mask on the indices of the whole state, as one on those of the pass that was closed last. */
static inline uint32_t qs_tiler_local_mask(const qs_tiler *self, uint32_t mask) {
    return qs_dot_each(self->space.basis, self->space.count, mask);
}

bool qs_tiler_leaves_untiled(const qs_tiler *self, const qs_op *op);

/* Begins a pass. The first has the lowest bits as its basis. */
void qs_tiler_open(qs_tiler *self);

/* Begins a pass, and appends the ops that it takes from the picker to the tiling's `whole_ops`. */
void qs_tiler_fill(qs_tiler *self, qs_picker *picker);

/* Completes the subspace, and appends a pass that has the ops or terms from `first` up to `end`. */
qs_status qs_tiler_close(qs_tiler *self, qs_pass_kind kind, size_t first, size_t end);

/* Must follow qs_tiler_close. A pass that changes the ket may move any of its indices to the lowest
 * addresses. Any other pass leaves the choice to the last one that did. */
void qs_tiler_move_anchor(qs_tiler *self, bool changes_ket);

/* Appends the measuring passes. */
qs_status qs_tiler_measure(qs_tiler *self);

#endif
