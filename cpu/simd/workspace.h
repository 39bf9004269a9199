/* Part of the SIMD body: the memory of a thread that takes rows through a narrow circuit. */
#ifndef QS_CPU_SIMD_WORKSPACE_H
#define QS_CPU_SIMD_WORKSPACE_H

#include "cpu/simd/body.h"
#include "cpu/simd/table.h"

/* How many vectors of rows add up in the working precision before their sum moves to float64. */
enum { VECTORS_PER_SUM = 16 };

typedef struct matrix_entry {
    scalar re, im;
} matrix_entry;

/* See matrix.h. */
typedef struct matrix_memory {
    matrix_entry *forward, *inverse;
    double *column_bras;       /* real and imaginary parts in turn */
    qs_amplitude *kets, *bras; /* of each vector in a sum, before the matrix and after it */
    size_t stride; /* of those: odd, or they would compete for the same sets of the cache */
} matrix_memory;

typedef struct workspace {
    size_t size; /* of a state */
    qs_amplitude *ket, *bra;
    phase_table table;
    matrix_memory matrix;
    real *inputs, *weights, *cotangents, *outputs;
    real *embeddings;
    qs_quaternion *gates; /* of the row tape */
    qs_overlaps *shared_sums;
    real *weight_sums; /* right after the shared sums, as in the task's totals */
    qs_angles_view angles;
    size_t bytes;
    bool sizing; /* it has no memory, and only counts the bytes */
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
    space.ket = take(&space, memory, size + QS_CPU_STATE_GAP, sizeof(qs_amplitude));
    space.bra = take(&space, memory, size, sizeof(qs_amplitude));
    space.table.ket = take(&space, memory, qs_table_size(schedule->groups), sizeof(qs_amplitude));
    space.table.bra = take(&space, memory, qs_table_size(schedule->groups), sizeof(qs_amplitude));
    space.angles.inputs = space.inputs = take(&space, memory, program->n_inputs, sizeof(real));
    space.angles.weights = space.weights = take(&space, memory, program->n_weights, sizeof(real));
    space.angles.values = take(&space, memory, angles->nodes.count, sizeof(real));
    space.angles.edges = take(&space, memory, angles->n_edges, sizeof(real));
    space.cotangents = take(&space, memory, program->n_outputs, sizeof(real));
    space.outputs = take(&space, memory, program->n_outputs, sizeof(real));
    space.embeddings = take(&space, memory, qs_start_size_of(program), sizeof(real));
    space.gates = take(&space, memory, angles->n_gates, sizeof(qs_quaternion));
    space.shared_sums = take(&space, memory, program->shared_angles.n_trained, sizeof(qs_overlaps));
    space.weight_sums = take(&space, memory, program->n_weights, sizeof(real));
    const size_t z_mask = schedule->matrix_end ? size : 0;
    space.matrix.stride = z_mask ? z_mask + 1 : 0;
    const size_t kept = VECTORS_PER_SUM * space.matrix.stride;
    space.matrix.kets = take(&space, memory, kept, sizeof(qs_amplitude));
    space.matrix.bras = take(&space, memory, kept, sizeof(qs_amplitude));
    space.matrix.column_bras = take(&space, memory, 2 * z_mask * z_mask, sizeof(double));
    space.matrix.forward = take(&space, memory, z_mask * z_mask, sizeof(matrix_entry));
    space.matrix.inverse = take(&space, memory, z_mask * z_mask, sizeof(matrix_entry));
    return space;
}

static size_t workspace_bytes(const qs_program *program, const qs_cpu_schedule *schedule) {
    return lay_out(program, schedule, NULL, true).bytes;
}

#endif
