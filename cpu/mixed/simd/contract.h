/* Part of the SIMD body for mixed programs: runs lists of contractions (contraction.h). */
#ifndef QS_CPU_MIXED_SIMD_CONTRACT_H
#define QS_CPU_MIXED_SIMD_CONTRACT_H

#include "cpu/mixed/simd/workspace.h"
#include "kernel/contraction_math.h"

/* A thread checks whether the call has been cancelled once in this many vectors of results. */
enum { RESULTS_AT_ONCE = 1024 };

typedef struct running_contraction {
    const workspace *space;
    const qs_cpu_contraction *contraction;
    scalar *result;
    const scalar *a, *b;
} running_contraction;

QS_INLINE real get_lanes(const qs_cpu_tensor *tensor, const scalar *array, size_t cell) {
    if (tensor->order == QS_LANES_IN_A_ROW)
        return vector_at(array + cell);
    if (tensor->order == QS_LANES_ALIKE)
        return qs_splat(array[cell]);
    real value = {0};
    EACH_UNROLLED (l, QS_LANES)
        value[l] = array[cell ^ tensor->lanes[l]];
    return value;
}

QS_INLINE void store_results(const qs_cpu_contraction *contraction, scalar *array, size_t cell,
                             real sums) {
    const qs_cpu_tensor *result = &contraction->result;
    if (result->order == QS_LANES_IN_A_ROW && contraction->action == QS_STORE_SUM)
        put_vector(array + cell, sums);
    else if (result->order == QS_LANES_IN_A_ROW && contraction->action == QS_ADD_SUM)
        put_vector(array + cell, sums + vector_at(array + cell));
    else
        for (unsigned l = 0; l < contraction->n_lanes; l++)
            qs_contraction_store(array + (cell ^ result->lanes[l]), contraction->action,
                                 contraction->result_bits, sums[l]);
}

static void contract_range(void *context, size_t part, size_t first, size_t end) {
    const running_contraction *self = context;
    const qs_cpu_contraction *own = self->contraction;
    const unsigned n_terms = 1U << own->inner_bits;
    size_t in_result = own->result.origin, in_a = own->a.origin, in_b = own->b.origin;
    (void)part;
    /* The results go in the order of the Gray code, so that each step takes one XOR. */
    for (size_t i = first, step = first ^ first >> 1; i < end; i++, step = i & -i) {
        if (i % RESULTS_AT_ONCE == RESULTS_AT_ONCE - 1 &&
            !qs_slice_goes_on(self->space->task->chunk))
            return;
        for (; step; step &= step - 1) {
            const unsigned bit = qs_lowest_bit((uint32_t)step);
            in_result ^= own->result.outer[bit];
            in_a ^= own->a.outer[bit];
            in_b ^= own->b.outer[bit];
        }
        real sums = {0};
        size_t at_a = in_a, at_b = in_b;
        for (unsigned j = 1;; j++) {
            sums += get_lanes(&own->a, self->a, at_a) * get_lanes(&own->b, self->b, at_b);
            if (j == n_terms)
                break;
            at_a ^= own->a.inner[qs_lowest_bit(j)];
            at_b ^= own->b.inner[qs_lowest_bit(j)];
        }
        store_results(own, self->result, in_result, sums);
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
        share_work(space, count, count << own->inner_bits, contract_range, &self);
    }
}

#endif
