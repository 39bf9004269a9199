#include "gpu/encode/mixed_passes.h"

#include "base/reals.h"
#include "gpu/encode/mixed_exchange.h"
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

/* Gives the position from which some permutations take the coefficient at a position. Unless
 * `factor` is NULL, they must be constant, and it is multiplied by their factors. */
static uint32_t source_of(const qs_mixed_encoder *self, const tile *in,
                          const qs_mixed_op *const *permutations, size_t count, uint32_t position,
                          double *factor) {
    while (count--) {
        const qs_mixed_op *op = permutations[count];
        const unsigned first = 2 * in->digits[op->wires[0]], second = 2 * in->digits[op->wires[1]];
        const unsigned k = (position >> first & 3) + QS_DIGITS * (position >> second & 3);
        const unsigned source = QS_PERMUTED(op->permutation, k), change = k ^ source;
        position ^= change % QS_DIGITS << first | change / QS_DIGITS << second;
        if (factor)
            *factor *= self->program->constants.items[op->entries + k];
    }
    return position;
}

static qs_status add_table(const qs_mixed_encoder *self, const tile *in,
                           const qs_mixed_op *const *permutations, size_t count,
                           const qs_mixed_layout *layout, qs_mixed_stage *out) {
    const uint32_t size = 1U << 2 * self->tile_wires, members = size / QS_MIXED_REGISTERS;
    double *factors = malloc(size * sizeof *factors);
    if (!factors)
        return qs_fail_memory(self->err, "a plan");
    for (uint32_t e = 0; e < size; e++) {
        const uint32_t k = e % 4 + e / 4 / members * 4, member = e / 4 % members;
        factors[e] = 1;
        source_of(self, in, permutations, count,
                  qs_combine(layout->of_bit, k << self->group_bits | member), &factors[e]);
    }
    out->code |= QS_STAGE_HAS_TABLE;
    const qs_status status = qs_gpu_add_reals(self->constants, factors, size, self->precision,
                                              &out->entries[QS_ON_BOTH], self->err);
    free(factors);
    return status;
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

/* A stage without a wire of its own takes the digits of a state outside the stages. */
static qs_mixed_layout layout_of(const qs_mixed_encoder *self, const qs_stage_draft *own,
                                 const tile *in) {
    const unsigned first = own->wires[0] == QS_NONE ? 0 : in->digits[own->wires[0]];
    return qs_gpu_mixed_layout(self->group_bits, first,
                               own->wires[1] == QS_NONE ? !first : in->digits[own->wires[1]]);
}

/* `layout` is that of the stage before, and becomes this stage's. */
static qs_status encode_stage(const qs_mixed_encoder *self, const qs_stage_draft *own,
                              const qs_mixed_op *const *tabled, const tile *in,
                              qs_mixed_layout *layout, qs_mixed_stage *out) {
    const qs_mixed_op *const *on_both = &own->ops[QS_ON_BOTH];
    const bool multiplies = *on_both && (*on_both)->kind == QS_MIXED_TWO_WIRE;
    const qs_mixed_op *const *permutations =
        own->tabled.count ? tabled + own->tabled.first : on_both;
    const size_t count = own->tabled.count + (*on_both && !multiplies);
    const qs_mixed_layout before = *layout;
    qs_mixed_layout sources = *layout = layout_of(self, own, in);
    for (unsigned bit = 0; bit < QS_COUNT(sources.of_bit); bit++)
        sources.of_bit[bit] = source_of(self, in, permutations, count, sources.of_bit[bit], NULL);
    qs_gpu_place_mixed_exchange(&before, &sources, qs_real_size(self->precision), out);
    if (multiplies)
        QS_TRY(add_matrix(self, *on_both, out));
    if (own->tabled.count)
        QS_TRY(add_table(self, in, permutations, count, layout, out));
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

/* Encodes some drafts, and after them a stage that returns to the registers outside the stages. A
 * last draft that has only a table does that itself. */
static qs_status encode_pass(const qs_mixed_encoder *self, const qs_stage_draft *own, size_t count,
                             const qs_mixed_op *const *tabled, uint32_t wire_set,
                             qs_gpu_mixed_pass *out) {
    static const qs_stage_draft last = {.wires = {QS_NONE, QS_NONE}};
    const tile in = tile_of(self, wire_set);
    const unsigned n_stages = (unsigned)count + (!count || own[count - 1].wires[0] != QS_NONE);
    *out = (qs_gpu_mixed_pass){.order = in.order, .n_stages = n_stages, .has_ops = count};
    qs_mixed_stage *encoded = calloc(n_stages, sizeof *encoded);
    if (!encoded)
        return qs_fail_memory(self->err, "a plan");
    qs_mixed_layout layout = layout_of(self, &last, &in);
    qs_status status = QS_OK;
    for (unsigned i = 0; status == QS_OK && i < n_stages; i++) {
        status = encode_stage(self, i < count ? &own[i] : &last, tabled, &in, &layout, &encoded[i]);
        if (out->trained && out->last_trained + 1 == i)
            encoded[i].code |= QS_STAGE_FOLLOWS_TRAINED;
        if (encoded[i].code & QS_STAGE_TRAINS_ANY) {
            out->first_trained = out->trained ? out->first_trained : i;
            out->last_trained = i;
            out->trained = true;
            out->depth++;
        }
    }
    if (status == QS_OK)
        status = qs_gpu_add_bytes(self->constants, encoded, n_stages * sizeof *encoded,
                                  &out->stages, self->err);
    free(encoded);
    QS_TRY(status);
    QS_TRY(add_destinations(self, own, count, QS_SHARED_TABLE, &out->sums[false]));
    return add_destinations(self, own, count, QS_ROW_TABLE, &out->sums[true]);
}

qs_status qs_gpu_empty_mixed_pass(const qs_mixed_encoder *self, qs_gpu_mixed_pass *out) {
    return encode_pass(self, NULL, 0, NULL, (1U << self->tile_wires) - 1, out);
}

/* Appends the passes for the next ops, and gives the number of those in `taken`. Ops that share a
 * tile take several passes if the stack is too short for them. */
static qs_status add_passes(const qs_mixed_encoder *self, const qs_mixed_op **ops, size_t count,
                            qs_stage_drafts *drafts, qs_gpu_mixed_sweep *sweep, size_t *taken) {
    qs_gpu_mixed_pass pass;
    if (ops[0]->kind == QS_MIXED_CONTRACTIONS) {
        *taken = 1;
        QS_TRY(qs_gpu_empty_mixed_pass(self, &pass));
        pass.contractions = ops[0];
        pass.trained = ops[0]->trained;
        return qs_array_push(&sweep->passes, self->err, pass);
    }
    uint32_t wire_set = 0;
    *taken = qs_gpu_choose_tile(ops, count, self->program->n_wires, self->tile_wires, &wire_set);
    QS_TRY(qs_gpu_draft_stages(ops, *taken, drafts, self->err));
    const qs_stage_draft *stages = drafts->stages.items;
    for (size_t first = 0, end = 0; first < drafts->stages.count; first = end) {
        for (unsigned depth = 0; end < drafts->stages.count; end++) {
            depth += is_trained(&stages[end]);
            if (depth > self->most_depth)
                break;
        }
        QS_TRY(
            encode_pass(self, stages + first, end - first, drafts->tabled.items, wire_set, &pass));
        QS_TRY(qs_array_push(&sweep->passes, self->err, pass));
    }
    return QS_OK;
}

qs_status qs_gpu_add_mixed_passes(const qs_mixed_encoder *self, qs_mixed_range range,
                                  qs_gpu_mixed_sweep *sweep) {
    QS_ARRAY(const qs_mixed_op *) ops = {0};
    qs_stage_drafts drafts = {.tables_left = self->most_table_reals >> 2 * self->tile_wires};
    qs_status status = QS_OK;
    for (uint32_t i = 0; status == QS_OK && i < range.count; i++)
        status = qs_array_push(&ops, self->err, &self->program->ops.items[range.first + i]);
    for (size_t first = 0, taken = 0; status == QS_OK && first < ops.count; first += taken)
        status = add_passes(self, ops.items + first, ops.count - first, &drafts, sweep, &taken);
    free(ops.items);
    free(drafts.stages.items);
    free(drafts.tabled.items);
    return status;
}
