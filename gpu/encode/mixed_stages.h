/* Chooses the ops of a mixed program that share a tile, and orders them into stages. */
#ifndef QS_GPU_ENCODE_MIXED_STAGES_H
#define QS_GPU_ENCODE_MIXED_STAGES_H

#include "compile/mixed/mixed.h"
#include "gpu/mixed_records.h"

/* Of all sets of `tile_wires` wires that include wires 0 and 1, this gives the one on which the
 * most ops can run next. It moves those ops to the front, and returns their number, which is at
 * least 1. The first op must not be one of contractions. */
size_t qs_gpu_choose_tile(const qs_mixed_op **ops, size_t count, unsigned n_wires,
                          unsigned tile_wires, uint32_t *wire_set);

/* A qs_mixed_stage before it is encoded. */
typedef struct qs_stage_draft {
    const qs_mixed_op *ops[QS_STAGE_OPS];
    unsigned wires[2];     /* QS_NONE where any wire will do */
    qs_mixed_range tabled; /* the permutations of its table, in the drafts' list */
} qs_stage_draft;

typedef struct qs_stage_drafts {
    QS_ARRAY(qs_stage_draft) stages;
    QS_ARRAY(const qs_mixed_op *) tabled;
    size_t tables_left; /* how many more stages may have a table */
} qs_stage_drafts;

/* Replaces the drafts with those of some ops, none of which is of contractions. */
qs_status qs_gpu_draft_stages(const qs_mixed_op *const *ops, size_t count, qs_stage_drafts *out,
                              qs_error *err);

#endif
