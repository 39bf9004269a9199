/* Sums over a work-group, and the kernels that add up gradients over rows and chunks. Every sum has
 * a fixed order, so that equal calls give equal bits. */

/* This work-item's share of the sum of `count` reals: every GROUP_SIZE-th term. */
QS_INLINE real add_share(QS_GLOBAL const real *from, unsigned count) {
    real sum = 0;
    for (unsigned i = ITEM; i < count; i += GROUP_SIZE)
        sum += from[i];
    return sum;
}

/* Stores the sum of the shares of all the work-group's work-items. */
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

/* Returns to each work-item the sum of the shares in its span of 2^span_bits work-items. */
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

/* One work-group adds up one part of one array. */
QS_ENTRY void qs_add_up(QS_BUFFERS, qs_sum_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned array = GROUP / args.parts, first = GROUP % args.parts * QS_PART_TERMS;
    const real share = add_share(scratch + args.from + array * args.length + first,
                                 min((unsigned)QS_PART_TERMS, args.length - first));
    store_total(scratch + args.to + GROUP, share, shares);
}

/* This work-item's share of the sum of the edges of weight number GROUP. An edge has `size`
 * reals. */
QS_INLINE real add_edges(QS_GLOBAL const unsigned *first_edge, QS_GLOBAL const real *edges,
                         unsigned size) {
    return add_share(edges + (first_edge[GROUP] - first_edge[0]) * size,
                     (first_edge[GROUP + 1] - first_edge[GROUP]) * size);
}

/* One work-group computes the gradient of one shared weight, from its edges in both angle
 * programs. */
QS_ENTRY void qs_weight_sums(QS_BUFFERS, qs_weight_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const real share =
        add_edges(constants + args.shared_first_edge, scratch + args.shared_edges, 1) +
        add_edges(constants + args.row_first_edge, scratch + args.row_edges, args.parts);
    store_total(weight_grads + GROUP, share, shares);
}

#if QS_DENSE
/* Does the same with one work-item for each weight. That suits the entries of matrices, which are
 * many and have few edges each. */
QS_ENTRY void qs_short_sums(QS_BUFFERS, qs_weight_arguments args) {
    if (GLOBAL_ITEM >= args.n_weights)
        return;
    QS_GLOBAL const unsigned *shared = constants + args.shared_first_edge;
    QS_GLOBAL const unsigned *per_row = constants + args.row_first_edge;
    real sum = 0;
    for (unsigned e = shared[GLOBAL_ITEM]; e < shared[GLOBAL_ITEM + 1]; e++)
        sum += scratch[args.shared_edges + e - shared[0]];
    for (unsigned e = per_row[GLOBAL_ITEM]; e < per_row[GLOBAL_ITEM + 1]; e++)
        sum += add_parts(scratch + args.row_edges, e - per_row[0], args.parts);
    weight_grads[GLOBAL_ITEM] = sum;
}
#endif

/* One work-item adds the partial gradients of one shared weight. */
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
