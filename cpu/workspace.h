/* Part of the SIMD body: the memory of a thread that takes rows through a narrow circuit. */
#ifndef QS_CPU_WORKSPACE_H
#define QS_CPU_WORKSPACE_H

#include "cpu/body.h"
#include "cpu/table.h"

typedef struct workspace {
    qs_amplitude *ket, *bra; /* the ket has room after it for its checkpoints */
    size_t ket_stride;
    phase_table table;
    real *inputs, *weights, *cotangents, *outputs;
    real *embeddings;
    qs_rotation *gates; /* of the row tape */
    qs_sums *shared_sums;
    real *weight_sums; /* right after the shared sums, as in the task's totals */
    qs_tape_view tape;
    size_t bytes;
    bool sizing; /* it has no memory, and only counts the bytes */
} workspace;

static void *take(workspace *space, char *memory, size_t count, size_t size) {
    space->bytes += count * size;
    return space->sizing ? NULL : memory + (space->bytes - count * size);
}

static workspace lay_out(const qs_program *program, const qs_cpu_route *route, char *memory,
                         bool sizing) {
    const qs_tape *tape = &program->row_tape;
    const size_t size = (size_t)1 << program->n_bits;
    workspace space = {.tape = qs_tape_view_of(program, tape), .sizing = sizing};
    space.ket_stride = size;
    space.ket = take(&space, memory, (1 + route->n_checkpoints) * size + QS_CPU_STATE_GAP,
                     sizeof(qs_amplitude));
    space.bra = take(&space, memory, size, sizeof(qs_amplitude));
    space.table.ket = take(&space, memory, qs_table_size(route->bundles), sizeof(qs_amplitude));
    space.table.bra = take(&space, memory, qs_table_size(route->bundles), sizeof(qs_amplitude));
    space.tape.inputs = space.inputs = take(&space, memory, program->n_inputs, sizeof(real));
    space.tape.weights = space.weights = take(&space, memory, program->n_weights, sizeof(real));
    space.tape.values = take(&space, memory, tape->nodes.count, sizeof(real));
    space.tape.edges = take(&space, memory, tape->n_edges, sizeof(real));
    space.cotangents = take(&space, memory, program->n_outputs, sizeof(real));
    space.outputs = take(&space, memory, program->n_outputs, sizeof(real));
    space.embeddings = take(&space, memory, qs_start_size_of(program), sizeof(real));
    space.gates = take(&space, memory, tape->n_gates, sizeof(qs_rotation));
    space.shared_sums = take(&space, memory, program->shared_tape.n_trained, sizeof(qs_sums));
    space.weight_sums = take(&space, memory, program->n_weights, sizeof(real));
    return space;
}

static size_t workspace_bytes(const qs_program *program, const qs_cpu_route *route) {
    return lay_out(program, route, NULL, true).bytes;
}

#endif
