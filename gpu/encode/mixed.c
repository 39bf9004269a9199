#include "gpu/encode/mixed.h"

#include "compile/mixed/linearity.h"
#include "device/tile_limit.h"
#include "gpu/encode/mixed_passes.h"

#include <stdlib.h>

enum {
    /* The most trained stages in a pass. Each takes a tile's size on the stack of every work-group.
     * Under a memory cap, one row should need little more than its states. */
    DEPTH = 32,
    CAPPED_DEPTH = 4,
    TABLE_REALS = 1 << 20, /* of all tables of factors in a sweep, which has none under a cap */
    MOST_REPEATS = 8,      /* of any pass, even with the fewest checkpoints */
    MOST_CHECKPOINTS = 64
};

static qs_status add_table(const qs_mixed_encoder *self, const qs_angle_program *angles,
                           const qs_recipes *recipes, size_t offset, qs_mixed_table *out) {
    *out = (qs_mixed_table){.n_recipes = (unsigned)recipes->list.count,
                            .n_trained = recipes->n_trained,
                            .entries = (unsigned)offset,
                            .table_size = (unsigned)qs_round_up(recipes->n_entries, 4),
                            .n_slopes = recipes->n_slopes};
    QS_TRY(qs_gpu_add_array(self->constants, recipes->list, &out->recipes, self->err));
    QS_TRY(qs_gpu_add_array(self->constants, recipes->factors, &out->factors, self->err));
    return qs_gpu_add_array(self->constants, angles->entries, &out->operands, self->err);
}

/* Gathers the entries of the stages' constant ops, and notes in `copies` where each op's are. */
static qs_status add_copies(const qs_mixed_encoder *self, unsigned *copies,
                            qs_mixed_table_arguments *tables) {
    QS_ARRAY(double) entries = {0};
    qs_status status = QS_OK;
    for (size_t i = 0; status == QS_OK && i < self->program->ops.count; i++) {
        const qs_mixed_op *op = &self->program->ops.items[i];
        const size_t count = op->kind == QS_MIXED_ONE_WIRE      ? QS_ONE_WIRE_ENTRIES
                             : op->kind == QS_MIXED_PERMUTATION ? QS_PERMUTATION_ENTRIES
                                                                : 0;
        copies[i] = (unsigned)entries.count;
        if (count && op->table == QS_CONSTANT_TABLE)
            status = qs_array_append(&entries, self->program->constants.items + op->entries, count,
                                     self->err);
    }
    tables->n_copied = (unsigned)entries.count;
    if (status == QS_OK)
        status = qs_gpu_add_reals(self->constants, entries.items, entries.count, self->precision,
                                  &tables->copied, self->err);
    free(entries.items);
    return status;
}

/* The scratch begins with the three tables, so that a stage can name its entries. */
static qs_status add_tables(qs_mixed_encoder *self, const qs_program *program, unsigned *copies,
                            qs_mixed_table_arguments *tables) {
    QS_TRY(add_copies(self, copies, tables));
    QS_TRY(add_table(self, &program->shared_angles, &self->program->shared, tables->n_copied,
                     &tables->shared));
    QS_TRY(add_table(self, &program->row_angles, &self->program->per_row,
                     tables->shared.entries + tables->shared.table_size, &tables->per_row));
    self->copies = copies;
    self->tables[QS_SHARED_TABLE] = tables->shared.entries;
    self->tables[QS_ROW_TABLE] = tables->per_row.entries;
    return QS_OK;
}

static qs_status add_start(const qs_mixed_encoder *self, qs_gpu_mixed *out) {
    const qs_mixed_program *program = self->program;
    uint32_t entries[QS_MAX_MIXED_WIRES], slopes[QS_DIGITS * (QS_MAX_MIXED_WIRES + 1)];
    out->start_sums.width =
        (unsigned)qs_round_up((size_t)QS_DIGITS * program->n_wires, QS_MIXED_REGISTERS);
    for (unsigned q = 0; q < program->n_wires; q++)
        entries[q] = self->tables[QS_ROW_TABLE] + program->starts[q].entries;
    for (unsigned sum = 0; sum < out->start_sums.width; sum++) {
        const unsigned digit = sum / QS_DIGITS, value = sum % QS_DIGITS;
        const uint32_t first = digit < program->n_wires && value != QS_DIGIT_I
                                   ? program->starts[out->empty.order >> 4 * digit & 15].slopes
                                   : QS_NONE;
        slopes[sum] = first == QS_NONE ? QS_NONE : first + value - 1;
    }
    QS_TRY(qs_gpu_add_bytes(self->constants, entries, program->n_wires * sizeof *entries,
                            &out->rows.starts, self->err));
    return qs_gpu_add_bytes(self->constants, slopes, out->start_sums.width * sizeof *slopes,
                            &out->start_sums.destinations, self->err);
}

