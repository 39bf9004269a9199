#include "gpu/encode/joins.h"

#include <stdlib.h>

enum {
    BLOCK_SIZE = QS_GPU_MANY_REGISTER_BITS,
    LINE_REALS = 32,      /* a table begins on a cache line */
    MOST_IN_ALL = 4 << 20 /* reals, so that the tables stay in a GPU's cache */
};

/* Consecutive blocks of the emitter's `blocks`. */
typedef struct layer {
    const qs_gpu_emitted_block *first;
    unsigned count;
} layer;

typedef struct joiner {
    qs_gpu_emitter *emitter;
    qs_instruction *code; /* the sweep without joined diagonals */
    size_t n_copied;      /* the instructions of `code` that are in the new sweep */
    bool backward;
} joiner;

static unsigned action_at(const joiner *self, size_t index) {
    return self->code[index].code & QS_DO_MASK;
}

/* Whether a diagonal can move over the instructions from `first` up to `end`. A trained phase needs
 * normalised states, which there are only between layers. */
static bool can_cross(const joiner *self, size_t first, size_t end, bool between_layers) {
    for (size_t i = first; i < end; i++) {
        const unsigned action = action_at(self, i);
        if (action != QS_DO_EXCHANGE && action != QS_DO_FLUSH &&
            !(between_layers && (action == QS_DO_PHASE || action == QS_DO_SIGNS)))
            return false;
    }
    return true;
}

static bool is_applied(const joiner *self, const qs_gpu_emitted_block *block) {
    return !self->backward || self->code[block->instruction].code & QS_IS_UNDONE;
}

/* Whether a block can share a table with the one before it. */
static bool follows(const joiner *self, const qs_gpu_emitted_block *block, bool between_layers) {
    return is_applied(self, block - 1) && is_applied(self, block) &&
           can_cross(self, block[-1].instruction + 1, block->instruction, between_layers);
}

static bool commutes_with(const qs_gpu_emitted_block *block, layer others) {
    for (const qs_gpu_emitted_block *other = others.first; other < others.first + others.count;
         other++)
        for (unsigned b = 0; b < BLOCK_SIZE; b++)
            if (qs_dot_each(other->x_masks, BLOCK_SIZE, block->z_masks[b]) ||
                qs_dot_each(other->z_masks, BLOCK_SIZE, block->x_masks[b]))
                return false;
    return true;
}

static layer find_layer(const joiner *self, const qs_gpu_emitted_block *first,
                        const qs_gpu_emitted_block *end) {
    const unsigned most = self->emitter->code->module.wide ? 1 : QS_MOST_JOINED / 2;
    layer found = {first, 1};
    while (found.count < most && first + found.count < end &&
           follows(self, first + found.count, false) && commutes_with(first + found.count, found))
        found.count++;
    return found;
}

static qs_status copy_up_to(joiner *self, size_t end) {
    const size_t first = self->n_copied;
    self->n_copied = end;
    return qs_array_append(&self->emitter->instructions, self->code + first, end - first,
                           self->emitter->err);
}

static unsigned table_reals(const qs_gpu_code *code) {
    return (2U << code->blocks.table_bits) + QS_MOST_JOINED * QS_TURN_REALS;
}

/* A table takes the place of several blocks in the scratch. */
static qs_status reserve_table(joiner *self, unsigned *offset) {
    static const uint32_t no_rotations[BLOCK_SIZE] = {QS_NONE, QS_NONE, QS_NONE, QS_NONE};
    qs_gpu_emitter *emitter = self->emitter;
    unsigned *count = &emitter->code->blocks.count;
    *offset = (unsigned)qs_round_up((size_t)*count * QS_BLOCK_REALS, LINE_REALS);
    for (; *count * QS_BLOCK_REALS < *offset + table_reals(emitter->code); ++*count)
        QS_TRY(
            qs_array_append(&emitter->block_quaternions, no_rotations, BLOCK_SIZE, emitter->err));
    return QS_OK;
}

/* Moves the opening or the closing diagonals of a layer into a table that is applied in `layout`.
 * A wide circuit's table has one row for each value of the opening block's register bits, and its
 * columns are the rest of the closing block's, which `selectors` then picks. */
