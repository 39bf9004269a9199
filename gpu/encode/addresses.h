/* Decides where a stored state's amplitudes lie in memory, from pass to pass.
 *
 * Neighbouring members of a team must load and store neighbouring addresses, so a tile has to
 * contain the indices at the lowest address bits. If those were always the lowest bits of an index,
 * they would take up a third of every tile. But a pass may store a tile's amplitudes at any of the
 * addresses from which it has loaded them. So it gives the lowest address bits to indices that the
 * next pass needs as well. An address is then an invertible linear function of the index, the
 * address map, which is the identity before the first pass. */
#ifndef QS_GPU_ENCODE_ADDRESSES_H
#define QS_GPU_ENCODE_ADDRESSES_H

#include "gpu/encode/exchange.h"

typedef struct qs_gpu_addresses {
    qs_gpu_shape shape;
    unsigned n_bits, low_bits;
    /* The address map and its inverse, as the arguments of qs_combine. */
    uint32_t address_of[QS_MAX_WIRES], index_at[QS_MAX_WIRES];

    /* The current pass. The addresses of its tile with origin 0 are `tile`, and the bits of a
     * tile's number go to the address bits in `outer`. */
    qs_span indices, tile;
    uint32_t outer;
    uint32_t origins[QS_MAX_WIRES]; /* the index that each bit of a tile's number stands for */
} qs_gpu_addresses;

/* Begins with the identity, and with a pass whose basis is the lowest bits. Each tile will consist
 * of ranges of 2^low_bits addresses. */
qs_gpu_addresses qs_gpu_plain_addresses(qs_gpu_shape shape, unsigned n_bits, unsigned low_bits);

/* Makes a pass the current one. Its subspace must contain qs_gpu_low_indices. */
void qs_gpu_enter_pass(qs_gpu_addresses *self, const qs_span *indices);

/* The subspace of the indices that lie at the 2^low_bits lowest addresses. */
qs_span qs_gpu_low_indices(const qs_gpu_addresses *self);

/* Changes the address map within the tiles of the current pass, so that in `layout` the members
 * have a tile's lowest addresses in rising order. */
void qs_gpu_rearrange(qs_gpu_addresses *self, const qs_layout *layout);

/* The address that each register of each work-item has in `layout`, in the tile with origin 0. */
qs_cell_map qs_gpu_map_addresses(const qs_gpu_addresses *self, const qs_layout *layout);

/* Turn a mask on the indices of the whole state into one on register bits, and one on places
 * (gpu/bytecode.h). */
uint32_t qs_gpu_register_mask(const qs_gpu_addresses *self, const qs_layout *layout, uint32_t mask);
uint32_t qs_gpu_place_mask(const qs_gpu_addresses *self, const qs_layout *layout, uint32_t mask);

#endif
