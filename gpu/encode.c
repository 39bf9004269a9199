#include "gpu/encode.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = sizeof(qs_instruction) / sizeof(uint32_t) }; /* of every table, in words */

typedef struct encoder {
    const qs_program *program;
    qs_gpu_code *code;
    qs_gpu_tables *tables;
    qs_error *err;

    /* What is gathered before it becomes a table. */
    QS_ARRAY(qs_instruction) instructions;
    uint32_t staged[QS_STAGED_GATES], n_staged;
    QS_ARRAY(qs_gpu_term) terms;
    QS_ARRAY(double) coefficients;
    QS_ARRAY(uint32_t) first_term;
    qs_schedule forward, backward;
} encoder;

/* Appends a table of zeros, and gives its place. */
static qs_status add_blank(encoder *self, size_t bytes, unsigned *place) {
    qs_gpu_tables *tables = self->tables;
    const size_t words = qs_round_up(bytes / sizeof(uint32_t) + 1, ALIGNMENT);
    if (tables->count + words > UINT32_MAX)
        return qs_fail(self->err, QS_ERR_LIMIT, "the program passes the limit of 16 GiB");
    QS_TRY(qs_array_reserve(tables, words, self->err));
    memset(tables->items + tables->count, 0, words * sizeof(uint32_t));
    *place = (unsigned)tables->count;
    tables->count += words;
    return QS_OK;
}

static qs_status add_table(encoder *self, const void *data, size_t bytes, unsigned *place) {
    QS_TRY(add_blank(self, bytes, place));
    if (bytes)
        memcpy(self->tables->items + *place, data, bytes);
    return QS_OK;
}

#define ADD_ARRAY(self, array, place)                                                              \
    add_table(self, (array).items, (array).count * sizeof *(array).items, place)

static qs_status add_reals(encoder *self, const double *numbers, size_t count, unsigned *place) {
    const qs_precision precision = self->code->module.precision;
    QS_TRY(add_blank(self, count * qs_real_size(precision), place));
    for (size_t i = 0; i < count; i++)
        qs_real_set(self->tables->items + *place, i, precision, numbers[i]);
    return QS_OK;
}

static qs_status add_tape(encoder *self, const qs_tape *tape, qs_tape_arguments *args) {
    const qs_program *program = self->program;
    const qs_mode mode = program->mode;
    const unsigned first_source = mode.input_grads ? 0 : program->n_inputs;
    const unsigned row_weights = mode.row_weights ? program->n_weights : 0;
    *args = (qs_tape_arguments){.n_inputs = program->n_inputs,
                                .n_weights = program->n_weights,
                                .n_nodes = (unsigned)tape->nodes.count,
                                .n_gates = tape->n_gates,
                                .n_trained = tape->n_trained,
                                .weight_stride = row_weights,
                                .first_source = first_source,
                                .n_sources = program->n_inputs +
                                             (mode.weight_grads ? row_weights : 0) - first_source};
    QS_TRY(ADD_ARRAY(self, tape->nodes, &args->nodes));
    QS_TRY(ADD_ARRAY(self, tape->factors, &args->factors));
    QS_TRY(ADD_ARRAY(self, tape->first_factor, &args->first_factor));
    QS_TRY(ADD_ARRAY(self, tape->first_edge, &args->first_edge));
    return add_reals(self, tape->numbers.items, tape->numbers.count, &args->numbers);
}

static qs_instruction gate_instruction(const qs_op *op, unsigned action) {
    return (qs_instruction){.code = action | (op->per_row ? QS_IS_PER_ROW : 0), .gate = op->gate};
}

static qs_status add_starts(encoder *self) {
    qs_instruction starts[QS_MAX_WIRES];
    for (unsigned bit = 0; bit < QS_MAX_WIRES; bit++)
        starts[bit] = (qs_instruction){.code = QS_DO_NOTHING};
    for (size_t i = 0; i < self->program->n_starts; i++) {
        const qs_op *op = &self->program->ops.items[i];
        starts[qs_lowest_bit(op->pair)] = gate_instruction(op, QS_DO_ROTATE);
    }
    return add_table(self, starts, sizeof starts, &self->code->sweep.starts);
}

