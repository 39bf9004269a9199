#include "gpu/passes.h"

#include <stdlib.h>
#include <string.h>

typedef struct encoder {
    qs_gpu_code *code;
    const qs_program *program;
    const qs_tiling *tiling;
    qs_gpu_tables *tables;
    qs_error *err;
    qs_layout layout; /* of the state, after what has been written so far */
    qs_schedule schedule;

    /* What is gathered before it becomes a table. */
    QS_ARRAY(qs_instruction) instructions;
    uint32_t staged[QS_STAGED_GATES], n_staged;
    QS_ARRAY(qs_gpu_term) terms;
    QS_ARRAY(double) coefficients;
    QS_ARRAY(uint32_t) firsts, outputs;
} encoder;

/* The layout that a pass starts in. For stored states it has the slots at the top, and a pass
 * ends in it too. */
static qs_layout edge_layout(const qs_gpu_code *code) {
    const qs_gpu_shape shape = code->shape;
    const unsigned tile_bits = shape.slot_bits + shape.team_bits;
    qs_layout layout = qs_layout_plain();
    for (unsigned b = 0; code->module.stored && b < tile_bits; b++)
        layout.pair[b] = layout.side[b] = 1U << (b + shape.team_bits) % tile_bits;
    return layout;
}

static qs_instruction gate_instruction(const qs_op *op, unsigned action) {
    return (qs_instruction){.code = action | (op->per_row ? QS_IS_PER_ROW : 0), .gate = op->gate};
}

/* By the bits of a position, and above those by the bits of an index. */
static qs_status add_starts(encoder *self) {
    qs_instruction starts[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < QS_MAX_WIRES; bit++)
        starts[bit] = (qs_instruction){.code = QS_DO_NOTHING};
    for (size_t i = 0; i < self->program->n_starts; i++) {
        const qs_op *op = &self->program->ops.items[i];
        const uint32_t position = qs_layout_position(&self->layout, op->pair);
        starts[qs_lowest_bit(position ? position : op->pair)] = gate_instruction(op, QS_DO_ROTATE);
    }
    return qs_gpu_add_table(self->tables, starts, sizeof starts, &self->code->sweep.starts,
                            self->err);
}

static qs_status add_conditions(encoder *self, const qs_op *local, const qs_op *whole,
                                unsigned *place) {
    const unsigned slot_bits = self->code->shape.slot_bits;
    qs_gpu_condition conditions[QS_MAX_WIRES];
    for (uint32_t i = 0; i < local->n_conditions; i++) {
        const qs_condition condition = self->tiling->conditions.items[local->first_condition + i];
        const uint32_t mask = qs_layout_mask(&self->layout, condition.mask);
        conditions[i] =
            (qs_gpu_condition){mask >> slot_bits << 16,
                               self->program->conditions.items[whole->first_condition + i].mask};
        for (uint32_t j = 0; j < 1U << slot_bits; j++)
            conditions[i].in_tile |= (uint32_t)(qs_dot(mask, j) == condition.value) << j;
    }
    return qs_gpu_add_table(self->tables, conditions, local->n_conditions * sizeof *conditions,
                            place, self->err);
}

static qs_status add_flush(encoder *self) {
    qs_instruction flush = {.code = QS_DO_FLUSH | self->n_staged << QS_COUNT_SHIFT};
    QS_TRY(qs_gpu_add_table(self->tables, self->staged, self->n_staged * sizeof *self->staged,
                            &flush.list, self->err));
    self->n_staged = 0;
    return qs_array_push(&self->instructions, self->err, flush);
}

static qs_status add_op(encoder *self, size_t index, unsigned slot, bool backward) {
    const qs_op *op = &self->tiling->ops.items[index];
    const qs_op *whole = &self->program->ops.items[self->tiling->whole_ops.items[index]];
    const unsigned rotation = (op->n_conditions ? QS_DO_CONTROLLED : QS_DO_ROTATE) + slot;
    qs_instruction instruction = gate_instruction(op, op->pair ? rotation : QS_DO_PHASE);
    instruction.side = whole->side;
    instruction.code |= op->n_conditions << QS_COUNT_SHIFT;
    if (op->n_conditions)
        QS_TRY(add_conditions(self, op, whole, &instruction.list));

    if (backward && op->undone)
        instruction.code |= QS_IS_UNDONE;
    if (backward && op->trained)
        instruction.code |= QS_IS_TRAINED;
    if (backward && op->trained && (!op->per_row || self->code->module.wide)) {
        if (self->n_staged == QS_STAGED_GATES)
            QS_TRY(add_flush(self));
        instruction.code |= self->n_staged << QS_STAGED_SHIFT;
        self->staged[self->n_staged++] =
            op->gate + (op->per_row ? self->program->shared_tape.n_trained : 0);
    }
    return qs_array_push(&self->instructions, self->err, instruction);
}

