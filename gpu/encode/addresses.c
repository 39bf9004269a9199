#include "gpu/encode/addresses.h"

#include "gpu/driver.h"

qs_gpu_addresses qs_gpu_plain_addresses(qs_gpu_shape shape, unsigned n_bits, unsigned low_bits) {
    qs_gpu_addresses self = {.shape = shape, .n_bits = n_bits, .low_bits = low_bits};
    qs_span lowest = {.capacity = shape.register_bits + shape.team_bits};
    for (unsigned b = 0; b < QS_MAX_WIRES; b++) {
        self.address_of[b] = self.index_at[b] = 1U << b;
        qs_span_include(&lowest, 1U << b);
    }
    qs_gpu_enter_pass(&self, &lowest);
    return self;
}

void qs_gpu_enter_pass(qs_gpu_addresses *self, const qs_span *indices) {
    self->indices = *indices;
    self->tile = (qs_span){.capacity = indices->count};
    for (unsigned i = 0; i < indices->count; i++)
        qs_span_include(&self->tile, qs_combine(self->address_of, indices->basis[i]));
    self->outer = (uint32_t)(((uint64_t)1 << self->n_bits) - 1) & ~qs_span_pivots(&self->tile);
    for (uint32_t rest = self->outer, k = 0; rest; rest &= rest - 1)
        self->origins[k++] = self->index_at[qs_lowest_bit(rest)];
}

qs_span qs_gpu_low_indices(const qs_gpu_addresses *self) {
    qs_span low = {.capacity = self->low_bits};
    for (unsigned b = 0; b < self->low_bits; b++)
        qs_span_include(&low, self->index_at[b]);
    return low;
}

/* The index of the whole state that one bit of a position stands for. */
static uint32_t index_of(const qs_gpu_addresses *self, const qs_layout *layout, unsigned bit) {
    return qs_combine(self->indices.basis, layout->x_mask[bit]);
}

/* Basis vector i of the tile's addresses is its pivot and some bits of `outer`. Those bits keep
 * their indices, so that every tile keeps its addresses. */
void qs_gpu_rearrange(qs_gpu_addresses *self, const qs_layout *layout) {
    for (unsigned i = 0; i < self->tile.count; i++) {
        const uint32_t address = self->tile.basis[i];
        self->index_at[qs_lowest_bit(qs_pivot_of(address))] =
            index_of(self, layout, (i + self->shape.register_bits) % self->tile.count) ^
            qs_combine(self->index_at, address & self->outer);
    }
    qs_invert(self->index_at, self->n_bits, self->address_of);
}

qs_cell_map qs_gpu_map_addresses(const qs_gpu_addresses *self, const qs_layout *layout) {
    uint32_t moves[QS_GPU_MANY_REGISTER_BITS + QS_GPU_MAX_GROUP_BITS] = {0};
    for (unsigned b = 0; b < self->tile.count; b++)
        moves[b] = qs_combine(self->address_of, index_of(self, layout, b));
    return qs_gpu_cell_map(moves, moves + self->shape.register_bits);
}

static uint32_t position_mask(const qs_gpu_addresses *self, const qs_layout *layout,
                              uint32_t mask) {
    return qs_layout_mask(layout, qs_dot_each(self->indices.basis, self->indices.count, mask));
}

uint32_t qs_gpu_register_mask(const qs_gpu_addresses *self, const qs_layout *layout,
                              uint32_t mask) {
    return position_mask(self, layout, mask) % (1U << self->shape.register_bits);
}

uint32_t qs_gpu_place_mask(const qs_gpu_addresses *self, const qs_layout *layout, uint32_t mask) {
    return position_mask(self, layout, mask) >> self->shape.register_bits |
           qs_dot_each(self->origins, qs_bit_count(self->outer), mask) << self->shape.team_bits;
}
