#include "cpu/mixed/contraction.h"

#include <math.h>

enum { N_TENSORS = 3 };

static bool is_state(unsigned array) {
    return array == QS_IN_KET || array == QS_IN_BRA;
}

/* The cell of an array's element, in the first lane. Even a wide plan has a whole vector for each
 * entry of the per-row table, and for each of its slopes. */
static size_t cell_of(unsigned array, size_t element, qs_state_shape shape,
                      const qs_address_map *map) {
    if (is_state(array))
        return qs_combine(map->bits, (uint32_t)element);
    if (array == QS_IN_ROW_ENTRIES || array == QS_IN_ROW_SLOPES)
        return element << shape.lane_bits;
    return array == QS_IN_CONSTANTS ? element : element << qs_row_bits(shape);
}

/* Translates a tensor's masks to cells, and leaves its lanes for later. In a state, the offset
 * shares no bit with the masks, so it goes through the address map as they do. */
static qs_cpu_tensor in_cells(const qs_contraction *contraction, const qs_tensor *tensor,
                              qs_state_shape shape, const qs_address_map *map) {
    qs_cpu_tensor own = {.array = tensor->array};
    const size_t offset = tensor->offset[0] | (size_t)tensor->offset[1] << 32;
    *(is_state(own.array) ? &own.origin : &own.offset) = cell_of(own.array, offset, shape, map);
    for (unsigned b = 0; b < contraction->outer_bits; b++)
        own.outer[b] = cell_of(own.array, tensor->outer[b], shape, map);
    for (unsigned b = 0; b < contraction->inner_bits; b++)
        own.inner[b] = cell_of(own.array, tensor->inner[b], shape, map);
    return own;
}

/* The set of the outer bits that a tensor does not depend on. */
static uint32_t idle_bits(const qs_cpu_contraction *own, const qs_cpu_tensor *tensor) {
    uint32_t bits = 0;
    for (unsigned bit = own->outer_bits; bit-- > 0;)
        bits = 2 * bits + !tensor->outer[bit];
    return bits;
}

/* Takes an outer bit away, and doubles the lanes or the block with it. */
static void move_bit(qs_cpu_contraction *own, unsigned bit, bool to_lanes) {
    unsigned *count = to_lanes ? &own->n_lanes : &own->block_size;
    qs_cpu_tensor *tensors[N_TENSORS] = {&own->result, &own->a, &own->b};
    own->outer_bits--;
    for (size_t t = 0; t < N_TENSORS; t++) {
        size_t *cells = to_lanes ? tensors[t]->lanes : tensors[t]->block;
        for (unsigned i = 0; i < *count; i++)
            cells[*count + i] = cells[i] ^ tensors[t]->outer[bit];
        for (unsigned later = bit; later < own->outer_bits; later++)
            tensors[t]->outer[later] = tensors[t]->outer[later + 1];
    }
    *count *= 2;
}

/* Whether an outer bit, as the next lane bit, would keep a tensor's lanes in a row or alike. */
static unsigned suits(const qs_cpu_tensor *tensor, unsigned bit, unsigned n_lanes) {
    const size_t last = tensor->lanes[n_lanes - 1], mask = tensor->outer[bit];
    return (mask == n_lanes && last == n_lanes - 1) || (!mask && !last);
}

/* `b` counts most, as a block reads it most often. Its lanes are alike if that is possible. */
static unsigned best_lane_bit(const qs_cpu_contraction *own) {
    unsigned best = 0, best_score = 0;
    for (unsigned bit = 0; bit < own->outer_bits; bit++) {
        const unsigned of_b = suits(&own->b, bit, own->n_lanes) << !own->b.outer[bit];
        const unsigned score = 4 * of_b + 2 * suits(&own->result, bit, own->n_lanes) +
                               suits(&own->a, bit, own->n_lanes);
        if (score > best_score) {
            best = bit;
            best_score = score;
        }
    }
    return best;
}

