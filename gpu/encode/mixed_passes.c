#include "gpu/encode/mixed_passes.h"

#include "base/reals.h"
#include "gpu/encode/mixed_stages.h"

#include <stdlib.h>

static bool is_trained(const qs_stage_draft *own) {
    for (unsigned i = 0; i < QS_STAGE_OPS; i++)
        if (own->ops[i] && own->ops[i]->trained)
            return true;
    return false;
}

/* The wires of a pass in the order of their digits, and the digit of each wire. */
typedef struct tile {
    uint64_t order;
    unsigned digits[QS_MAX_MIXED_WIRES];
} tile;

/* A tile's highest wire becomes digit 1, so that neighbouring work-items have neighbouring indices
 * outside the stages. */
static tile tile_of(const qs_mixed_encoder *self, uint32_t wire_set) {
    const uint32_t all = (1U << self->program->n_wires) - 1, highest = qs_pivot_of(wire_set);
    const uint32_t in_turn[] = {1, highest, wire_set & ~highest & ~1U, all & ~wire_set};
    tile made = {0};
    for (unsigned i = 0, digit = 0; i < QS_COUNT(in_turn); i++) {
        for (uint32_t left = in_turn[i]; left; left &= left - 1, digit++) {
            made.digits[qs_lowest_bit(left)] = digit;
            made.order |= (uint64_t)qs_lowest_bit(left) << 4 * digit;
        }
    }
    return made;
}

/* The offset in bytes of the cell that has the digits k % 4 and k / 4 at these two places. */
static unsigned cell_offset(const qs_mixed_encoder *self, unsigned first, unsigned second,
                            unsigned k) {
    const unsigned position = k % QS_DIGITS << 2 * first | k / QS_DIGITS << 2 * second;
    return QS_MIXED_CELL(position) * (unsigned)qs_real_size(self->precision);
}

/* A stage without ops, whose registers have these two digits. */
static qs_mixed_stage on_digits(const qs_mixed_encoder *self, unsigned first, unsigned second,
                                unsigned permutation) {
    const unsigned lower = 0xffU << 2 * qs_min(first, second) & 0xffU;
    const unsigned higher = 0xfffU << 2 * qs_max(first, second) & 0xfffU;
    qs_mixed_stage made = {.code = lower << QS_LOWER_MASK_SHIFT | higher << QS_HIGHER_MASK_SHIFT};
    for (unsigned bit = 0; bit < QS_GPU_MANY_REGISTER_BITS; bit++) {
        const unsigned k = 1U << bit, half = bit % 2 * 16;
        made.before[bit / 2] |= cell_offset(self, first, second, QS_PERMUTED(permutation, k))
                                << half;
        made.after[bit / 2] |= cell_offset(self, first, second, k) << half;
    }
    return made;
}

static qs_status add_matrix(const qs_mixed_encoder *self, const qs_mixed_op *op,
                            qs_mixed_stage *out) {
    const double *by_rows = self->program->constants.items + op->entries;
    double by_columns[QS_TWO_WIRE_ENTRIES];
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++)
        by_columns[e] =
            by_rows[e % QS_MIXED_REGISTERS * QS_MIXED_REGISTERS + e / QS_MIXED_REGISTERS];
    out->code |= QS_STAGE_MULTIPLIES;
    return qs_gpu_add_reals(self->constants, by_columns, QS_TWO_WIRE_ENTRIES, self->precision,
                            &out->entries[QS_ON_BOTH], self->err);
}

static qs_status encode_stage(const qs_mixed_encoder *self, const qs_stage_draft *own,
                              const tile *in, qs_mixed_stage *out) {
    const unsigned first = in->digits[own->wires[0]];
    const qs_mixed_op *on_both = own->ops[QS_ON_BOTH];
    const bool permutes = on_both && on_both->kind == QS_MIXED_PERMUTATION;
    *out = on_digits(self, first, own->wires[1] == QS_NONE ? !first : in->digits[own->wires[1]],
                     permutes ? on_both->permutation : QS_PERMUTE_NOT);
    if (on_both && !permutes)
        QS_TRY(add_matrix(self, on_both, out));
    for (unsigned i = 0; i < QS_STAGE_OPS; i++) {
        const qs_mixed_op *op = own->ops[i];
        if (!op || op->kind == QS_MIXED_TWO_WIRE)
            continue;
        out->code |= (QS_STAGE_HAS | (op->table == QS_ROW_TABLE ? QS_STAGE_PER_ROW : 0U) |
                      (op->trained ? QS_STAGE_TRAINS : 0U))
                     << i;
        out->entries[i] = op->table == QS_CONSTANT_TABLE
                              ? self->copies[op - self->program->ops.items]
                              : self->tables[op->table] + op->entries;
    }
    return QS_OK;
}

