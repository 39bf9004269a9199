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

/* Adds a bank to a set of banks that is closed under XOR. */
static uint32_t extend_span(uint32_t span, uint32_t bank) {
    for (uint32_t member = 0; member < BANKS; member++)
        span |= (span >> member & 1) << (member ^ bank);
    return span;
}

/* `reads` are how the cell changes with each of the reader's bank bits. */
static swizzle find_swizzle(const uint32_t *reads) {
    /* Eliminate, until each vector has either a high bit of its own or none at all. */
    uint32_t vectors[BANK_BITS], pivots[BANK_BITS];
    for (unsigned i = 0; i < BANK_BITS; i++)
        vectors[i] = reads[i];
    for (unsigned i = 0; i < BANK_BITS; i++) {
        const uint32_t high = vectors[i] & ~(BANKS - 1U);
        pivots[i] = high & -high;
        for (unsigned k = 0; k < BANK_BITS; k++)
            if (k != i && vectors[k] & pivots[i])
                vectors[k] ^= vectors[i];
    }
    /* Those with none have independent banks already. Send each other one to a new bank. */
    uint32_t span = 1;
    for (unsigned i = 0; i < BANK_BITS; i++)
        if (!pivots[i])
            span = extend_span(span, vectors[i]);
    swizzle found = {{0}};
    for (unsigned i = 0; i < BANK_BITS; i++) {
        if (!pivots[i])
            continue;
        const uint32_t bank = qs_lowest_bit(~span);
        found.flips[qs_lowest_bit(pivots[i])] = vectors[i] % BANKS ^ bank;
        span = extend_span(span, bank);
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