/* The bits that a tensor's cells may have, but for the masks of the outer bits `skipped`. */
static size_t bits_in_use(const qs_cpu_contraction *own, const qs_cpu_tensor *tensor,
                          uint32_t skipped) {
    size_t bits = tensor->origin;
    for (unsigned b = 0; b < own->outer_bits; b++)
        bits |= skipped >> b & 1 ? 0 : tensor->outer[b];
    for (unsigned b = 0; b < own->inner_bits; b++)
        bits |= tensor->inner[b];
    return bits;
}

/* The outer bits that may go into a block. */
static uint32_t block_bits(const qs_cpu_contraction *own) {
    uint32_t bits = idle_bits(own, &own->a);
    for (unsigned bit = 0; bit < own->outer_bits; bit++)
        if (own->b.outer[bit] & bits_in_use(own, &own->b, 1U << bit))
            bits &= ~(1U << bit);
    return bits;
}

static void choose_block(qs_cpu_contraction *own) {
    uint32_t bits = block_bits(own);
    const size_t possible = (size_t)1 << qs_bit_count(bits);
    if (own->b.order == QS_LANES_SCATTERED || possible < QS_SMALL_BLOCK)
        return;
    for (; own->block_size < qs_min(possible, QS_LARGE_BLOCK); bits = (bits & (bits - 1)) >> 1)
        move_bit(own, qs_lowest_bit(bits), false);
}

static qs_lane_order order_of(const qs_cpu_contraction *own, const qs_cpu_tensor *tensor,
                              size_t lanes) {
    bool in_a_row = !(bits_in_use(own, tensor, 0) & (lanes - 1)), alike = true;
    for (size_t l = 0; l < lanes; l++) {
        in_a_row &= tensor->lanes[l] == l;
        alike &= tensor->lanes[l] == 0;
    }
    if (in_a_row)
        return QS_LANES_IN_A_ROW;
    return alike ? QS_LANES_ALIKE : QS_LANES_SCATTERED;
}

qs_cpu_contraction qs_cpu_contraction_of(const qs_contraction *contraction, qs_state_shape shape,
                                         const qs_address_map *map) {
    const unsigned lanes = 1U << shape.lane_bits;
    qs_cpu_contraction own = {.outer_bits = contraction->outer_bits,
                              .inner_bits = contraction->inner_bits,
                              .action = contraction->action,
                              .result_bits = contraction->outer_bits,
                              .n_lanes = shape.wide ? 1 : lanes,
                              .block_size = 1,
                              .result = in_cells(contraction, &contraction->result, shape, map),
                              .a = in_cells(contraction, &contraction->a, shape, map),
                              .b = in_cells(contraction, &contraction->b, shape, map)};
    if (qs_bit_count(idle_bits(&own, &own.a)) > qs_bit_count(idle_bits(&own, &own.b))) {
        const qs_cpu_tensor smaller = own.a;
        own.a = own.b;
        own.b = smaller;
    }
    while (own.n_lanes < lanes && own.outer_bits)
        move_bit(&own, best_lane_bit(&own), true);
    qs_cpu_tensor *tensors[N_TENSORS] = {&own.result, &own.a, &own.b};
    for (size_t t = 0; t < N_TENSORS; t++) {
        for (unsigned l = 0; !shape.wide && tensors[t]->array != QS_IN_CONSTANTS && l < lanes; l++)
            tensors[t]->lanes[l] = l;
        tensors[t]->order = order_of(&own, tensors[t], lanes);
    }
    choose_block(&own);
    return own;
}

static double access_work(const qs_cpu_contraction *contraction, const qs_cpu_tensor *tensor) {
    return tensor->order == QS_LANES_SCATTERED ? 1.5 * contraction->n_lanes : 1.5;
}

double qs_cpu_contraction_work(const qs_cpu_contraction *contraction) {
    enum { PER_BLOCK = 12, PER_TERM = 3 };
    const double size = contraction->block_size;
    const double term = PER_TERM + access_work(contraction, &contraction->a) +
                        size * access_work(contraction, &contraction->b);
    return ldexp(PER_BLOCK + size * access_work(contraction, &contraction->result) +
                     ldexp(term, (int)contraction->inner_bits),
                 (int)contraction->outer_bits);
}
