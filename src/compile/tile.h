/* Cache blocking: cuts a program into passes over the state, each of which works on one tile at a
 * time.
 *
 * The tiles of a pass are the cosets of one subspace of the indices. That subspace contains the X
 * mask of every op in the pass, so no op mixes two tiles. Within a tile, a pass is therefore a
 * narrow program on local indices, except for signs: for any mask,
 *
 *     dot(mask, index) = dot(local mask, local index) ^ dot(mask, the tile's origin).
 *
 * With a tile as large as the state, there is one pass of each kind, unless the backend cannot run
 * a dense op on a tile. Such an op has an untiled pass of its own, which works on the whole state.
 */
#ifndef QS_COMPILE_TILE_H
#define QS_COMPILE_TILE_H

#include "compile/picker.h"

enum {
    QS_NARROW_BITS = 12, /* a wider state is tiled on every device */
    QS_MIN_TILE_BITS = 5,
    QS_MAX_TILE_BITS = 15
};

typedef enum qs_pass_kind { QS_FORWARD, QS_MEASURE, QS_BACKWARD } qs_pass_kind;

/* Local index l of a tile is index qs_combine(basis, l) ^ origin. The origins are all the subsets
 * of the bits in `outer`. The first pass has the lowest bits as its basis, and builds the initial
 * state unless that is an embedding. It is never untiled, so it may have no ops. */
typedef struct qs_pass {
    qs_pass_kind kind;
    bool untiled; /* it has one dense op, with the masks of the program, and no basis */
    uint32_t basis[QS_MAX_TILE_BITS], outer;
    size_t first, count; /* its range of the tiling's ops or, for QS_MEASURE, terms */
} qs_pass;

/* The passes are in the order in which they run, with at least one of each kind. The backward
 * passes have the ops that are trained or undone, from the last op to the first.
 *
 * Each term group lies whole in one QS_MEASURE pass, and the diagonal group begins the first. A
 * group keeps the program's order of its terms, but the groups may be in any order. Two terms of a
 * pass have the same local X mask only if they are in the same group, but their local Z masks may
 * agree where the whole ones differ. */
typedef struct qs_tiling {
    unsigned tile_bits, low_bits;
    bool keeps_bra;  /* the embeddings' gradient needs the bra after the last pass */
    bool rearranges; /* as in the qs_tile_shape */
    qs_span final_low;
    QS_ARRAY(qs_pass) passes;
    QS_ARRAY(qs_op) ops; /* with local masks, as the conditions, targets and terms have too */
    QS_ARRAY(qs_condition) conditions;
    QS_ARRAY(qs_target) targets;
    QS_ARRAY(qs_program_term) terms;
    QS_ARRAY(uint32_t) whole_ops, whole_terms; /* the index of each in the program */
} qs_tiling;

/* The tiles that a backend wants. It needs low_bits < tile_bits <= program->n_bits.
 *
 * Every basis begins with the `low_bits` lowest bits, so that a tile consists of contiguous pieces
 * of 2^low_bits amplitudes. The other basis vectors have none of those bits, unless `twists` is
 * set. Then they get low bits that reorder each piece so that few of the local X masks have a low
 * bit. The CPU uses that, because its low bits are SIMD lanes, and mixing lanes costs shuffles.
 *
 * A backend that `rearranges` may put other indices at the lowest addresses in each pass that
 * changes the ket, and takes no untiled op. Then no basis needs the lowest bits. Instead, such a
 * pass and all that follow it, up to the next such pass, have `low_bits` dimensions in common. For
 * the last forward pass those are the tiling's `final_low`, which the forward ops alone decide, so
 * that the final ket has the same order in every mode.
 *
 * If `stage_bits` is not 0, the backend runs a pass in stages (stage.h) of that many targets, which
 * cost about the same whether they are full or not. The ops of a pass then come stage by stage, and
 * a few that would need stages of their own wait for the next pass.
 *
 * A dense op is untiled unless `tiles_dense`, which may be NULL, accepts it. It is also untiled if
 * its targets and the low bits together are more than `tile_bits`, unless the tile is the whole
 * state. */
typedef struct qs_tile_shape {
    unsigned tile_bits, low_bits;
    bool twists;
    bool (*tiles_dense)(const qs_op *op);
    bool rearranges;
    unsigned stage_bits;
} qs_tile_shape;

/* Fills a zeroed tiling, which the caller frees even after a failure. */
qs_status qs_tile(const qs_program *program, qs_tile_shape shape, qs_tiling *tiling, qs_error *err);

void qs_tiling_free(qs_tiling *tiling);

/* The bytes that a tiling has allocated. */
size_t qs_tiling_bytes(const qs_tiling *tiling);

/* A measuring pass has no ops. */
static inline qs_op_list qs_pass_ops(const qs_tiling *tiling, const qs_pass *pass) {
    const size_t count = pass->kind == QS_MEASURE ? 0 : pass->count;
    return (qs_op_list){count ? tiling->ops.items + pass->first : NULL, count,
                        tiling->conditions.items, tiling->targets.items};
}

/* The subspace of a tiled pass. */
qs_span qs_pass_subspace(const qs_tiling *tiling, const qs_pass *pass);

/* Whether a backward pass changes the states and a later step reads them, so that they must be
 * stored. */
bool qs_pass_undoes(const qs_tiling *tiling, const qs_pass *pass);

static inline bool qs_pass_changes_ket(const qs_tiling *tiling, const qs_pass *pass) {
    return pass->kind == QS_FORWARD || (pass->kind == QS_BACKWARD && qs_pass_undoes(tiling, pass));
}

#endif
