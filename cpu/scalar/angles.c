/* An angle program's memory is an array of doubles. It holds, in this order: four for each
 * quaternion, the inputs (only in the per-row program), the weights, the nodes' values, the edges,
 * the embeddings if there are any, the entries of the matrices, those entries in float32, and
 * scratch for checking the matrices. */
#include "cpu/scalar/angles.h"

#include "cpu/scalar/float64.h"
#include "kernel/matrix_math.h"

static size_t inputs_offset(const qs_angle_program *angles) {
    return angles->n_quaternions * (sizeof(qs_quaternion) / sizeof(real));
}

static size_t n_inputs_of(const qs_program *program, const qs_angle_program *angles) {
    return angles == &program->row_angles ? program->n_inputs : 0;
}

static size_t n_weights_of(const qs_program *program, const qs_angle_program *angles) {
    return angles == &program->row_angles ? qs_weights_in_rows(program) : program->n_weights;
}

static size_t edges_end(const qs_program *program, const qs_angle_program *angles) {
    return inputs_offset(angles) + n_inputs_of(program, angles) + n_weights_of(program, angles) +
           angles->nodes.count + angles->n_edges;
}

static size_t entries_offset(const qs_program *program, const qs_angle_program *angles) {
    return edges_end(program, angles) + (angles->amplitudes.count ? qs_start_size_of(program) : 0);
}

static size_t scratch_offset(const qs_program *program, const qs_angle_program *angles) {
    return entries_offset(program, angles) + angles->entries.count + angles->entries.count / 2;
}

size_t qs_scalar_angles_size(const qs_program *program, const qs_angle_program *angles) {
    return scratch_offset(program, angles) + 2 * qs_probe_size_of(angles);
}

const void *qs_scalar_entries(qs_scalar_angles self, qs_precision precision) {
    return self.memory + entries_offset(self.program, self.angles) +
           (precision == QS_FLOAT32 ? self.angles->entries.count : 0);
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
    view.values = weights + n_weights_of(self.program, self.angles);
    view.edges = view.values + view.n_nodes;
    return view;
}

static void prepare_matrices(qs_scalar_angles self, qs_precision precision) {
    const qs_angles_view view = view_of(self);
    const size_t n_parts = self.angles->entries.count;
    double *parts = self.memory + entries_offset(self.program, self.angles);
    qs_matrices_prepare_all(
        self.angles, &view, (qs_amplitude *)parts,
        (qs_amplitude *)(self.memory + scratch_offset(self.program, self.angles)));
    for (size_t i = 0; precision == QS_FLOAT32 && i < n_parts; i++)
        ((float *)(parts + n_parts))[i] = (float)parts[i];
}

void qs_scalar_prepare(qs_scalar_angles self, const qs_slice *slice) {
    const qs_angles_view view = view_of(self);
    double *parameters = self.memory + inputs_offset(self.angles);
    const size_t n_inputs = n_inputs_of(self.program, self.angles);
    const size_t n_weights = n_weights_of(self.program, self.angles);
    for (size_t i = 0; i < n_inputs; i++)
        parameters[i] = qs_real_at(slice->inputs, i, slice->precision);
    for (size_t w = 0; w < n_weights; w++)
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
    if (self.angles->matrices.count)
        prepare_matrices(self, slice->precision);
    if (self.angles->amplitudes.count) {
        const qs_start_view start = qs_start_view_of(self.program, qs_scalar_start_memory(self));
        qs_start_prepare_all(&start, &view);
    }
}

void qs_scalar_finish(qs_scalar_angles self, const double *sums) {
    const qs_angles_view view = view_of(self);
    for (unsigned g = 0; g < self.angles->n_trained; g++, sums += QS_AXES)
        qs_angles_finish(&view, g, (qs_overlaps){sums[0], sums[1], sums[2]});
    for (size_t e = 0; e < self.angles->n_trained_entries; e++, sums += 2)
        qs_entry_finish(&view, self.angles->entries.items, e, (qs_amplitude){sums[0], sums[1]});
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

void qs_scalar_add_weight_gradients(qs_scalar_angles self, double *sums) {
    const qs_angles_view view = view_of(self);
    for (unsigned w = 0; w < view.n_weights; w++)
        sums[w] += qs_angles_gradient(&view, view.n_inputs + w);
}
