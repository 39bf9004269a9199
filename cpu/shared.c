#include "cpu/shared.h"

#include <math.h>
#include <string.h>

typedef double real, scalar;
enum { QS_LANES = 1 };
#define QS_LANE(value, lane) (value)
#define qs_splat(number) (number)
#define qs_sincos(angle, cosine, sine) sincos(angle, sine, cosine)

#include "run/tape_math.h"

static size_t weights_start(const qs_program *program) {
    return program->shared_tape.n_gates * (sizeof(qs_rotation) / sizeof(real));
}

size_t qs_cpu_shared_size(const qs_program *program) {
    const qs_tape *tape = &program->shared_tape;
    return weights_start(program) + program->n_weights + tape->nodes.count + tape->n_edges;
}

static qs_tape_view view_in(const qs_program *program, double *memory) {
    qs_tape_view tape = qs_tape_view_of(program, &program->shared_tape);
    tape.weights = tape.inputs = memory + weights_start(program); /* it reads no input */
    tape.values = memory + weights_start(program) + tape.n_weights;
    tape.edges = tape.values + tape.n_nodes;
    return tape;
}

void qs_cpu_shared_prepare(const qs_program *program, const void *weights, qs_precision precision,
                           double *memory) {
    const qs_tape_view tape = view_in(program, memory);
    for (size_t w = 0; w < program->n_weights; w++)
        memory[weights_start(program) + w] = qs_real_at(weights, w, precision);
    qs_tape_evaluate(&tape);
    for (unsigned g = 0; g < program->shared_tape.n_gates; g++) {
        const qs_rotation gate = qs_tape_prepare(&tape, g);
        memcpy(memory + 4 * (size_t)g, &gate, sizeof gate);
    }
}

void qs_cpu_shared_finish(const qs_program *program, const double *totals, double *memory,
                          double *weight_sums) {
    const qs_tape_view tape = view_in(program, memory);
    for (unsigned g = 0; g < program->shared_tape.n_trained; g++, totals += QS_AXES)
        qs_tape_finish(&tape, g, (qs_sums){totals[0], totals[1], totals[2]});
    qs_tape_unwind(&tape);
    for (unsigned w = 0; w < tape.n_weights; w++)
        weight_sums[w] += totals[w] + qs_tape_gradient(&tape, tape.n_inputs + w);
}
