#include "gpu/encode/terms.h"

#include <stdlib.h>

static qs_status add_term(qs_gpu_term_encoder *self, const qs_program_term *term,
                          uint32_t whole_z) {
    const qs_gpu_term placed = {
        .z = qs_layout_mask(self->layout, term->z),
        .whole_z = whole_z,
        .x = qs_gpu_cell(self->code->shape, qs_layout_position(self->layout, term->x)),
        .imaginary = term->imaginary};
    QS_TRY(qs_array_push(&self->terms, self->err, placed));
    return qs_array_push(&self->coefficients, self->err, term->coefficient);
}

static qs_status open_segment(qs_gpu_term_encoder *self, uint32_t output) {
    QS_TRY(qs_array_push(&self->firsts, self->err, (uint32_t)self->terms.count));
    return qs_array_push(&self->outputs, self->err, self->code->sweep.first_output + output);
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Lists the tiling's terms from `first` up to `end` by expectation, as keys that are expectation <<
 * 32 | index. */
static qs_status order_terms(qs_gpu_term_encoder *self, size_t first, size_t end) {
    self->order.count = 0;
    for (size_t i = first; i < end; i++)
        QS_TRY(qs_array_push(&self->order, self->err,
                             (uint64_t)self->tiling->terms.items[i].expectation << 32 | i));
    if (self->order.count)
        qsort(self->order.items, self->order.count, sizeof *self->order.items, compare_keys);
    return QS_OK;
}

/* Writes the tiling's terms from `next` up to `end` as segments. If they are the `diagonal` terms,
 * every expectation gets a segment, even an empty one, because those segments initialise the sums.
 * The squared norm then gets a last segment, whose one term is the identity. */
static qs_status add_segments(qs_gpu_term_encoder *self, size_t next, size_t end, bool diagonal,
                              qs_segments *out) {
    const qs_program_term *terms = self->tiling->terms.items;
    const uint32_t n_outputs = self->code->sweep.n_expectations;
    self->firsts.count = self->outputs.count = 0;
    QS_TRY(order_terms(self, next, end));
    const uint64_t *keys = self->order.items;
    size_t k = 0;
    for (uint32_t output = 0; diagonal ? output < n_outputs : k < self->order.count; output++) {
        output = diagonal ? output : (uint32_t)(keys[k] >> 32);
        QS_TRY(open_segment(self, output));
        for (; k < self->order.count && keys[k] >> 32 == output; k++) {
            const uint32_t i = (uint32_t)keys[k];
            QS_TRY(
                add_term(self, &terms[i],
                         self->code->program->terms.items[self->tiling->whole_terms.items[i]].z));
        }
    }
    if (diagonal) {
        QS_TRY(open_segment(self, n_outputs));
        QS_TRY(add_term(self, &(qs_program_term){.coefficient = 1}, 0));
    }
    out->count = (unsigned)self->outputs.count;
    QS_TRY(qs_array_push(&self->firsts, self->err, (uint32_t)self->terms.count));
    QS_TRY(qs_gpu_add_array(self->constants, self->firsts, &out->firsts, self->err));
    return qs_gpu_add_array(self->constants, self->outputs, &out->outputs, self->err);
}

qs_status qs_gpu_add_terms(qs_gpu_term_encoder *self, const qs_pass *pass,
                           qs_pass_arguments *args) {
    const bool first = pass[-1].kind != QS_MEASURE;
    const size_t others = first ? self->code->program->n_diagonal : pass->first;
    QS_TRY(add_segments(self, pass->first, others, first, &args->diagonal));
    return add_segments(self, others, pass->first + pass->count, false, &args->others);
}

qs_status qs_gpu_add_no_terms(qs_gpu_term_encoder *self, qs_pass_arguments *args) {
    QS_TRY(add_segments(self, 0, 0, false, &args->diagonal));
    args->others = args->diagonal;
    return QS_OK;
}

static qs_status add_expectations(qs_gpu_term_encoder *self) {
    qs_sweep_arguments *sweep = &self->code->sweep;
    self->outputs.count = self->coefficients.count = 0;
    for (size_t e = 0; e < sweep->n_expectations; e++) {
        const qs_expectation expectation = self->code->program->expectations.items[e];
        QS_TRY(qs_array_push(&self->outputs, self->err, expectation.column));
        QS_TRY(qs_array_push(&self->coefficients, self->err, expectation.offset));
    }
    QS_TRY(qs_gpu_add_array(self->constants, self->outputs, &sweep->columns, self->err));
    return qs_gpu_add_reals(self->constants, self->coefficients.items, self->coefficients.count,
                            self->code->module.precision, &sweep->expectation_offsets, self->err);
}

qs_status qs_gpu_finish_terms(qs_gpu_term_encoder *self) {
    qs_sweep_arguments *sweep = &self->code->sweep;
    QS_TRY(qs_gpu_add_array(self->constants, self->terms, &sweep->terms, self->err));
    QS_TRY(qs_gpu_add_reals(self->constants, self->coefficients.items, self->coefficients.count,
                            self->code->module.precision, &sweep->coefficients, self->err));
    return add_expectations(self);
}

void qs_gpu_term_encoder_free(qs_gpu_term_encoder *self) {
    free(self->terms.items);
    free(self->coefficients.items);
    free(self->order.items);
    free(self->firsts.items);
    free(self->outputs.items);
}
