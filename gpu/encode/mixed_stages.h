/* Gathers the ops of a mixed program into stages, and chooses the stages that share a tile. */
#ifndef QS_GPU_ENCODE_MIXED_STAGES_H
#define QS_GPU_ENCODE_MIXED_STAGES_H

#include "compile/mixed/mixed.h"
#include "gpu/mixed_records.h"

/* A qs_mixed_stage before it has a tile. An op of contractions stands alone, as the op on both
 * wires. */
typedef struct qs_stage_draft {
    const qs_mixed_op *ops[QS_STAGE_OPS];
    unsigned wires[2]; /* the second is QS_NONE if any wire will do */
    uint32_t wire_set;
} qs_stage_draft;

typedef QS_ARRAY(qs_stage_draft) qs_stage_drafts;

static inline bool qs_stage_contracts(const qs_stage_draft *stage) {
    return stage->ops[QS_ON_BOTH] && stage->ops[QS_ON_BOTH]->kind == QS_MIXED_CONTRACTIONS;
}

/* Lists the stages for a range of the ops, in an empty array. */
qs_status qs_gpu_list_stages(const qs_mixed_program *program, qs_mixed_range ops,
                             qs_stage_drafts *out, qs_error *err);

/* Of all sets of `tile_wires` wires that include wires 0 and 1, this gives the one on which the
 * most stages can run next. It moves those stages to the front, and returns their number, which is
 * at least 1. A first stage that contracts is taken alone. */
size_t qs_gpu_choose_tile(qs_stage_draft *stages, size_t count, unsigned n_wires,
                          unsigned tile_wires, uint32_t *wire_set);

#endif
