#include "gpu/encode/passes.h"

#include "gpu/encode/emitter.h"

#include <stdlib.h>
#include <string.h>

typedef struct encoder {
    qs_gpu_code *code;
    const qs_program *program;
    const qs_tiling *tiling;
    qs_gpu_tables *tables;
    qs_error *err;
    qs_gpu_emitter lister;

    /* What is gathered before it becomes a table. */
    QS_ARRAY(qs_gpu_term) terms;
    QS_ARRAY(double) coefficients;
    QS_ARRAY(uint32_t) firsts, outputs;
} encoder;

/* The layout that a pass starts in. For stored states it has the slots at the top, and a pass
 * ends in it too. */
static qs_layout edge_layout(const qs_gpu_code *code) {
    const qs_gpu_shape shape = code->shape;
    const unsigned tile_bits = shape.register_bits + shape.team_bits;
    qs_layout layout = qs_layout_plain();
    for (unsigned b = 0; code->module.stored && b < tile_bits; b++)
        layout.x_mask[b] = layout.z_mask[b] = 1U << (b + shape.team_bits) % tile_bits;
    return layout;
}

static qs_status add_term(encoder *self, const qs_program_term *term, uint32_t whole_z) {
    const qs_gpu_term placed = {
        .z = qs_layout_mask(&self->lister.layout, term->z),
        .whole_z = whole_z,
        .x = qs_gpu_cell(self->code->shape, qs_layout_position(&self->lister.layout, term->x)),
        .imaginary = term->imaginary};
    QS_TRY(qs_array_push(&self->terms, self->err, placed));
    return qs_array_push(&self->coefficients, self->err, term->coefficient);
}

static qs_status open_segment(encoder *self, uint32_t output) {
    QS_TRY(qs_array_push(&self->firsts, self->err, (uint32_t)self->terms.count));
    return qs_array_push(&self->outputs, self->err, self->code->sweep.first_output + output);
}

/* Adds the tiling's terms from `next` up to `end`. The diagonal ones get a segment for every
 * expectation, which gives each its first value, and one for the norm. */
static qs_status add_segments(encoder *self, size_t next, size_t end, bool diagonal,
                              qs_segments *out) {
    const qs_program_term *terms = self->tiling->terms.items;
    const uint32_t n_outputs = self->code->sweep.n_expectations;
    self->firsts.count = self->outputs.count = 0;
    for (uint32_t output = 0; diagonal ? output < n_outputs : next < end; output++) {
        output = diagonal ? output : terms[next].expectation;
        QS_TRY(open_segment(self, output));
        for (; next < end && terms[next].expectation == output; next++)
            QS_TRY(add_term(self, &terms[next],
                            self->program->terms.items[self->tiling->whole_terms.items[next]].z));
    }
    if (diagonal) {
        QS_TRY(open_segment(self, n_outputs));
        QS_TRY(add_term(self, &(qs_program_term){.coefficient = 1}, 0));
    }
    out->count = (unsigned)self->outputs.count;
    QS_TRY(qs_array_push(&self->firsts, self->err, (uint32_t)self->terms.count));
    QS_TRY(qs_gpu_add_array(self->tables, self->firsts, &out->firsts, self->err));
    return qs_gpu_add_array(self->tables, self->outputs, &out->outputs, self->err);
}

static qs_status add_measuring(encoder *self, const qs_pass *pass, qs_pass_arguments *args) {
    const bool first = pass[-1].kind != QS_MEASURE;
    const size_t others = first ? self->program->n_diagonal : pass->first;
    QS_TRY(add_segments(self, pass->first, others, first, &args->diagonal));
    return add_segments(self, others, pass->first + pass->count, false, &args->others);
}

/* One launch does the three passes, whose state never leaves its registers. */
static qs_status add_narrow(encoder *self) {
    const qs_pass *passes = self->tiling->passes.items;
    qs_gpu_pass all = {.kernel = qs_program_has_backward(self->program) ? QS_KERNEL_ADJOINT
                                                                        : QS_KERNEL_FORWARD};
    QS_TRY(qs_gpu_emit_sweep(&self->lister, &passes[QS_FORWARD], false, &all.arguments.forward));
    QS_TRY(add_measuring(self, &passes[QS_MEASURE], &all.arguments));
    QS_TRY(qs_gpu_emit_sweep(&self->lister, &passes[QS_BACKWARD], false, &all.arguments.backward));
    return qs_array_push(&self->code->passes, self->err, all);
}

static qs_status add_basis(encoder *self, const qs_pass *pass, unsigned *place) {
    uint32_t words[1 + QS_MAX_TILE_BITS] = {pass->outer};
    memcpy(words + 1, pass->basis, sizeof pass->basis);
    QS_TRY(qs_gpu_add_table(self->tables, words, sizeof words, place, self->err));
    ++*place;
    return QS_OK;
}

static unsigned first_flags(const qs_program *program) {
    return QS_PASS_IS_FIRST | (program->embeddings.count ? 0 : QS_PASS_STARTS);
}

/* A launch for each sweep of a narrow circuit, with the readouts between. Both measure the terms.
 */
