/* How a wide circuit's call divides its memory. */
#ifndef QS_CPU_WIDE_SIZES_H
#define QS_CPU_WIDE_SIZES_H

#include "cpu/plan.h"

/* A thread's workspace holds two tiles, two tables, these sums and its tallies. The sums are three
 * for each trained gate of the row tape, then the expectations and the squared norm. */
static inline size_t gate_sums_of(const qs_program *program) {
    return QS_AXES * (size_t)program->row_angles.n_trained;
}

static inline size_t sums_of(const qs_program *program) {
    return gate_sums_of(program) + program->expectations.count + 1;
}

static inline size_t tiles_bytes(const qs_cpu_plan *plan) {
    const size_t vectors = QS_CPU_STATE_GAP + 2 * qs_table_size(&plan->groups);
    return qs_cpu_aligned((((size_t)2 << plan->tiling.tile_bits) + vectors * plan->body->lanes) *
                          plan->body->amplitude_bytes);
}

static inline size_t state_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    return plan->body->amplitude_bytes << program->n_bits;
}

static inline size_t states_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    return (qs_program_has_backward(program) ? 2 : 1) * state_bytes(program, plan);
}

static inline size_t tiles_of(const qs_cpu_call *call) {
    return (size_t)1 << (call->chunk->program->n_bits - call->plan->tiling.tile_bits);
}

#endif
