/* Register j of work-item i is written to a swizzled cell:
 *
 *     c ^ qs_combine(flips, c),  where c = j << group_bits | i.
 *
 * The lowest four bits of a cell choose its bank. `flips` is a linear map from the higher bits of c
 * to those four. With any such map, 16 neighbouring work-items write to 16 different banks. This
 * file finds a map with which they also read from 16 different banks. For a real state, whose cells
 * are half as large, those numbers are five and 32. */
#include "gpu/encode/exchange.h"

#include "gpu/driver.h"

/* Local memory serves 2^7 bytes at once, to neighbouring work-items whose cells are in different
 * banks. */
enum { SERVED_BITS = 7 };

/* flips[b] has the bank bits to flip if bit b of c is set. */
typedef struct swizzle {
    uint32_t flips[QS_GPU_MAX_GROUP_BITS + QS_GPU_MANY_REGISTER_BITS];
    unsigned cell_bits; /* a cell has 2^cell_bits bytes */
} swizzle;

/* reads[b] is what changes in c when bit b of the reading work-item's number changes. The swizzle
 * must map as many of those changes as there are bank bits, from the lowest, to linearly
 * independent banks. */
static swizzle find_swizzle(const uint32_t *reads, unsigned cell_bits) {
    const unsigned bank_bits = SERVED_BITS - cell_bits, n_banks = 1U << bank_bits;
    qs_span changes = {.capacity = bank_bits}, banks = {.capacity = bank_bits};
    for (unsigned i = 0; i < bank_bits; i++)
        qs_span_include(&changes, reads[i]);
    /* In the reduced basis, the changes that touch only bank bits come first, and are independent
     * already. Every other change has a higher bit of its own, its pivot. The flips of that bit
     * send the change to a bank outside the span of the banks so far. */
    swizzle found = {.cell_bits = cell_bits};
    for (unsigned i = 0; i < changes.count; i++) {
        const uint32_t change = changes.basis[i];
        const uint32_t bank =
            change < n_banks ? change : 1U << qs_lowest_bit(~qs_span_pivots(&banks));
        found.flips[qs_lowest_bit(qs_pivot_of(change))] = change % n_banks ^ bank;
        qs_span_include(&banks, bank);
    }
    return found;
}

static uint32_t address_of(const swizzle *by, uint32_t cell) {
    return (cell ^ qs_combine(by->flips, cell)) << by->cell_bits;
}

/* What changes in c with each bit of a work-item's number, and with each register bit. */
typedef struct moves {
    uint32_t items[QS_GPU_MAX_GROUP_BITS], registers[QS_GPU_MANY_REGISTER_BITS];
} moves;

/* The moves of work-items that hold the layout `own`, in a buffer that was written from the layout
 * `written`. */
static moves find_moves(qs_gpu_shape shape, const qs_layout *written, const qs_layout *own) {
    moves found = {{0}, {0}};
    for (unsigned b = 0; b < QS_GPU_MAX_GROUP_BITS; b++)
        found.items[b] =
            b < shape.team_bits
                ? qs_gpu_cell(shape,
                              qs_layout_position(written, own->x_mask[shape.register_bits + b]))
                : 1U << b;
    for (unsigned s = 0; s < shape.register_bits; s++)
        found.registers[s] = qs_gpu_cell(shape, qs_layout_position(written, own->x_mask[s]));
    return found;
}

qs_cell_map qs_gpu_cell_map(const uint32_t *registers, const uint32_t *items) {
    qs_cell_map map;
    for (unsigned s = 0; s < QS_GPU_MANY_REGISTER_BITS; s++)
        map.registers.of_bit[s] = registers[s];
    for (uint32_t nibble = 0; nibble < QS_COUNT(map.low_nibble); nibble++) {
        map.low_nibble[nibble] = qs_combine(items, nibble);
        map.high_nibble[nibble] = qs_combine(items, nibble << 4);
    }
    return map;
}

static qs_cell_map map_of(const swizzle *by, moves each) {
    for (unsigned s = 0; s < QS_GPU_MANY_REGISTER_BITS; s++)
        each.registers[s] = address_of(by, each.registers[s]);
    for (unsigned b = 0; b < QS_GPU_MAX_GROUP_BITS; b++)
        each.items[b] = address_of(by, each.items[b]);
    return qs_gpu_cell_map(each.registers, each.items);
}

qs_exchange qs_gpu_exchange(qs_gpu_shape shape, const qs_layout *from, const qs_layout *to) {
    const moves writes = find_moves(shape, from, from), reads = find_moves(shape, from, to);
    const swizzle by = find_swizzle(reads.items, shape.real ? 2 : 3);
    return (qs_exchange){map_of(&by, writes), map_of(&by, reads)};
}
