#include "gpu/encode/terms.h"

#include <stdlib.h>

_Static_assert(QS_TERM_X_SHIFT + QS_GPU_MANY_REGISTER_BITS + QS_GPU_MAX_GROUP_BITS <= 32,
               "a term's masks must fit in its code");

/* Terms are sorted by these keys in turn, and no two terms agree in all of them. SIGNS is the
 * register bits of the Z mask. */
enum { EXPECTATION, X_MASK, IMAGINARY, SIGNS, WHOLE_Z, KEYS };

typedef struct qs_gpu_placed_term {
    uint32_t keys[KEYS], code, place_z;
    double coefficient;
} placed_term;

/* The tiling's term number `index`, in the current layout. */
static placed_term place_term(const qs_gpu_term_encoder *self, size_t index) {
    const qs_program_term *term = &self->tiling->terms.items[index];
    const qs_program_term *whole =
        &self->code->program->terms.items[self->tiling->whole_terms.items[index]];
    const qs_gpu_shape shape = self->code->shape;
    const uint32_t x = qs_gpu_cell(shape, qs_layout_position(self->layout, term->x));
    const uint32_t signs = qs_gpu_register_mask(self->addresses, self->layout, whole->z);
    return (placed_term){.keys = {term->expectation, x, term->imaginary, signs, whole->z},
                         .code = signs | (term->imaginary ? QS_TERM_IS_IMAGINARY : 0) |
                                 x << QS_TERM_X_SHIFT,
                         .place_z = qs_gpu_place_mask(self->addresses, self->layout, whole->z),
                         .coefficient = term->coefficient};
}

/* Returns the first key in which two terms differ, or else the last key. */
static unsigned first_difference(const placed_term *a, const placed_term *b) {
    unsigned key = 0;
    while (key + 1 < KEYS && a->keys[key] == b->keys[key])
        key++;
    return key;
}

static int compare_terms(const void *first, const void *second) {
    const placed_term *a = first, *b = second;
    const unsigned key = first_difference(a, b);
    return (a->keys[key] > b->keys[key]) - (a->keys[key] < b->keys[key]);
}

/* Sets self->placed to the tiling's terms from `first` up to `end`, sorted and with their flags.
 *
 * The expectation is the first key, so outputs that have an X mask in common each read its
 * partners. With the X mask first, every pair of a mask and an output would end with a sum over the
 * team. */
static qs_status place_terms(qs_gpu_term_encoder *self, size_t first, size_t end) {
    self->placed.count = 0;
    if (first == end)
        return QS_OK;
    for (size_t i = first; i < end; i++)
        QS_TRY(qs_array_push(&self->placed, self->err, place_term(self, i)));
    placed_term *placed = self->placed.items;
    qsort(placed, self->placed.count, sizeof *placed, compare_terms);
    for (size_t i = 0; i + 1 < self->placed.count; i++) {
        const unsigned key = first_difference(&placed[i], &placed[i + 1]);
        placed[i].code |= (key > IMAGINARY ? QS_TERM_SHARES_PARTNERS : 0) |
                          (key > SIGNS ? QS_TERM_SHARES_SIGNS : 0);
    }
    return QS_OK;
}

static qs_status add_term(qs_gpu_term_encoder *self, const placed_term *placed) {
    qs_gpu_term term = {.code = placed->code,
                        .place_z = placed->place_z,
                        .coefficient.float64 = placed->coefficient};
    if (self->code->module.precision == QS_FLOAT32)
        term.coefficient.float32 = (float)placed->coefficient;
    return qs_array_push(&self->terms, self->err, term);
}

static qs_status open_segment(qs_gpu_term_encoder *self, uint32_t output) {
    QS_TRY(qs_array_push(&self->firsts, self->err, (uint32_t)self->terms.count));
    return qs_array_push(&self->outputs, self->err, self->code->sweep.first_output + output);
}

/* Writes the tiling's terms from `first` up to `end` as segments. If they are the `diagonal` terms,
 * every expectation gets a segment, even an empty one, because those segments initialise the sums.
 * The squared norm then gets a last segment, whose one term is the identity. */
static qs_status add_segments(qs_gpu_term_encoder *self, size_t first, size_t end, bool diagonal,
                              qs_segments *out) {
    QS_TRY(place_terms(self, first, end));
    const placed_term *placed = self->placed.items;
    const uint32_t n_outputs = self->code->sweep.n_expectations;
    self->firsts.count = self->outputs.count = 0;
    size_t next = 0;
    for (uint32_t output = 0; diagonal ? output < n_outputs : next < self->placed.count; output++) {
        output = diagonal ? output : placed[next].keys[EXPECTATION];
        QS_TRY(open_segment(self, output));
        for (; next < self->placed.count && placed[next].keys[EXPECTATION] == output; next++)
            QS_TRY(add_term(self, &placed[next]));
    }
    if (diagonal) {
        QS_TRY(open_segment(self, n_outputs));
        QS_TRY(add_term(self, &(placed_term){.coefficient = 1}));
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
    self->outputs.count = 0;
    for (size_t e = 0; e < sweep->n_expectations; e++) {
        const qs_expectation expectation = self->code->program->expectations.items[e];
        QS_TRY(qs_array_push(&self->outputs, self->err, expectation.column));
        QS_TRY(qs_array_push(&self->offsets, self->err, expectation.offset));
    }
    QS_TRY(qs_gpu_add_array(self->constants, self->outputs, &sweep->columns, self->err));
    return qs_gpu_add_reals(self->constants, self->offsets.items, self->offsets.count,
                            self->code->module.precision, &sweep->expectation_offsets, self->err);
}

qs_status qs_gpu_finish_terms(qs_gpu_term_encoder *self) {
    qs_sweep_arguments *sweep = &self->code->sweep;
    QS_TRY(qs_gpu_add_array(self->constants, self->terms, &sweep->terms, self->err));
    return add_expectations(self);
}

void qs_gpu_term_encoder_free(qs_gpu_term_encoder *self) {
    free(self->terms.items);
    free(self->offsets.items);
    free(self->placed.items);
    free(self->firsts.items);
    free(self->outputs.items);
}
