/* Sums over rows, in a fixed order so that equal calls give equal bits. */

/* This item's share of the sum of `count` reals. */
QS_INLINE real add_share(QS_GLOBAL const real *from, unsigned count) {
    real sum = 0;
    for (unsigned i = ITEM; i < count; i += GROUP_SIZE)
        sum += from[i];
    return sum;
}

/* Stores the sum of all items' shares. */
QS_INLINE void store_total(QS_GLOBAL real *to, real share, QS_LOCAL real *shares) {
    shares[ITEM] = share;
    for (unsigned kept = GROUP_SIZE / 2; kept; kept /= 2) {
        group_barrier();
        if (ITEM < kept)
            shares[ITEM] += shares[ITEM + kept];
    }
    if (ITEM == 0)
        *to = shares[0];
}

/* Gives each item the sum of the shares in its run of 2^span_bits items. */
QS_INLINE real add_in_span(real share, unsigned span_bits, QS_LOCAL real *shares) {
    const unsigned span = 1U << span_bits, own = ITEM & (span - 1);
    group_barrier();
    shares[ITEM] = share;
    QS_NO_UNROLL
    for (unsigned kept = GROUP_SIZE / 2; kept; kept /= 2) {
        group_barrier();
        if (own < kept && kept < span)
            shares[ITEM] += shares[ITEM + kept];
    }
    group_barrier();
    return shares[ITEM - own];
}

/* A group for each slice of each line. */
QS_ENTRY void qs_add_up(QS_BUFFERS, qs_sum_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned line = GROUP / args.slices, first = GROUP % args.slices * QS_SLICE;
    const real share = add_share(scratch + args.from + line * args.length + first,
                                 min((unsigned)QS_SLICE, args.length - first));
    store_total(scratch + args.to + GROUP, share, shares);
}

QS_INLINE real add_edges(QS_GLOBAL const unsigned *first_edge, QS_GLOBAL const real *edges,
                         unsigned size) {
    return add_share(edges + (first_edge[GROUP] - first_edge[0]) * size,
                     (first_edge[GROUP + 1] - first_edge[GROUP]) * size);
}

/* A group for each shared weight. */
QS_ENTRY void qs_weight_sums(QS_BUFFERS, qs_weight_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const real share =
        add_edges(tables + args.shared_first_edge, scratch + args.shared_edges, 1) +
        add_edges(tables + args.row_first_edge, scratch + args.row_edges, args.slices);
    store_total(weight_grads + GROUP, share, shares);
}

/* An item for each shared weight. */
QS_ENTRY void qs_accumulate(QS_BUFFERS, qs_accumulate_arguments args) {
    if (GLOBAL_ITEM >= args.n_weights)
        return;
    qs_compensated_sum sum;
    sum.value = args.has_sum ? weight_grads[GLOBAL_ITEM] : 0;
    sum.correction = args.has_remainder ? scratch[GLOBAL_ITEM] : 0;
    for (unsigned i = 0; i < args.count; i++)
        qs_two_sum_add(&sum, inputs[i * args.n_weights + GLOBAL_ITEM]);
    weight_grads[GLOBAL_ITEM] = sum.value;
    scratch[GLOBAL_ITEM] = sum.correction;
}
