/* A cell's number is its writer's register and item, with a linear function of its high bits XORed
 * into the low ones, which choose the bank. Any such function keeps the writers apart; this file
 * finds one that keeps the readers apart too. */
#include "gpu/encode/exchange.h"

#include "gpu/driver.h"

/* Local memory serves 16 neighbouring items at once if their 8-byte cells are in different banks.
 */
enum { BANK_BITS = 4, BANKS = 1 << BANK_BITS, CELL_BYTES = 8 };

/* The bank bits to flip for each bit of a cell's number. */
typedef struct swizzle {
    uint32_t flips[QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_REGISTER_BITS];
} swizzle;

/* `reads` are how the cell changes with each of the reader's bank bits. */
static swizzle find_swizzle(const uint32_t *reads) {
    qs_span changes = {.capacity = BANK_BITS}, banks = {.capacity = BANK_BITS};
    for (unsigned i = 0; i < BANK_BITS; i++)
        qs_span_include(&changes, reads[i]);
    /* In the reduced basis, the changes of the bank bits alone come first, and are independent.
     * Each other change has a high bit of its own, its pivot, whose flips can send it to a new
     * bank. */
    swizzle found = {{0}};
    for (unsigned i = 0; i < changes.count; i++) {
        const uint32_t change = changes.basis[i];
        const uint32_t bank =
            change < BANKS ? change : 1U << qs_lowest_bit(~qs_span_pivots(&banks));
        found.flips[qs_lowest_bit(qs_pivot_of(change))] = change % BANKS ^ bank;
        qs_span_include(&banks, bank);
    }
    return found;
}

static uint32_t address_of(const swizzle *by, uint32_t cell) {
    return CELL_BYTES * (cell ^ qs_combine(by->flips, cell));
}

/* How the cell changes with each bit of an item's number, and of a register's. */
typedef struct moves {
    uint32_t items[QS_GPU_MAX_GROUP_BITS], slots[QS_GPU_MANY_REGISTER_BITS];
} moves;

/* For items that hold the layout `own`, where those that write hold `written`. */
static moves find_moves(qs_gpu_shape shape, const qs_layout *written, const qs_layout *own) {
    moves found = {{0}, {0}};
    for (unsigned b = 0; b < QS_GPU_MAX_GROUP_BITS; b++)
        found.items[b] =
            b < shape.team_bits
                ? qs_gpu_cell(shape,
                              qs_layout_position(written, own->x_mask[shape.register_bits + b]))
                : 1U << b;
    for (unsigned s = 0; s < shape.register_bits; s++)
        found.slots[s] = qs_gpu_cell(shape, qs_layout_position(written, own->x_mask[s]));
    return found;
}

static qs_cell_map map_of(const swizzle *by, const moves *each) {
    qs_cell_map map;
    for (unsigned s = 0; s < QS_GPU_MANY_REGISTER_BITS; s++)
        map.slots.of_slot[s] = address_of(by, each->slots[s]);
    for (uint32_t nibble = 0; nibble < QS_COUNT(map.low_nibble); nibble++) {
        map.low_nibble[nibble] = address_of(by, qs_combine(each->items, nibble));
        map.high_nibble[nibble] = address_of(by, qs_combine(each->items, nibble << 4));
    }
    return map;
}

qs_exchange qs_gpu_exchange(qs_gpu_shape shape, const qs_layout *from, const qs_layout *to) {
    const moves writes = find_moves(shape, from, from), reads = find_moves(shape, from, to);
    const swizzle by = find_swizzle(reads.items);
    return (qs_exchange){map_of(&by, &writes), map_of(&by, &reads)};
}
