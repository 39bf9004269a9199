#include "gpu/encode/mixed_stages.h"

/* Counts the ops that can run next on the `usable` wires and, with `moves`, moves them to the
 * front. An op that has to wait makes its wires unusable. */
static size_t gather(const qs_mixed_op **ops, size_t count, uint32_t usable, bool moves) {
    enum { MOST_WAITING = 256 }; /* this keeps the cost linear in the circuit's length */
    size_t taken = 0;
    for (size_t i = 0; usable && i < count && i - taken < MOST_WAITING; i++) {
        const qs_mixed_op *op = ops[i];
        if (op->wire_set & ~usable || op->kind == QS_MIXED_CONTRACTIONS) {
            usable &= ~op->wire_set;
            continue;
        }
        for (size_t k = i; moves && k > taken; k--) {
            ops[k] = ops[k - 1];
            ops[k - 1] = op;
        }
        taken++;
    }
    return taken;
}

/* With wires 0 and 1, a tile consists of runs of 16 consecutive coefficients. There are at most 715
 * ways to choose the others. */
size_t qs_gpu_choose_tile(const qs_mixed_op **ops, size_t count, unsigned n_wires,
                          unsigned tile_wires, uint32_t *wire_set) {
    size_t most = 0;
    for (uint32_t tried = 3; tried >> n_wires == 0; tried += 4) {
        const size_t taken =
            qs_bit_count(tried) == tile_wires ? gather(ops, count, tried, false) : 0;
        if (taken > most) {
            most = taken;
            *wire_set = tried;
        }
    }
    return gather(ops, count, *wire_set, true);
}

/* The ops that have no stage yet. Those on wire q begin at number next[q]. */
typedef struct queue {
    const qs_mixed_op *const *ops;
    size_t count, left;
    size_t next[QS_MAX_MIXED_WIRES];
} queue;

static void skip_others(queue *self, unsigned wire) {
    while (self->next[wire] < self->count && !(self->ops[self->next[wire]]->wire_set >> wire & 1))
        self->next[wire]++;
}

static const qs_mixed_op *take(queue *self, const qs_mixed_op *op) {
    for (uint32_t wires = op->wire_set; wires; wires &= wires - 1) {
        self->next[qs_lowest_bit(wires)]++;
        skip_others(self, qs_lowest_bit(wires));
    }
    self->left--;
    return op;
}

typedef enum sort { ON_ONE_WIRE, FOR_A_TABLE, ON_TWO_WIRES } sort;

/* Gives the earliest op of a sort that waits for no other and is on one of the wires, or NULL. */
static const qs_mixed_op *find_ready(const queue *self, sort wanted, uint32_t wires, bool tables) {
    size_t best = self->count;
    for (unsigned q = 0; q < QS_MAX_MIXED_WIRES; q++) {
        const size_t i = self->next[q];
        if (i >= best || !(wires >> q & 1))
            continue;
        const qs_mixed_op *op = self->ops[i];
        const bool is_constant = op->kind == QS_MIXED_PERMUTATION && op->table == QS_CONSTANT_TABLE;
        const sort own = op->kind == QS_MIXED_ONE_WIRE ? ON_ONE_WIRE
                         : tables && is_constant       ? FOR_A_TABLE
                                                       : ON_TWO_WIRES;
        if (own == wanted &&
            (own == ON_ONE_WIRE || self->next[op->wires[0]] == self->next[op->wires[1]]))
            best = i;
    }
    return best < self->count ? self->ops[best] : NULL;
}

/* How many one-wire ops on these wires a stage could have now. */
static unsigned count_ready(const queue *self, uint32_t wires) {
    const qs_mixed_op *first = find_ready(self, ON_ONE_WIRE, wires, false);
    return first ? 1U + (find_ready(self, ON_ONE_WIRE, wires & ~first->wire_set, false) != NULL)
                 : 0;
}

/* The stage of a two-wire op that has been taken, with the one-wire ops that follow it. */
static qs_stage_draft around(queue *self, const qs_mixed_op *op) {
    qs_stage_draft stage = {.ops[QS_ON_BOTH] = op, .wires = {op->wires[0], op->wires[1]}};
    for (unsigned i = 0; i < 2 && !op->trained; i++) {
        const qs_mixed_op *next = find_ready(self, ON_ONE_WIRE, 1U << op->wires[i], false);
        stage.ops[QS_ON_FIRST + i] = next ? take(self, next) : NULL;
    }
    return stage;
}

/* Permutations wait as long as a stage can have two one-wire ops without them, so that a table
 * takes as many as possible. A layer of rotations and CNOTs then has one stage for every two wires.
 */
static qs_status next_stage(queue *self, qs_stage_drafts *out, qs_stage_draft *stage,
                            qs_error *err) {
    const bool tables = out->tables_left;
    const qs_mixed_op *op = find_ready(self, ON_TWO_WIRES, ~0U, tables);
    if (op) {
        *stage = around(self, take(self, op));
        return QS_OK;
    }
    const size_t first = out->tabled.count;
    if (count_ready(self, ~0U) < 2)
        while ((op = find_ready(self, FOR_A_TABLE, ~0U, tables)))
            QS_TRY(qs_array_push(&out->tabled, err, take(self, op)));
    const size_t count = out->tabled.count - first;
    /* A single permutation gets a table only if that saves a stage, as it does at a pass's end. */
    if (count == 1 && self->left &&
        count_ready(self, out->tabled.items[first]->wire_set) == count_ready(self, ~0U)) {
        *stage = around(self, out->tabled.items[first]);
        return QS_OK;
    }
    out->tables_left -= count > 0;
    *stage =
        (qs_stage_draft){.wires = {QS_NONE, QS_NONE}, .tabled = {(uint32_t)first, (uint32_t)count}};
    uint32_t wires = ~0U;
    for (unsigned i = 0; i < 2 && (op = find_ready(self, ON_ONE_WIRE, wires, tables)); i++) {
        stage->ops[QS_ON_FIRST + i] = take(self, op);
        stage->wires[i] = op->wires[0];
        wires &= ~op->wire_set;
    }
    return QS_OK;
}

qs_status qs_gpu_draft_stages(const qs_mixed_op *const *ops, size_t count, qs_stage_drafts *out,
                              qs_error *err) {
    queue self = {ops, count, .left = count};
    for (unsigned q = 0; q < QS_MAX_MIXED_WIRES; q++)
        skip_others(&self, q);
    out->stages.count = out->tabled.count = 0;
    while (self.left) {
        qs_stage_draft stage;
        QS_TRY(next_stage(&self, out, &stage, err));
        QS_TRY(qs_array_push(&out->stages, err, stage));
    }
    return QS_OK;
}
