#include "cpu/scalar.h"

#include "cpu/float64.h"

static size_t inputs_start(const qs_tape *tape) {
    return tape->n_gates * (sizeof(qs_rotation) / sizeof(real));
}

static size_t inputs_on(const qs_program *program, const qs_tape *tape) {
    return tape == &program->row_tape ? program->n_inputs : 0;
}

static size_t edges_end(const qs_program *program, const qs_tape *tape) {
    return inputs_start(tape) + inputs_on(program, tape) + program->n_weights + tape->nodes.count +
           tape->n_edges;
}

size_t qs_scalar_tape_size(const qs_program *program, const qs_tape *tape) {
    return edges_end(program, tape) + (tape->amplitudes.count ? qs_start_size_of(program) : 0);
}

double *qs_scalar_start_memory(qs_scalar_tape self) {
    return self.memory + edges_end(self.program, self.tape);
}

QS_INLINE qs_tape_view view_of(qs_scalar_tape self) {
    qs_tape_view view = qs_tape_view_of(self.program, self.tape);
    double *weights = self.memory + inputs_start(self.tape) + inputs_on(self.program, self.tape);
    view.inputs = self.memory + inputs_start(self.tape);
    view.weights = weights;
    view.values = weights + view.n_weights;
    view.edges = view.values + view.n_nodes;
    return view;
}

void qs_scalar_prepare(qs_scalar_tape self, const qs_slice *slice) {
    const qs_tape_view view = view_of(self);
    double *parameters = self.memory + inputs_start(self.tape);
    const size_t n_inputs = inputs_on(self.program, self.tape);
    for (size_t i = 0; i < n_inputs; i++)
        parameters[i] = qs_real_at(slice->inputs, i, slice->precision);
    for (size_t w = 0; w < view.n_weights; w++)
        parameters[n_inputs + w] = qs_real_at(slice->weights, w, slice->precision);
    qs_tape_evaluate(&view);
    for (unsigned g = 0; g < self.tape->n_gates; g++) {
        const qs_rotation gate = qs_tape_prepare(&view, g);
        double *stored = self.memory + 4 * (size_t)g;
        stored[0] = gate.w;
        stored[1] = gate.x;
        stored[2] = gate.y;
        stored[3] = gate.z;
    }
    if (self.tape->amplitudes.count) {
        const qs_start_view start = qs_start_view_of(self.program, qs_scalar_start_memory(self));
        qs_start_prepare_all(&start, &view);
    }
}

void qs_scalar_finish(qs_scalar_tape self, const double *sums) {
    const qs_tape_view view = view_of(self);
    for (unsigned g = 0; g < self.tape->n_trained; g++, sums += QS_AXES)
        qs_tape_finish(&view, g, (qs_sums){sums[0], sums[1], sums[2]});
    if (self.tape->amplitudes.count && self.program->trains_embeddings) {
        const qs_start_view start = qs_start_view_of(self.program, qs_scalar_start_memory(self));
        qs_start_finish_all(&start, &view);
    }
    qs_tape_unwind(&view);
}

double qs_scalar_gradient(qs_scalar_tape self, unsigned source) {
    const qs_tape_view view = view_of(self);
    return qs_tape_gradient(&view, source);
}
