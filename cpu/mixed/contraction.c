#include "cpu/mixed/contraction.h"

#include <math.h>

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

static void add_lane_bit(qs_cpu_tensor *tensor, unsigned n_lanes, size_t mask) {
    for (unsigned l = 0; l < n_lanes; l++)
        tensor->lanes[n_lanes + l] = tensor->lanes[l] ^ mask;
}

/* Whether an outer bit, as the next lane bit, would keep a tensor's lanes in a row or alike. */
static unsigned suits(const qs_cpu_tensor *tensor, unsigned bit, unsigned n_lanes) {
    const size_t last = tensor->lanes[n_lanes - 1], mask = tensor->outer[bit];
    return (mask == n_lanes && last == n_lanes - 1) || (!mask && !last);
}

/* Makes the outer bit that best suits the operands a lane bit. */
static void move_bit_to_lanes(qs_cpu_contraction *own) {
    unsigned best = 0, best_score = 0;
    for (unsigned bit = 0; bit < own->outer_bits; bit++) {
        const unsigned score = 2 * suits(&own->a, bit, own->n_lanes) +
                               2 * suits(&own->b, bit, own->n_lanes) +
                               suits(&own->result, bit, own->n_lanes);
        if (score > best_score) {
            best = bit;
            best_score = score;
        }
    }
    own->outer_bits--;
    qs_cpu_tensor *tensors[] = {&own->result, &own->a, &own->b};
    for (size_t t = 0; t < QS_COUNT(tensors); t++) {
        add_lane_bit(tensors[t], own->n_lanes, tensors[t]->outer[best]);
        for (unsigned bit = best; bit < own->outer_bits; bit++)
            tensors[t]->outer[bit] = tensors[t]->outer[bit + 1];
    }
    own->n_lanes *= 2;
}

static qs_lane_order order_of(const qs_cpu_contraction *own, const qs_cpu_tensor *tensor,
                              size_t lanes) {
    size_t others = tensor->origin;
    for (unsigned b = 0; b < own->outer_bits; b++)
        others |= tensor->outer[b];
    for (unsigned b = 0; b < own->inner_bits; b++)
        others |= tensor->inner[b];
    bool in_a_row = others % lanes == 0, alike = true;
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
                              .result = in_cells(contraction, &contraction->result, shape, map),
                              .a = in_cells(contraction, &contraction->a, shape, map),
                              .b = in_cells(contraction, &contraction->b, shape, map)};
    while (own.n_lanes < lanes && own.outer_bits)
        move_bit_to_lanes(&own);
    qs_cpu_tensor *tensors[] = {&own.result, &own.a, &own.b};
    for (size_t t = 0; t < QS_COUNT(tensors); t++) {
        for (unsigned l = 0; !shape.wide && tensors[t]->array != QS_IN_CONSTANTS && l < lanes; l++)
            tensors[t]->lanes[l] = l;
        tensors[t]->order = order_of(&own, tensors[t], lanes);
    }
    return own;
}

static double access_work(const qs_cpu_contraction *contraction, const qs_cpu_tensor *tensor) {
    enum { PER_VECTOR = 3, PER_SCATTERED_LANE = 3 };
    return tensor->order == QS_LANES_SCATTERED ? PER_SCATTERED_LANE * contraction->n_lanes
                                               : PER_VECTOR;
}

double qs_cpu_contraction_work(const qs_cpu_contraction *contraction) {
    enum { PER_RESULT = 12 };
    const double term =
        access_work(contraction, &contraction->a) + access_work(contraction, &contraction->b);
    return ldexp(PER_RESULT + access_work(contraction, &contraction->result) +
                     ldexp(term, (int)contraction->inner_bits),
                 (int)contraction->outer_bits);
}
