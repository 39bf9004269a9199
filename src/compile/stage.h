/* A stage is a set of ops that mix amplitudes only along a few commuting targets, so that a GPU can
 * give each of those a register bit. A rotation's masks count as one target. */
#ifndef QS_COMPILE_STAGE_H
#define QS_COMPILE_STAGE_H

#include "compile/program.h"

enum { QS_MAX_STAGE_BITS = 4 };

typedef struct qs_stage_targets {
    qs_target at[QS_MAX_STAGE_BITS];
    unsigned count, capacity;
} qs_stage_targets;

/* Returns the number of a target in the stage, to which it is added if it is new. Returns QS_NONE
 * if the stage is full, or if the target does not commute with all the others. */
static inline uint32_t qs_stage_include(qs_stage_targets *stage, qs_target target) {
    for (unsigned i = 0; i < stage->count; i++) {
        const qs_target other = stage->at[i];
        if (other.x_mask == target.x_mask && other.z_mask == target.z_mask)
            return i;
        if (qs_dot(other.x_mask, target.z_mask) || qs_dot(other.z_mask, target.x_mask))
            return QS_NONE;
    }
    if (stage->count == stage->capacity)
        return QS_NONE;
    stage->at[stage->count] = target;
    return stage->count++;
}

#endif
