/* What both shortcuts use: the inputs of the fixed rows, and sums of parts.
 *
 * The kernels of this module think of a warp as tensor cores do, even on a device without any. Its
 * 32 lanes are 8 teams of 4 members. */
QS_ASSERT(group_size_is_fixed, QS_GROUP_BITS == QS_SHORTCUT_GROUP_BITS);

/* Marks a kernel whose registers must leave room for two work-groups on a multiprocessor. */
#if defined(__CUDACC__) && !QS_DOUBLE
#define QS_PAIRED_ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE, 2)
#else
#define QS_PAIRED_ENTRY QS_ENTRY
#endif

#define WARP (ITEM / QS_WARP_SIZE)
#define LANE (ITEM % QS_WARP_SIZE)
#define TEAM (LANE / 4)
#define MEMBER (ITEM % 4)

/* One work-item writes one input of one fixed row. */
QS_ENTRY void qs_count_out(QS_BUFFERS, qs_counting_arguments args) {
    const unsigned row = GLOBAL_ITEM / args.n_inputs, column = GLOBAL_ITEM % args.n_inputs;
    if (row >= args.rows)
        return;
    const unsigned digit = row / constants[args.places + column] % args.radix;
    scratch[args.to + GLOBAL_ITEM] =
        (digit == 2 ? -1 : (real)digit) * CONSTANTS(real, constants, args.steps)[column];
}

/* Neighbouring work-items take neighbouring sums. The order of each sum is fixed. */
QS_ENTRY void qs_add_arrays(QS_BUFFERS, qs_parts_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned sums = GROUP_SIZE >> args.lane_bits, i = GROUP * sums + ITEM % sums;
    const unsigned parts = i < args.count ? args.parts : 0;
    qs_compensated_sum share = qs_compensated_zero();
    for (unsigned part = ITEM / sums; part < parts; part += 1U << args.lane_bits)
        qs_kahan_add(&share, scratch[args.from + part * args.count + i]);
    shares[ITEM] = share.value;
    QS_NO_UNROLL
    for (unsigned kept = GROUP_SIZE / 2; kept; kept /= 2) {
        group_barrier();
        if (ITEM < kept && kept >= sums)
            shares[ITEM] += shares[ITEM + kept];
    }
    if (ITEM >= sums || i >= args.count)
        return;
    if (args.to_weights)
        weight_grads[i] += shares[ITEM];
    else
        scratch[args.to + i] = shares[ITEM];
}