/* Lists the slopes that the sums of a pass give, for its shared or its per-row ops. */
static qs_status add_destinations(const qs_mixed_encoder *self, const qs_stage_draft *own,
                                  size_t count, qs_table table, qs_gpu_slope_sums *out) {
    QS_ARRAY(uint32_t) list = {0};
    qs_status status = QS_OK;
    for (size_t i = count * QS_STAGE_OPS; status == QS_OK && i--;) {
        const qs_mixed_op *op = own[i / QS_STAGE_OPS].ops[i % QS_STAGE_OPS];
        if (!op || !op->trained || op->table != table)
            continue;
        uint32_t slopes[QS_MIXED_REGISTERS];
        for (uint32_t k = 0; k < QS_MIXED_REGISTERS; k++)
            slopes[k] = op->kind == QS_MIXED_PERMUTATION ? op->slopes + k
                        : k % 4 < QS_AXES                ? op->slopes + k % 4 * 4 + k / 4
                                                         : QS_NONE;
        status = qs_array_append(&list, slopes, QS_MIXED_REGISTERS, self->err);
    }
    out->width = (unsigned)list.count;
    if (status == QS_OK && list.count)
        status = qs_gpu_add_array(self->constants, list, &out->destinations, self->err);
    free(list.items);
    return status;
}

static qs_status encode_pass(const qs_mixed_encoder *self, const qs_stage_draft *own, size_t count,
                             uint32_t wire_set, qs_gpu_mixed_pass *out) {
    const tile in = tile_of(self, wire_set);
    *out = (qs_gpu_mixed_pass){.order = in.order, .n_stages = (unsigned)count};
    qs_mixed_stage *encoded = calloc(count + 2, sizeof *encoded);
    if (!encoded)
        return qs_fail_memory(self->err, "a plan");
    encoded[0] = encoded[count + 1] = on_digits(self, 0, 1, QS_PERMUTE_NOT);
    qs_status status = QS_OK;
    for (unsigned number = 1; status == QS_OK && number <= count; number++) {
        status = encode_stage(self, &own[number - 1], &in, &encoded[number]);
        if (is_trained(&own[number - 1])) {
            out->first_trained = out->trained ? out->first_trained : number;
            out->last_trained = number;
            out->trained = true;
            out->depth++;
        }
    }
    if (status == QS_OK)
        status = qs_gpu_add_bytes(self->constants, encoded, (count + 2) * sizeof *encoded,
                                  &out->stages, self->err);
    free(encoded);
    QS_TRY(status);
    QS_TRY(add_destinations(self, own, count, QS_SHARED_TABLE, &out->sums[false]));
    return add_destinations(self, own, count, QS_ROW_TABLE, &out->sums[true]);
}

qs_status qs_gpu_empty_mixed_pass(const qs_mixed_encoder *self, qs_gpu_mixed_pass *out) {
    return encode_pass(self, NULL, 0, (1U << self->tile_wires) - 1, out);
}

/* Appends the passes for stages that share a tile. There are several if the stack is too short. */
static qs_status add_passes(const qs_mixed_encoder *self, const qs_stage_draft *own, size_t count,
                            uint32_t wire_set, qs_gpu_mixed_sweep *sweep) {
    qs_gpu_mixed_pass pass;
    if (qs_stage_contracts(own)) {
        QS_TRY(qs_gpu_empty_mixed_pass(self, &pass));
        pass.contractions = own->ops[QS_ON_BOTH];
        pass.trained = pass.contractions->trained;
        return qs_array_push(&sweep->passes, self->err, pass);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (unsigned depth = 0; end < count; end++) {
            depth += is_trained(&own[end]);
            if (depth > self->most_depth)
                break;
        }
        QS_TRY(encode_pass(self, own + first, end - first, wire_set, &pass));
        QS_TRY(qs_array_push(&sweep->passes, self->err, pass));
    }
    return QS_OK;
}

qs_status qs_gpu_add_mixed_passes(const qs_mixed_encoder *self, qs_mixed_range ops,
                                  qs_gpu_mixed_sweep *sweep) {
    qs_stage_drafts stages = {0};
    qs_status status = qs_gpu_list_stages(self->program, ops, &stages, self->err);
    for (size_t first = 0, count = 0; status == QS_OK && first < stages.count; first += count) {
        uint32_t wire_set = 0;
        count = qs_gpu_choose_tile(stages.items + first, stages.count - first,
                                   self->program->n_wires, self->tile_wires, &wire_set);
        status = add_passes(self, stages.items + first, count, wire_set, sweep);
    }
    free(stages.items);
    return status;
}