static uint32_t condition_word(const encoder *self, const qs_layout *layout,
                               qs_condition condition) {
    const unsigned slot_bits = self->code->shape.slot_bits;
    const uint32_t mask = qs_layout_mask(layout, condition.mask);
    uint32_t word = mask >> slot_bits << 16;
    for (uint32_t j = 0; j < 1U << slot_bits; j++)
        word |= (uint32_t)(qs_dot(mask, j) == condition.value) << j;
    return word;
}

static qs_status add_flush(encoder *self) {
    qs_instruction flush = {.code = QS_DO_FLUSH | self->n_staged << QS_COUNT_SHIFT};
    QS_TRY(add_table(self, self->staged, self->n_staged * sizeof *self->staged, &flush.list));
    self->n_staged = 0;
    return qs_array_push(&self->instructions, self->err, flush);
}

static qs_status add_op(encoder *self, const qs_layout *layout, qs_placed_op placed,
                        bool backward) {
    const qs_program *program = self->program;
    const qs_op *op = &program->ops.items[placed.op];
    const unsigned rotation = (op->n_conditions ? QS_DO_CONTROLLED : QS_DO_ROTATE) + placed.slot;
    qs_instruction instruction = gate_instruction(op, op->pair ? rotation : QS_DO_PHASE);

    uint32_t words[QS_MAX_WIRES];
    for (uint32_t i = 0; i < op->n_conditions; i++)
        words[i] = condition_word(self, layout, program->conditions.items[op->first_condition + i]);
    if (op->n_conditions)
        QS_TRY(add_table(self, words, op->n_conditions * sizeof *words, &instruction.list));
    instruction.code |= op->n_conditions << QS_COUNT_SHIFT;

    if (backward && qs_program_undoes(program, placed.op))
        instruction.code |= QS_IS_UNDONE;
    if (backward && op->trained)
        instruction.code |= QS_IS_TRAINED;
    if (backward && op->trained && !op->per_row) {
        if (self->n_staged == QS_STAGED_GATES)
            QS_TRY(add_flush(self));
        instruction.staged = self->n_staged;
        self->staged[self->n_staged++] = op->gate;
    }
    return qs_array_push(&self->instructions, self->err, instruction);
}

/* `layout` is the state's before the sweep, and becomes that after it. */
static qs_status add_sweep(encoder *self, bool backward, qs_layout *layout, unsigned *place,
                           unsigned *count) {
    const qs_gpu_shape shape = self->code->shape;
    qs_schedule *schedule = backward ? &self->backward : &self->forward;
    QS_TRY(
        qs_schedule_sweep(self->program, backward, shape.slot_bits, layout, schedule, self->err));
    self->instructions.count = 0;
    for (size_t s = 0, i = 0; s < schedule->stages.count; s++) {
        const qs_stage *stage = &schedule->stages.items[s];
        if (s > 0) {
            const qs_exchange map = qs_gpu_exchange(shape, layout, &stage->layout);
            qs_instruction exchange = {.code = QS_DO_EXCHANGE};
            QS_TRY(add_table(self, &map, sizeof map, &exchange.list));
            QS_TRY(qs_array_push(&self->instructions, self->err, exchange));
            *layout = stage->layout;
        }
        for (; i < stage->end; i++)
            QS_TRY(add_op(self, layout, schedule->ops.items[i], backward));
    }
    if (self->n_staged)
        QS_TRY(add_flush(self));
    if (!self->instructions.count)
        QS_TRY(
            qs_array_push(&self->instructions, self->err, (qs_instruction){.code = QS_DO_NOTHING}));
    *count = (unsigned)self->instructions.count;
    return ADD_ARRAY(self, self->instructions, place);
}

static qs_status add_term(encoder *self, const qs_layout *layout, const qs_program_term *term) {
    const qs_gpu_shape shape = self->code->shape;
    const uint32_t z = qs_layout_mask(layout, term->z);
    const qs_gpu_term placed = {.z_slots = z % (1U << shape.slot_bits),
                                .z_items = z >> shape.slot_bits,
                                .x = qs_gpu_cell(shape, qs_layout_position(layout, term->x)),
                                .imaginary = term->imaginary};
    QS_TRY(qs_array_push(&self->terms, self->err, placed));
    return qs_array_push(&self->coefficients, self->err, term->coefficient);
}