static qs_status add_stored(encoder *self) {
    const qs_program *program = self->program;
    const qs_pass *passes = self->tiling->passes.items;
    const bool backward = qs_program_has_backward(program), reads = program->readouts.count;
    qs_gpu_pass launch = {.kernel = QS_KERNEL_FORWARD};
    qs_pass_arguments *args = &launch.arguments;
    args->flags = first_flags(program) | (backward || reads ? QS_PASS_STORES_KET : 0);
    QS_TRY(add_basis(self, passes, &args->basis));
    QS_TRY(qs_gpu_emit_sweep(&self->lister, &passes[QS_FORWARD], true, &args->forward));
    QS_TRY(add_measuring(self, &passes[QS_MEASURE], args));
    QS_TRY(qs_array_push(&self->code->passes, self->err, launch));
    self->code->first_backward = 1;
    if (!backward)
        return QS_OK;
    launch.kernel = QS_KERNEL_ADJOINT;
    args->flags =
        (reads ? QS_PASS_LOADS_BRA : 0) | (program->trains_embeddings ? QS_PASS_STORES_BRA : 0);
    QS_TRY(qs_gpu_emit_sweep(&self->lister, &passes[QS_BACKWARD], program->trains_embeddings,
                             &args->backward));
    return qs_array_push(&self->code->passes, self->err, launch);
}

static unsigned flags_of(const encoder *self, const qs_pass *pass) {
    if (pass->kind == QS_FORWARD)
        return pass == self->tiling->passes.items ? first_flags(self->program) : 0;
    if (!qs_program_has_backward(self->program))
        return 0;
    if (pass->kind == QS_MEASURE)
        return QS_PASS_STORES_BRA | (pass[-1].kind == QS_MEASURE ? QS_PASS_LOADS_BRA : 0);
    return QS_PASS_LOADS_BRA |
           (qs_pass_undoes(self->tiling, pass) ? QS_PASS_STORES_KET | QS_PASS_STORES_BRA : 0);
}

static qs_status add_wide(encoder *self) {
    /* What a kernel runs where a pass has nothing of the kind. */
    qs_pass_arguments idle = {0};
    QS_TRY(
        qs_gpu_emit_sweep(&self->lister, &(qs_pass){.kind = QS_BACKWARD}, false, &idle.backward));
    QS_TRY(add_segments(self, 0, 0, false, &idle.diagonal));
    idle.others = idle.diagonal;

    const qs_pass *passes = self->tiling->passes.items;
    for (const qs_pass *pass = passes; pass < passes + self->tiling->passes.count; pass++) {
        if (pass->kind == QS_BACKWARD ? !pass->count
                                      : pass->kind == QS_MEASURE && self->program->mode.shots)
            continue;
        qs_gpu_pass launch = {pass->kind == QS_FORWARD ? QS_KERNEL_FORWARD : QS_KERNEL_ADJOINT,
                              idle};
        qs_pass_arguments *args = &launch.arguments;
        args->flags = flags_of(self, pass);
        self->lister.layout = edge_layout(self->code);
        QS_TRY(add_basis(self, pass, &args->basis));
        if (pass->kind == QS_MEASURE)
            QS_TRY(add_measuring(self, pass, args));
        else if (pass->kind == QS_FORWARD)
            QS_TRY(qs_gpu_emit_sweep(&self->lister, pass, true, &args->forward));
        else
            QS_TRY(qs_gpu_emit_sweep(&self->lister, pass, args->flags & QS_PASS_STORES_KET,
                                     &args->backward));
        QS_TRY(qs_array_push(&self->code->passes, self->err, launch));
        self->code->first_backward += pass->kind != QS_BACKWARD;
    }
    return QS_OK;
}

static qs_status add_expectations(encoder *self) {
    qs_sweep_arguments *sweep = &self->code->sweep;
    self->outputs.count = self->coefficients.count = 0;
    for (size_t e = 0; e < sweep->n_expectations; e++) {
        const qs_expectation expectation = self->program->expectations.items[e];
        QS_TRY(qs_array_push(&self->outputs, self->err, expectation.column));
        QS_TRY(qs_array_push(&self->coefficients, self->err, expectation.offset));
    }
    QS_TRY(qs_gpu_add_array(self->tables, self->outputs, &sweep->columns, self->err));
    return qs_gpu_add_reals(self->tables, self->coefficients.items, self->coefficients.count,
                            self->code->module.precision, &sweep->offsets, self->err);
}

static qs_status add_everything(encoder *self) {
    const qs_gpu_module module = self->code->module;
    qs_sweep_arguments *sweep = &self->code->sweep;
    QS_TRY(qs_gpu_emit_starts(&self->lister));
    QS_TRY(module.wide ? add_wide(self) : (module.stored ? add_stored : add_narrow)(self));
    QS_TRY(qs_gpu_add_array(self->tables, self->lister.block_gates, &self->code->blocks.gates,
                            self->err));
    QS_TRY(qs_gpu_add_array(self->tables, self->terms, &sweep->terms, self->err));
    QS_TRY(qs_gpu_add_reals(self->tables, self->coefficients.items, self->coefficients.count,
                            module.precision, &sweep->coefficients, self->err));
    return add_expectations(self);
}

qs_status qs_gpu_encode_passes(qs_gpu_code *code, const qs_tiling *tiling, qs_gpu_tables *tables,
                               qs_error *err) {
    encoder self = {.code = code,
                    .program = code->program,
                    .tiling = tiling,
                    .tables = tables,
                    .err = err,
                    .lister = {code, tiling, tables, err, .layout = edge_layout(code)}};
    const qs_status status = add_everything(&self);
    free(self.terms.items);
    free(self.coefficients.items);
    free(self.firsts.items);
    free(self.outputs.items);
    qs_gpu_emitter_free(&self.lister);
    return status;
}
