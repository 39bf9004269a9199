/* Small operations on sizes and on masks of bits. */
#ifndef QS_BASE_INTEGERS_H
#define QS_BASE_INTEGERS_H

#include <stddef.h>
#include <stdint.h>

static inline size_t qs_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t qs_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t qs_divide_up(size_t a, size_t b) {
    return (a + b - 1) / b;
}

static inline size_t qs_round_up(size_t a, size_t multiple) {
    return qs_divide_up(a, multiple) * multiple;
}

/* Where part `index` starts when `total` things are cut into `parts` that differ by one at most. */
static inline size_t qs_part_start(size_t total, size_t parts, size_t index) {
    return total / parts * index + qs_min(index, total % parts);
}

static inline unsigned qs_bit_count(uint32_t mask) {
    return (unsigned)__builtin_popcount(mask);
}

/* The mask is not zero. */
static inline unsigned qs_lowest_bit(uint32_t mask) {
    return (unsigned)__builtin_ctz(mask);
}

/* One more than the place of the highest bit that is set, or 0 if none is. */
static inline unsigned qs_bit_width(uint32_t mask) {
    return mask ? 32 - (unsigned)__builtin_clz(mask) : 0;
}

/* Spreads the low bits of `bits` over the places that are set in `mask`. */
static inline uint32_t qs_deposit(uint32_t bits, uint32_t mask) {
    uint32_t spread = 0;
    for (; bits; bits >>= 1, mask &= mask - 1)
        spread |= bits & 1 ? mask & -mask : 0;
    return spread;
}

/* Gathers the bits at the places that are set in `mask`, which undoes qs_deposit. */
static inline uint32_t qs_extract(uint32_t bits, uint32_t mask) {
    uint32_t gathered = 0;
    for (uint32_t bit = 1; bits & mask; bit *= 2, mask &= mask - 1)
        gathered |= bits & mask & -mask ? bit : 0;
    return gathered;
}

#endif
