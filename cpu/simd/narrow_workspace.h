/* Part of the SIMD body: the memory of a thread that takes rows through a narrow circuit. Its
 * arrays lie one after another, in the order of lay_out. Every element is a vector with one row in
 * each lane. */
#ifndef QS_CPU_SIMD_NARROW_WORKSPACE_H
#define QS_CPU_SIMD_NARROW_WORKSPACE_H

#include "cpu/simd/body.h"
#include "cpu/simd/phase_table.h"
#include "kernel/matrix_math.h"
#include "kernel/start_math.h"

/* This many vectors of rows are summed in the working precision before their sum is added to a
 * float64 total. */
enum { VECTORS_PER_SUM = 16 };

typedef struct workspace {
    size_t size; /* the amplitudes of a state */
    stored_amplitude *ket, *bra;
    phase_table table;
    real *inputs, *weights, *cotangents, *outputs;
    real *embeddings;               /* the memory of a qs_start_view */
    qs_quaternion *quaternions;     /* of the per-row angle program */
    qs_overlaps *shared_overlaps;   /* of the trained shared ops, summed over rows */
    real *weight_sums;              /* of the qs_weights_in_rows, summed over rows */
    qs_amplitude *entries, *slopes; /* of the per-row matrices */
    qs_amplitude *panels; /* for large dense ops, and before the sweeps for checking matrices */
    qs_angles_view angles;
    size_t bytes;
    bool sizing; /* there is no memory yet, and lay_out only counts the bytes */
} workspace;

static void *take(workspace *space, char *memory, size_t count, size_t size) {
    space->bytes += count * size;
    return space->sizing ? NULL : memory + (space->bytes - count * size);
}

static workspace lay_out(const qs_program *program, const qs_cpu_schedule *schedule, char *memory,
                         bool sizing) {
    const qs_angle_program *angles = &program->row_angles;
    const size_t size = (size_t)1 << program->n_bits;
    workspace space = {
        .size = size, .angles = qs_angles_view_of(program, angles), .sizing = sizing};
    space.ket = take(&space, memory, size + QS_CPU_STATE_GAP, sizeof(stored_amplitude));
    space.bra = take(&space, memory, size, sizeof(stored_amplitude));
    space.table.ket =
        take(&space, memory, qs_phase_table_size(schedule->groups), sizeof(stored_amplitude));
    space.table.bra =
        take(&space, memory, qs_phase_table_size(schedule->groups), sizeof(stored_amplitude));
    space.angles.inputs = space.inputs = take(&space, memory, program->n_inputs, sizeof(real));
    space.angles.weights = space.weights =
        take(&space, memory, qs_weights_in_rows(program), sizeof(real));
    space.angles.values = take(&space, memory, angles->nodes.count, sizeof(real));
    space.angles.edges = take(&space, memory, angles->n_edges, sizeof(real));
    space.cotangents = take(&space, memory, program->n_outputs, sizeof(real));
    space.outputs = take(&space, memory, program->n_outputs, sizeof(real));
    space.embeddings = take(&space, memory, qs_start_size_of(program), sizeof(real));
    space.quaternions = take(&space, memory, angles->n_quaternions, sizeof(qs_quaternion));
    space.shared_overlaps =
        take(&space, memory, program->shared_angles.n_trained, sizeof(qs_overlaps));
    space.weight_sums = take(&space, memory, qs_weights_in_rows(program), sizeof(real));
    space.entries = take(&space, memory, angles->entries.count / 2, sizeof(qs_amplitude));
    space.slopes = take(&space, memory, angles->n_trained_entries, sizeof(qs_amplitude));
    space.panels =
        take(&space, memory, qs_max(qs_cpu_panel_vectors(program), qs_probe_size_of(angles)),
             sizeof(qs_amplitude));
    return space;
}

static size_t workspace_bytes(const qs_program *program, const qs_cpu_schedule *schedule) {
    return lay_out(program, schedule, NULL, true).bytes;
}

#endif