static void add_parts(joiner *self, layer blocks, bool opening, const qs_layout *layout,
                      qs_joined_diagonal *joined, qs_table_selectors *selectors) {
    const qs_gpu_addresses *addresses = self->emitter->addresses;
    const unsigned column_bits = self->emitter->code->blocks.table_bits - BLOCK_SIZE;
    const bool wide = self->emitter->code->module.wide;
    for (const qs_gpu_emitted_block *block = blocks.first; block < blocks.first + blocks.count;
         block++) {
        qs_instruction *instruction = &self->code[block->instruction];
        qs_joined_part part = {instruction->number, opening == self->backward, {0}};
        for (unsigned b = 0; b < BLOCK_SIZE; b++) {
            const uint32_t registers = qs_gpu_register_mask(addresses, layout, block->z_masks[b]);
            const uint32_t places = qs_gpu_place_mask(addresses, layout, block->z_masks[b]);
            part.masks[b] = registers << column_bits | (!wide ? places : opening ? 0 : 1U << b);
            if (opening)
                selectors->rows.of_bit[b] = places;
            else
                selectors->columns.of_bit[b] =
                    places ^ qs_combine(selectors->rows.of_bit, registers);
        }
        instruction->code |= opening ? QS_LACKS_OPENING : QS_LACKS_CLOSING;
        if (opening)
            instruction->detail = joined->table + (2U << self->emitter->code->blocks.table_bits) +
                                  QS_TURN_REALS * joined->count;
        joined->parts[joined->count++] = part;
    }
}

/* Puts a table just before the first block that it opens or, if there is none, just after the last
 * that it closes. The blocks that it closes must not have been copied yet. */
static qs_status add_table(joiner *self, layer closed, layer opened) {
    qs_gpu_emitter *emitter = self->emitter;
    const qs_gpu_emitted_block *beside =
        opened.count ? opened.first : closed.first + closed.count - 1;
    qs_joined_diagonal joined = {0};
    qs_table_selectors selectors = {{{0}}, {{0}}};
    QS_TRY(reserve_table(self, &joined.table));
    add_parts(self, opened, true, &beside->layout, &joined, &selectors);
    add_parts(self, closed, false, &beside->layout, &joined, &selectors);
    QS_TRY(qs_array_push(&emitter->joined, emitter->err, joined));
    qs_instruction table = {.code = QS_DO_DIAGONAL, .number = joined.table};
    if (emitter->code->module.wide)
        QS_TRY(qs_gpu_add_bytes(emitter->constants, &selectors, sizeof selectors, &table.list,
                                emitter->err));
    QS_TRY(copy_up_to(self, beside->instruction + !opened.count));
    return qs_array_push(&emitter->instructions, emitter->err, table);
}

static bool has_room(const qs_gpu_emitter *emitter) {
    return (emitter->joined.count + 1) * table_reals(emitter->code) <= MOST_IN_ALL;
}

/* A single block keeps a diagonal that it cannot share. */
static qs_status join_all(joiner *self, size_t n_instructions) {
    const qs_gpu_emitted_block *next = self->emitter->blocks.items,
                               *end = next + self->emitter->blocks.count;
    layer previous = {next, 0};
    while (next < end && has_room(self->emitter)) {
        if (previous.count && !follows(self, next, true)) {
            if (previous.count > 1)
                QS_TRY(add_table(self, previous, (layer){next, 0}));
            previous.count = 0;
        }
        const layer current = find_layer(self, next, end);
        if (previous.count || current.count > 1)
            QS_TRY(add_table(self, previous, current));
        previous = current;
        next += current.count;
    }
    if (previous.count > 1)
        QS_TRY(add_table(self, previous, (layer){next, 0}));
    return copy_up_to(self, n_instructions);
}

/* A real state's blocks have no diagonals, and under a memory cap the tables might not fit. */
qs_status qs_gpu_join_diagonals(qs_gpu_emitter *emitter, bool backward) {
    qs_gpu_code *code = emitter->code;
    if (code->module.real || code->capped || emitter->blocks.count < 2)
        return QS_OK;
    code->blocks.table_bits = BLOCK_SIZE + (code->module.wide ? BLOCK_SIZE : code->shape.team_bits);
    joiner self = {emitter, emitter->instructions.items, 0, backward};
    const size_t n_instructions = emitter->instructions.count;
    emitter->instructions.items = NULL;
    emitter->instructions.count = emitter->instructions.capacity = 0;
    const qs_status status = join_all(&self, n_instructions);
    free(self.code);
    return status;
}
