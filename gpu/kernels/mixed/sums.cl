/* Sums of 16 values at a time over the work-items of a row or of a warp, and the kernel that adds
 * up their parts. Every sum has a fixed order, so that equal calls give equal bits.
 *
 * The functions here follow the rule for barriers in kernels/team.cl. They may overwrite `tile`,
 * which has 16 cells for each work-item. */

#define WARP_SIZE (1U << QS_WARP_BITS)

/* A barrier that NVIDIA's devices do without. One must also follow a branch that differs among the
 * work-items, at the end of a loop that has barriers. PoCL otherwise gives all the same branch. */
QS_INLINE void portable_barrier(void) {
#if !QS_NVIDIA
    group_barrier();
#endif
}

#if QS_NVIDIA
/* Work-item i gets the sum of values[i % 16] over its 16 work-items, or over its `whole_warp`. Of
 * each four values, only the first `used` count. In each step a work-item hands half of its values
 * to a partner, and adds the partner's to the other half. */
QS_INLINE real add_over_span(real *values, int used, bool wanted, bool whole_warp,
                             QS_LOCAL real *tile) {
    if (!wanted)
        return 0;
    EACH (step, 4) {
        const int distance = 8 >> step;
        const bool is_upper = ITEM & distance;
        EACH (k, 8) {
            if (k < distance && k % 4 < used) {
                const real lower = values[k];
                const real upper = (k + distance) % 4 < used ? values[k + distance] : 0;
                values[k] =
                    (is_upper ? upper : lower) + warp_swap(is_upper ? lower : upper, distance);
            }
        }
    }
    return whole_warp ? values[0] + warp_swap(values[0], REGISTERS) : values[0];
}
#else
QS_LEAF void share_values(QS_LOCAL real *own, const real *values, int used) {
    EACH (k, REGISTERS)
        own[k * GROUP_SIZE] = k % 4 < used ? values[k] : 0;
}

/* Each work-item begins with another term, and so in another bank. */
QS_LEAF real add_shared_values(QS_LOCAL const real *tile, unsigned item, unsigned span) {
    real sum = 0;
    for (unsigned i = 0; i < span; i++)
        sum += tile[item % REGISTERS * GROUP_SIZE + (item ^ i)];
    return sum;
}

/* Does the same through local memory. */
QS_INLINE real add_over_span(real *values, int used, bool wanted, bool whole_warp,
                             QS_LOCAL real *tile) {
    group_barrier();
    if (wanted)
        share_values(tile + ITEM, values, used);
    group_barrier();
    return add_shared_values(tile, ITEM, !wanted ? 0 : whole_warp ? WARP_SIZE : REGISTERS);
}
#endif

/* Whether 16 work-items always belong to one row. */
QS_INLINE bool has_spans(qs_mixed_rows rows) {
    return rows.n_wires >= QS_SPAN_WIRES;
}

/* Stores a work-item's share of one part of its row's 16 sums from number `first` on. With spans
 * that share is the `sum` from add_over_span, and otherwise it is the `values` themselves. */
QS_LEAF void store_row_sums(QS_GLOBAL real *scratch, qs_mixed_parts sums, unsigned first,
                            qs_mixed_rows rows, unsigned number, const real *values, int used,
                            real sum) {
    QS_GLOBAL real *to = scratch + sums.offset + first;
    if (has_spans(rows)) {
        to[(size_t)(number / REGISTERS) * sums.width + number % REGISTERS] = sum;
        return;
    }
    EACH (b, 4) {
        four packed = four_zeros();
        EACH (a, used)
            packed.at[a] = values[a + 4 * b];
        ((QS_GLOBAL four *)(to + (size_t)number * sums.width))[b] = packed;
    }
}

/* Makes the work-items' 16 values into parts of their rows' sums from number `first` on. */
QS_INLINE void add_to_rows(QS_GLOBAL real *scratch, qs_mixed_parts sums, unsigned first,
                           qs_mixed_rows rows, place at, real *values, QS_LOCAL real *tile) {
    const real sum = add_over_span(values, 4, has_spans(rows), false, tile);
    if (at.live)
        store_row_sums(scratch, sums, first, rows, at.number, values, 4, sum);
    portable_barrier();
}

/* Adds a term to a cell that no other work-item touches. NVIDIA's instruction for that does not
 * wait for the cell's value. */
QS_INLINE void add_to_cell(QS_GLOBAL real *cell, real term) {
#if QS_NVIDIA && !QS_DOUBLE && defined(__CUDACC__)
    atomicAdd(cell, term);
#else
    *cell += term;
#endif
}

/* One work-item adds up some parts of one sum of one row. */
QS_ENTRY void qs_mixed_add(QS_BUFFERS, qs_mixed_add_arguments args) {
    const unsigned width = args.sums.width;
    const unsigned left = (args.parts + QS_ADDED_PARTS - 1) / QS_ADDED_PARTS;
    const unsigned own = GLOBAL_ITEM % width, part = GLOBAL_ITEM / width % left;
    const unsigned row = GLOBAL_ITEM / width / left;
    if (row >= args.rows)
        return;
    QS_GLOBAL real *cells = scratch + args.sums.offset + (size_t)row * args.room * width + own;
    real sum = 0;
    _Pragma("unroll 8") for (unsigned p = part; p < args.parts; p += left) {
        sum += cells[(size_t)p * width];
    }
    if (args.destinations == QS_NONE)
        cells[(size_t)part * width] = sum;
    else if (constants[args.destinations + own] != QS_NONE)
        scratch[args.to + row * args.stride + constants[args.destinations + own]] = sum;
}
