/* The sizes of the parts of a wide circuit's memory; call.h gives the whole. A thread's workspace
 * holds, in this order:
 *
 *     two tiles, the gap between them, and a phase table;   tiles_bytes
 *     or, in an untiled pass, the panels
 *     the row's sums                                        n_sums_of doubles
 *     the tallies of the readouts                           qs_cpu_tally_size doubles
 *
 * The row's sums are the qs_backward_sums of the per-row angle program, then the expectations,
 * and last the squared norm. */
#ifndef QS_CPU_WIDE_SIZES_H
#define QS_CPU_WIDE_SIZES_H

#include "cpu/call.h"

static inline size_t n_overlaps_of(const qs_program *program) {
    return qs_backward_sums(&program->row_angles);
}

static inline size_t n_sums_of(const qs_program *program) {
    return n_overlaps_of(program) + program->expectations.count + 1;
}

static inline size_t tiles_bytes(const qs_program *program, const qs_cpu_plan *plan) {
    const size_t lanes = plan->body->lanes;
    const size_t vectors = ((size_t)2 << plan->tiling.tile_bits) / lanes + QS_CPU_STATE_GAP +
                           2 * qs_phase_table_size(&plan->groups);
    return qs_cpu_aligned(qs_max(vectors, qs_cpu_panel_vectors(program)) * lanes *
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