static qs_status add_exchange(encoder *self, const qs_layout *to) {
    const qs_exchange map = qs_gpu_exchange(self->code->shape, &self->layout, to);
    qs_instruction exchange = {.code = QS_DO_EXCHANGE};
    self->layout = *to;
    QS_TRY(qs_gpu_add_table(self->tables, &map, sizeof map, &exchange.list, self->err));
    return qs_array_push(&self->instructions, self->err, exchange);
}

/* `returns` says whether the state is to end in the layout that it starts in. */
static qs_status add_sweep(encoder *self, const qs_pass *pass, bool returns, qs_listing *out) {
    const qs_layout first = self->layout;
    const qs_schedule *schedule = &self->schedule;
    QS_TRY(qs_schedule_ops(qs_pass_ops(self->tiling, pass), self->code->shape.slot_bits, &first,
                           &self->schedule, self->err));
    self->instructions.count = 0;
    for (size_t s = 0, i = 0; s < schedule->stages.count; s++) {
        if (s > 0)
            QS_TRY(add_exchange(self, &schedule->stages.items[s].layout));
        for (; i < schedule->stages.items[s].end; i++)
            QS_TRY(add_op(self, pass->first + schedule->ops.items[i].op,
                          schedule->ops.items[i].slot, pass->kind == QS_BACKWARD));
    }
    if (returns && schedule->stages.count > 1)
        QS_TRY(add_exchange(self, &first));
    if (self->n_staged)
        QS_TRY(add_flush(self));
    if (!self->instructions.count)
        QS_TRY(
            qs_array_push(&self->instructions, self->err, (qs_instruction){.code = QS_DO_NOTHING}));
    out->count = (unsigned)self->instructions.count;
    return qs_gpu_add_array(self->tables, self->instructions, &out->place, self->err);
}

static qs_status add_term(encoder *self, const qs_program_term *term, uint32_t whole_z) {
    const qs_gpu_term placed = {
        .z = qs_layout_mask(&self->layout, term->z),
        .whole_z = whole_z,
        .x = qs_gpu_cell(self->code->shape, qs_layout_position(&self->layout, term->x)),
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
    QS_TRY(add_sweep(self, &passes[QS_FORWARD], false, &all.arguments.forward));
    QS_TRY(add_measuring(self, &passes[QS_MEASURE], &all.arguments));
    QS_TRY(add_sweep(self, &passes[QS_BACKWARD], false, &all.arguments.backward));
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
    QS_TRY(add_sweep(self, &passes[QS_FORWARD], true, &args->forward));
    QS_TRY(add_measuring(self, &passes[QS_MEASURE], args));
    QS_TRY(qs_array_push(&self->code->passes, self->err, launch));
    self->code->first_backward = 1;
    if (!backward)
        return QS_OK;
    launch.kernel = QS_KERNEL_ADJOINT;
    args->flags =
        (reads ? QS_PASS_LOADS_BRA : 0) | (program->trains_embeddings ? QS_PASS_STORES_BRA : 0);
    QS_TRY(add_sweep(self, &passes[QS_BACKWARD], program->trains_embeddings, &args->backward));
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
    QS_TRY(add_sweep(self, &(qs_pass){.kind = QS_BACKWARD}, false, &idle.backward));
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
        self->layout = edge_layout(self->code);
        QS_TRY(add_basis(self, pass, &args->basis));
        if (pass->kind == QS_MEASURE)
            QS_TRY(add_measuring(self, pass, args));
        else if (pass->kind == QS_FORWARD)
            QS_TRY(add_sweep(self, pass, true, &args->forward));
        else
            QS_TRY(add_sweep(self, pass, args->flags & QS_PASS_STORES_KET, &args->backward));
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
    QS_TRY(add_starts(self));
    QS_TRY(module.wide ? add_wide(self) : (module.stored ? add_stored : add_narrow)(self));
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
                    .layout = edge_layout(code)};
    const qs_status status = add_everything(&self);
    free(self.instructions.items);
    free(self.terms.items);
    free(self.coefficients.items);
    free(self.firsts.items);
    free(self.outputs.items);
    qs_schedule_free(&self.schedule);
    return status;
}
