/* An angle program's memory is an array of doubles. It holds, in this order: four for each
 * quaternion, the inputs (only in the per-row program), the weights, the nodes' values, the edges,
 * and the embeddings if there are any. */
#include "cpu/scalar/angles.h"

#include "cpu/scalar/float64.h"

static size_t inputs_offset(const qs_angle_program *angles) {
    return angles->n_quaternions * (sizeof(qs_quaternion) / sizeof(real));
}

static size_t n_inputs_of(const qs_program *program, const qs_angle_program *angles) {
    return angles == &program->row_angles ? program->n_inputs : 0;
}

static size_t edges_end(const qs_program *program, const qs_angle_program *angles) {
    return inputs_offset(angles) + n_inputs_of(program, angles) + program->n_weights +
           angles->nodes.count + angles->n_edges;
}

size_t qs_scalar_angles_size(const qs_program *program, const qs_angle_program *angles) {
    return edges_end(program, angles) + (angles->amplitudes.count ? qs_start_size_of(program) : 0);
}

double *qs_scalar_start_memory(qs_scalar_angles self) {
    return self.memory + edges_end(self.program, self.angles);
}

QS_INLINE qs_angles_view view_of(qs_scalar_angles self) {
    qs_angles_view view = qs_angles_view_of(self.program, self.angles);
    double *weights =
        self.memory + inputs_offset(self.angles) + n_inputs_of(self.program, self.angles);
    view.inputs = self.memory + inputs_offset(self.angles);
    view.weights = weights;
    view.values = weights + view.n_weights;
    view.edges = view.values + view.n_nodes;
    return view;
}

void qs_scalar_prepare(qs_scalar_angles self, const qs_slice *slice) {
    const qs_angles_view view = view_of(self);
    double *parameters = self.memory + inputs_offset(self.angles);
    const size_t n_inputs = n_inputs_of(self.program, self.angles);
    for (size_t i = 0; i < n_inputs; i++)
        parameters[i] = qs_real_at(slice->inputs, i, slice->precision);
    for (size_t w = 0; w < view.n_weights; w++)
        parameters[n_inputs + w] = qs_real_at(slice->weights, w, slice->precision);
    qs_angles_evaluate(&view);
    for (unsigned g = 0; g < self.angles->n_quaternions; g++) {
        const qs_quaternion u = qs_angles_prepare(&view, g);
        double *stored = self.memory + 4 * (size_t)g;
        stored[0] = u.w;
        stored[1] = u.x;
        stored[2] = u.y;
        stored[3] = u.z;
    }
    if (self.angles->amplitudes.count) {
        const qs_start_view start = qs_start_view_of(self.program, qs_scalar_start_memory(self));
        qs_start_prepare_all(&start, &view);
    }
}

void qs_scalar_finish(qs_scalar_angles self, const double *overlaps) {
    const qs_angles_view view = view_of(self);
    for (unsigned g = 0; g < self.angles->n_trained; g++, overlaps += QS_AXES)
        qs_angles_finish(&view, g, (qs_overlaps){overlaps[0], overlaps[1], overlaps[2]});
    if (self.angles->amplitudes.count && self.program->trains_embeddings) {
        const qs_start_view start = qs_start_view_of(self.program, qs_scalar_start_memory(self));
        qs_start_finish_all(&start, &view);
    }
    qs_angles_unwind(&view);
}

double qs_scalar_gradient(qs_scalar_angles self, unsigned source) {
    const qs_angles_view view = view_of(self);
    return qs_angles_gradient(&view, source);
}