static qs_status add_outputs(const qs_mixed_encoder *self, qs_gpu_mixed *out) {
    const qs_mixed_program *program = self->program;
    qs_gpu_constants *constants = self->constants;
    out->terms.count = (unsigned)program->terms.count;
    QS_TRY(qs_gpu_add_reals(constants, program->constants.items, program->constants.count,
                            self->precision, &out->terms.constants, self->err));
    out->terms_by_index = out->terms;
    QS_TRY(qs_gpu_add_array(constants, program->terms, &out->terms.list, self->err));
    QS_TRY(
        qs_gpu_add_array(constants, program->terms_by_index, &out->terms_by_index.list, self->err));
    QS_TRY(qs_gpu_add_array(constants, program->sums, &out->sums, self->err));
    return qs_gpu_add_array(constants, program->contractions, &out->contractions, self->err);
}

/* Completes a sweep that has its passes. The ket is also needed before pass `last_stop`, unless
 * that is QS_NONE. */
static qs_status find_stops(qs_gpu_mixed_sweep *sweep, size_t last_stop, bool keeps_bra,
                            qs_error *err) {
    const size_t count = sweep->passes.count;
    sweep->keeps_bra = keeps_bra;
    sweep->first_visited = keeps_bra ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        const qs_gpu_mixed_pass *pass = &sweep->passes.items[i];
        sweep->depth = (unsigned)qs_max(sweep->depth, pass->depth);
        for (unsigned per_row = 0; per_row < 2; per_row++)
            sweep->widths[per_row] =
                (unsigned)qs_max(sweep->widths[per_row], pass->sums[per_row].width);
        if (pass->trained)
            sweep->first_visited = qs_min(sweep->first_visited, i);
        if (pass->trained && i != last_stop)
            QS_TRY(qs_array_push(&sweep->stops, err, (uint32_t)i));
    }
    return last_stop == QS_NONE ? QS_OK : qs_array_push(&sweep->stops, err, (uint32_t)last_stop);
}

/* Encodes the ops from `first` to the last. The last pass must be able to make a bra from the
 * terms, which a pass of contractions cannot. */
static qs_status add_final_passes(const qs_mixed_encoder *self, const qs_gpu_mixed *out,
                                  uint32_t first, qs_gpu_mixed_sweep *sweep) {
    const qs_mixed_range ops = {first, (uint32_t)self->program->ops.count - first};
    QS_TRY(qs_gpu_add_mixed_passes(self, ops, sweep));
    if (sweep->passes.count && !sweep->passes.items[sweep->passes.count - 1].contractions)
        return QS_OK;
    return qs_array_push(&sweep->passes, self->err, out->empty);
}

static qs_status add_linear_sweeps(const qs_mixed_encoder *self, qs_gpu_mixed *out) {
    const qs_mixed_program *program = self->program;
    const uint32_t cut = program->segments.items[program->first_shared].first;
    QS_TRY(qs_gpu_add_mixed_passes(self, (qs_mixed_range){0, cut}, &out->head));
    QS_TRY(find_stops(&out->head, out->head.passes.count, program->trains_start, self->err));
    QS_TRY(add_final_passes(self, out, cut, &out->tail));
    return find_stops(&out->tail, QS_NONE, true, self->err);
}

/* The observables of all outputs together are indexed by 32-bit numbers. */
static bool can_be_linear(const qs_program *program) {
    return program->mode.linear != QS_LINEAR_NEVER && qs_mixed_can_be_linear(program->mixed) &&
           (uint64_t)program->n_outputs << program->n_bits <= INT32_MAX;
}

