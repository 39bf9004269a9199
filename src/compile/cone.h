/* A set of ops and outputs, kept so that one test tells whether an op commutes with them all. */
#ifndef QS_COMPILE_CONE_H
#define QS_COMPILE_CONE_H

#include "compile/program.h"

/* The span of the members' X masks, and that of their Z masks and conditions. An op commutes with
 * all members if its X masks are orthogonal to the second span, and its other masks to the first.
 */
typedef struct qs_cone {
    qs_span x_masks, masks;
} qs_cone;

static inline qs_cone qs_cone_empty(void) {
    return (qs_cone){{.capacity = QS_GF2_DIMENSIONS}, {.capacity = QS_GF2_DIMENSIONS}};
}

static inline void qs_cone_add(qs_cone *cone, uint32_t x_mask, uint32_t mask) {
    qs_span_include(&cone->x_masks, x_mask);
    qs_span_include(&cone->masks, mask);
}

static inline bool qs_cone_sees(const qs_cone *cone, uint32_t x_mask, uint32_t mask) {
    return !qs_span_is_orthogonal(&cone->masks, x_mask) ||
           !qs_span_is_orthogonal(&cone->x_masks, mask);
}

/* The program gives the op's conditions and targets. */
static inline void qs_cone_add_op(qs_cone *cone, const qs_program *program, const qs_op *op) {
    qs_cone_add(cone, op->x_mask, op->z_mask);
    for (uint32_t c = 0; c < op->n_conditions; c++)
        qs_cone_add(cone, 0, program->conditions.items[op->first_condition + c].mask);
    for (uint32_t t = op->first_target; t < op->first_target + op->n_targets; t++)
        qs_cone_add(cone, program->targets.items[t].x_mask, program->targets.items[t].z_mask);
}

/* Whether an op may fail to commute with some member. */
static inline bool qs_cone_sees_op(const qs_cone *cone, const qs_program *program,
                                   const qs_op *op) {
    for (uint32_t c = 0; c < op->n_conditions; c++)
        if (qs_cone_sees(cone, 0, program->conditions.items[op->first_condition + c].mask))
            return true;
    for (uint32_t t = op->first_target; t < op->first_target + op->n_targets; t++)
        if (qs_cone_sees(cone, program->targets.items[t].x_mask, program->targets.items[t].z_mask))
            return true;
    return qs_cone_sees(cone, op->x_mask, op->z_mask);
}

#endif
