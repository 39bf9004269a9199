/* Part of the SIMD body for mixed programs: runs lists of contractions (contraction.h). */
#ifndef QS_CPU_MIXED_SIMD_CONTRACT_H
#define QS_CPU_MIXED_SIMD_CONTRACT_H

#include "cpu/mixed/simd/workspace.h"
#include "kernel/contraction_math.h"

/* A thread checks whether the call has been cancelled once in this many blocks. */
enum { BLOCKS_AT_ONCE = 1024 };

typedef struct running_contraction {
    const workspace *space;
    const qs_cpu_contraction *contraction;
    scalar *result;
    const scalar *a, *b;
} running_contraction;

QS_INLINE real get_lanes(const qs_cpu_tensor *tensor, qs_lane_order order, const scalar *array,
                         size_t cell) {
    if (order == QS_LANES_IN_A_ROW)
        return vector_at(array + cell);
    if (order == QS_LANES_ALIKE)
        return qs_splat(array[cell]);
    real value = {0};
    EACH_UNROLLED (l, QS_LANES)
        value[l] = array[cell ^ tensor->lanes[l]];
    return value;
}

__attribute__((noinline)) static void store_lanes(const qs_cpu_contraction *own, scalar *array,
                                                  size_t cell, const real *sums) {
    const size_t *lanes = own->result.lanes;
    for (unsigned v = 0; v < own->block_size; v++) {
        const size_t first = cell ^ own->result.block[v];
        if (own->action == QS_STORE_SUM && own->n_lanes == QS_LANES)
            EACH_UNROLLED (l, QS_LANES)
                array[first ^ lanes[l]] = ((const scalar *)&sums[v])[l];
        else
            for (unsigned l = 0; l < own->n_lanes; l++)
                qs_contraction_store(array + (first ^ lanes[l]), own->action, own->result_bits,
                                     sums[v][l]);
    }
}

/* The cells at which a block begins. */
typedef struct block_cells {
    size_t result, a, b;
} block_cells;

/* `size` and `b_order` are constants once this is inlined. */
QS_INLINE void contract_block(const running_contraction *self, block_cells at, size_t size,
                              qs_lane_order b_order) {
    const qs_cpu_contraction *own = self->contraction;
    real sums[QS_LARGE_BLOCK] = {0};
    for (unsigned j = 1;; j++) {
        const real a = get_lanes(&own->a, own->a.order, self->a, at.a);
        EACH_UNROLLED (v, size)
            sums[v] += a * get_lanes(&own->b, b_order, self->b + own->b.block[v], at.b);
        if (j >> own->inner_bits)
            break;
        at.a ^= own->a.inner[qs_lowest_bit(j)];
        at.b ^= own->b.inner[qs_lowest_bit(j)];
    }
    const bool adds = own->action == QS_ADD_SUM;
    if (own->result.order != QS_LANES_IN_A_ROW || !(adds || own->action == QS_STORE_SUM)) {
        real copy[QS_LARGE_BLOCK]; /* so that the sums themselves need no address */
        EACH_UNROLLED (v, size)
            copy[v] = sums[v];
        store_lanes(own, self->result, at.result, copy);
        return;
    }
    EACH_UNROLLED (v, size) {
        scalar *to = self->result + (at.result ^ own->result.block[v]);
        put_vector(to, adds ? sums[v] + vector_at(to) : sums[v]);
    }
}

QS_INLINE void contract_any_block(const running_contraction *self, block_cells at) {
    const qs_cpu_contraction *own = self->contraction;
    const bool alike = own->b.order == QS_LANES_ALIKE;
    if (own->block_size == 1)
        contract_block(self, at, 1, own->b.order);
    else if (own->block_size == QS_SMALL_BLOCK && alike)
        contract_block(self, at, QS_SMALL_BLOCK, QS_LANES_ALIKE);
    else if (own->block_size == QS_SMALL_BLOCK)
        contract_block(self, at, QS_SMALL_BLOCK, QS_LANES_IN_A_ROW);
    else if (alike)
        contract_block(self, at, QS_LARGE_BLOCK, QS_LANES_ALIKE);
    else
        contract_block(self, at, QS_LARGE_BLOCK, QS_LANES_IN_A_ROW);
}

/* The blocks go in the order of the Gray code, so that each step takes one XOR. */
static void contract_range(void *context, size_t part, size_t first, size_t end) {
    const running_contraction *self = context;
    const qs_cpu_contraction *own = self->contraction;
    block_cells at = {own->result.origin, own->a.origin, own->b.origin};
    (void)part;
    for (size_t i = first, step = first ^ first >> 1; i < end; i++, step = i & -i) {
        if (i % BLOCKS_AT_ONCE == BLOCKS_AT_ONCE - 1 && !qs_slice_goes_on(self->space->task->chunk))
            return;
        for (; step; step &= step - 1) {
            const unsigned bit = qs_lowest_bit((uint32_t)step);
            at.result ^= own->result.outer[bit];
            at.a ^= own->a.outer[bit];
            at.b ^= own->b.outer[bit];
        }
        contract_any_block(self, at);
    }
}

static void run_contractions(const workspace *space, qs_mixed_range list) {
    /* Nothing writes the constants, though they stand here beside the other arrays. */
    scalar *const arrays[QS_TENSOR_ARRAYS] = {[QS_IN_KET] = (scalar *)space->ket,
                                              [QS_IN_BRA] = (scalar *)space->bra,
                                              [QS_IN_SPARE] = space->spare,
                                              [QS_IN_CONSTANTS] =
                                                  (scalar *)space->task->tables[QS_CONSTANT_TABLE],
                                              [QS_IN_ROW_ENTRIES] = (scalar *)space->table.entries,
                                              [QS_IN_ROW_SLOPES] = (scalar *)space->table.slopes,
                                              [QS_IN_OUTPUTS] = space->outputs,
                                              [QS_IN_COTANGENTS] = space->cotangents};
    for (size_t c = list.first; c < list.first + list.count; c++) {
        const qs_cpu_contraction *own = &space->schedule->contractions.items[c];
        running_contraction self = {space, own, arrays[own->result.array] + own->result.offset,
                                    arrays[own->a.array] + own->a.offset,
                                    arrays[own->b.array] + own->b.offset};
        const size_t count = (size_t)1 << own->outer_bits;
        share_work(space, count, count * own->block_size << own->inner_bits, contract_range, &self);
    }
}

#endif