/* With two checkpoints fewer than stops, only the passes before the first stop run forward twice.
 */
static unsigned ample_checkpoints(const qs_gpu_mixed_sweep *sweep) {
    return (unsigned)qs_min(qs_max(sweep->stops.count, 2) - 2, MOST_CHECKPOINTS);
}

static void list_codes(qs_gpu_code *code, bool linear) {
    qs_gpu_mixed *out = code->mixed;
    const unsigned ample = ample_checkpoints(&out->whole);
    while (qs_gpu_stops_served(code->checkpoints, MOST_REPEATS) < (double)out->whole.stops.count)
        code->checkpoints++;
    for (unsigned count = code->checkpoints;; count = (unsigned)qs_min(2 * count + 1, ample)) {
        out->codes[out->n_codes] = *code;
        out->codes[out->n_codes++].checkpoints = count;
        if (count >= ample)
            break;
    }
    if (!linear)
        return;
    out->linear = *code;
    out->linear.by_linearity = true;
    out->linear.checkpoints = ample_checkpoints(&out->head);
    out->linear.tail_checkpoints = ample_checkpoints(&out->tail);
}

static qs_status encode(qs_mixed_encoder *self, unsigned *copies, qs_gpu_code *code) {
    const qs_program *program = code->program;
    qs_gpu_mixed *out = code->mixed;
    QS_TRY(qs_gpu_encode_angles(code, self->constants, self->err));
    QS_TRY(
        qs_gpu_add_array(self->constants, program->readouts, &code->readout.readouts, self->err));
    QS_TRY(add_tables(self, program, copies, &out->tables));
    QS_TRY(qs_gpu_empty_mixed_pass(self, &out->empty));
    out->team_bits = 2 * self->tile_wires - QS_GPU_MANY_REGISTER_BITS;
    out->rows = (qs_mixed_rows){.order = out->empty.order,
                                .n_wires = self->program->n_wires,
                                .n_outputs = program->n_outputs,
                                .table_size = out->tables.per_row.table_size};
    QS_TRY(add_start(self, out));
    QS_TRY(add_outputs(self, out));
    QS_TRY(add_final_passes(self, out, 0, &out->whole));
    QS_TRY(find_stops(&out->whole, out->whole.passes.count - 1, self->program->trains_start,
                      self->err));
    const bool linear = can_be_linear(program);
    if (linear)
        QS_TRY(add_linear_sweeps(self, out));
    list_codes(code, linear);
    return QS_OK;
}

qs_status qs_gpu_encode_mixed(const qs_program *program, qs_precision precision,
                              unsigned group_bits, qs_gpu_code *code, qs_gpu_constants *constants,
                              qs_error *err) {
    unsigned tile_bits = 0;
    QS_TRY(qs_tile_bits_limit(&tile_bits, err));
    tile_bits = (unsigned)qs_min(tile_bits, QS_GPU_MANY_REGISTER_BITS + group_bits);
    qs_mixed_encoder self = {.program = program->mixed,
                             .precision = precision,
                             .tile_wires = (unsigned)qs_min(qs_max(tile_bits / 2, QS_SPAN_WIRES),
                                                            program->mixed->n_wires),
                             .group_bits = group_bits,
                             .most_table_reals = code->capped ? 0 : TABLE_REALS,
                             .most_depth = code->capped ? CAPPED_DEPTH : DEPTH,
                             .constants = constants,
                             .err = err};
    code->program = program;
    code->module = qs_gpu_mixed_module(precision, group_bits);
    code->mixed = calloc(1, sizeof *code->mixed);
    unsigned *copies = calloc(program->mixed->ops.count + 1, sizeof *copies);
    const qs_status status =
        code->mixed && copies ? encode(&self, copies, code) : qs_fail_memory(err, "a plan");
    free(copies);
    return status;
}

static void free_sweep(qs_gpu_mixed_sweep *sweep) {
    free(sweep->passes.items);
    free(sweep->stops.items);
}

void qs_gpu_mixed_free(qs_gpu_mixed *mixed) {
    if (!mixed)
        return;
    free_sweep(&mixed->whole);
    free_sweep(&mixed->head);
    free_sweep(&mixed->tail);
    free(mixed);
}
