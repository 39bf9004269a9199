#include "gpu/encode/mixed_exchange.h"

enum { BANK_BYTES = 128 }; /* of all banks together */

qs_mixed_layout qs_gpu_mixed_layout(unsigned group_bits, unsigned first, unsigned second) {
    qs_mixed_layout layout = {.group_bits = group_bits};
    const uint32_t others = ~(3U << 2 * first | 3U << 2 * second);
    for (unsigned bit = 0; bit < group_bits; bit++)
        layout.of_bit[bit] = qs_deposit(1U << bit, others);
    for (unsigned bit = 0; bit < QS_GPU_MANY_REGISTER_BITS; bit++)
        layout.of_bit[group_bits + bit] = 1U << (2 * (bit < 2 ? first : second) + bit % 2);
    return layout;
}

/* The cell of the register that has the number x = k << group_bits | i before the exchange. Each
 * bit of x above the bank adds one byte of `swizzle` to the bank. */
static uint32_t cell_of(uint32_t x, uint64_t swizzle, uint32_t banks) {
    for (uint32_t high = x / banks; high; high >>= 1, swizzle >>= 8)
        x ^= high & 1 ? (uint32_t)(swizzle % banks) : 0;
    return x;
}

/* Any swizzle suits the writers. About three in ten suit the readers too, so this tries the numbers
 * of Marsaglia's xorshift generator. `sources` are the numbers that the readers' bits stand for. */
static uint64_t find_swizzle(const uint32_t *sources, uint32_t banks) {
    for (uint64_t swizzle = 1;;) {
        qs_span reached = {.capacity = qs_lowest_bit(banks)};
        for (unsigned bit = 0; bit < reached.capacity; bit++)
            qs_span_include(&reached, cell_of(sources[bit], swizzle, banks) % banks);
        if (reached.count == reached.capacity)
            return swizzle;
        swizzle ^= swizzle << 13;
        swizzle ^= swizzle >> 7;
        swizzle ^= swizzle << 17;
    }
}

void qs_gpu_place_mixed_exchange(const qs_mixed_layout *before, const qs_mixed_layout *after,
                                 size_t size, qs_mixed_stage *stage) {
    const uint32_t items = 1U << before->group_bits;
    const unsigned group_bits = before->group_bits, bits = group_bits + QS_GPU_MANY_REGISTER_BITS;
    uint32_t holders[QS_COUNT(before->of_bit)], sources[QS_COUNT(holders)] = {0};
    uint32_t words[QS_COUNT(holders)] = {0};
    qs_invert(before->of_bit, bits, holders);
    for (unsigned bit = 0; bit < bits; bit++)
        sources[bit] = qs_combine(holders, after->of_bit[bit]);
    const uint32_t banks = (uint32_t)(BANK_BYTES / size);
    const uint64_t swizzle = find_swizzle(sources, banks);
    for (unsigned bit = 0; bit < bits; bit++)
        words[bit] = (uint32_t)size * (cell_of(1U << bit, swizzle, banks) |
                                       cell_of(sources[bit], swizzle, banks) << 16);
    for (unsigned bit = 0; bit < QS_GPU_MANY_REGISTER_BITS; bit++)
        stage->by_register[bit] = words[group_bits + bit];
    for (uint32_t i = 0; i < 16; i++) {
        stage->by_item[i] = qs_combine(words, i);
        stage->by_item[16 + i] = qs_combine(words, 16 * i % items);
    }
}