/* Adds the program's terms from `next` up to `end`, and lists where each output's start. */
static qs_status add_terms(encoder *self, const qs_layout *layout, size_t next, size_t end) {
    const qs_program_term *terms = self->program->terms.items;
    self->first_term.count = 0;
    for (uint32_t output = 0; output <= self->program->n_outputs; output++) {
        QS_TRY(qs_array_push(&self->first_term, self->err, (uint32_t)self->terms.count));
        for (; next < end && terms[next].output == output; next++)
            QS_TRY(add_term(self, layout, &terms[next]));
    }
    return QS_OK;
}

static qs_status add_outputs(encoder *self, const qs_layout *layout) {
    const qs_program *program = self->program;
    qs_sweep_arguments *sweep = &self->code->sweep;
    sweep->n_outputs = program->n_outputs;
    sweep->n_others = (unsigned)(program->terms.count - program->n_diagonal);
    QS_TRY(add_terms(self, layout, 0, program->n_diagonal));
    QS_TRY(add_term(self, layout, &(qs_program_term){.coefficient = 1})); /* the norm */
    QS_TRY(qs_array_push(&self->first_term, self->err, (uint32_t)self->terms.count));
    QS_TRY(ADD_ARRAY(self, self->first_term, &sweep->first_diagonal));
    QS_TRY(add_terms(self, layout, program->n_diagonal, program->terms.count));
    QS_TRY(ADD_ARRAY(self, self->first_term, &sweep->first_other));
    QS_TRY(ADD_ARRAY(self, self->terms, &sweep->terms));
    QS_TRY(
        add_reals(self, self->coefficients.items, self->coefficients.count, &sweep->coefficients));
    return add_reals(self, program->offsets.items, program->offsets.count, &sweep->offsets);
}

static qs_status add_everything(encoder *self) {
    qs_gpu_code *code = self->code;
    qs_layout layout = qs_layout_plain();
    QS_TRY(add_tape(self, &self->program->shared_tape, &code->shared_tape));
    QS_TRY(add_tape(self, &self->program->row_tape, &code->row_tape));
    QS_TRY(add_starts(self));
    QS_TRY(add_sweep(self, false, &layout, &code->sweep.forward, &code->sweep.n_forward));
    QS_TRY(add_outputs(self, &layout));
    QS_TRY(add_sweep(self, true, &layout, &code->sweep.backward, &code->sweep.n_backward));

    /* Three sums need at least four items to share them out. */
    const unsigned team_bits = code->shape.team_bits;
    code->sweep.team_bits = team_bits;
    code->sweep.span_bits = team_bits < 2 ? 0 : (unsigned)qs_min(team_bits, QS_WARP_BITS);
    code->row_tape.parts = 1U << (team_bits - code->sweep.span_bits);
    code->shared_tape.parts = 1;
    return QS_OK;
}

qs_status qs_gpu_encode(const qs_program *program, qs_precision precision, unsigned group_bits,
                        qs_gpu_code *code, qs_gpu_tables *tables, qs_error *err) {
    const unsigned n_bits = program->n_bits;
    const unsigned slot_bits = n_bits <= QS_GPU_FEW_SLOTS ? QS_GPU_FEW_SLOTS : QS_GPU_MANY_SLOTS;
    if (n_bits > slot_bits + group_bits)
        return qs_fail(err, QS_ERR_LIMIT,
                       "the circuit has %u wires; this device's work-groups hold %u at most",
                       n_bits, slot_bits + group_bits);
    *code = (qs_gpu_code){
        .program = program,
        .module = {precision, slot_bits},
        .shape = {slot_bits, n_bits > slot_bits ? n_bits - slot_bits : 0, group_bits}};

    encoder self = {.program = program, .code = code, .tables = tables, .err = err};
    const qs_status status = add_everything(&self);
    free(self.instructions.items);
    free(self.terms.items);
    free(self.coefficients.items);
    free(self.first_term.items);
    qs_schedule_free(&self.forward);
    qs_schedule_free(&self.backward);
    return status;
}
