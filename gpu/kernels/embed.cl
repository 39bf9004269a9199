/* The kernels for embeddings. They take the per-row angle program's amplitudes to a stored ket, and
 * a stored bra back to the edges of those amplitudes. kernel/start_math.h has the arithmetic. */
#if QS_STORED

QS_INLINE qs_start_view view_start(QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                                   qs_embed_arguments args, size_t row) {
    qs_start_view start;
    start.embeddings = CONSTANTS(qs_embedding, constants, args.embeddings);
    start.operands = CONSTANTS(qs_operand, constants, args.operands);
    start.n_embeddings = args.n_embeddings;
    start.bits = args.bits;
    qs_start_place(&start,
                   scratch + args.memory +
                       row * QS_START_SIZE(args.n_amplitudes, args.n_embeddings, args.trained),
                   args.n_amplitudes);
    return start;
}

/* A work-item past the last row must still reach the barriers, so it takes the last row again. */
QS_INLINE unsigned some_row(qs_embed_arguments args, size_t row) {
    return row < args.angles.rows ? (unsigned)row : args.angles.rows - 1;
}

/* Does one action for one embedding, with one span for each part of each row. An action that gives
 * a sum stores its parts, and a later action adds them. QS_EMBED_MEASURE stores the row's sum 1,
 * and QS_EMBED_LOAD and QS_EMBED_ALONG store its sum 0. */
QS_ENTRY void qs_normalise(QS_BUFFERS, qs_embed_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned step = 1U << (args.span_bits + args.part_bits), parts = 1U << args.part_bits;
    const unsigned row = some_row(args, LONG_ITEM / step);
    const bool live = row == LONG_ITEM / step;
    const qs_share share = {args.embedding, (unsigned)(LONG_ITEM % step), step};
    const qs_start_view start = view_start(constants, scratch, args, row);
    const qs_angles_view angles = view_row(constants, inputs, weights, scratch, args.angles, row);
    QS_GLOBAL real *sums = scratch + args.sums + 2 * row * parts;
    real sum = 0;
    if (live && args.action == QS_EMBED_LOAD)
        sum = qs_start_load(&start, &angles, share);
    else if (live && args.action == QS_EMBED_MEASURE)
        sum = qs_start_measure(&start, share, add_parts(sums, 0, parts));
    else if (live && args.action == QS_EMBED_NORMALISE)
        qs_start_normalise(&start, share, add_parts(sums, 0, parts), add_parts(sums, 1, parts));
    else if (live && args.action == QS_EMBED_ALONG)
        sum = qs_start_along(&start, share);
    else if (live)
        qs_start_finish(&start, &angles, share, add_parts(sums, 0, parts));
    sum = add_in_span(sum, args.span_bits, shares);
    if (live && args.action != QS_EMBED_NORMALISE && args.action != QS_EMBED_FINISH &&
        !(ITEM & ((1U << args.span_bits) - 1)))
        sums[(args.action == QS_EMBED_MEASURE ? parts : 0) + (share.first >> args.span_bits)] = sum;
}

/* Stores the initial ket, with one work-item for each index of each row. */
QS_ENTRY void qs_embed(QS_BUFFERS, qs_embed_arguments args) {
    const size_t row = LONG_ITEM >> args.states.n_bits;
    const size_t index = LONG_ITEM - (row << args.states.n_bits);
    if (row >= args.angles.rows)
        return;
    const qs_start_view start = view_start(constants, scratch, args, row);
    store_amplitude(state_of(scratch, args.states, row, KET), index,
                    qs_start_at(&start, index, QS_NONE));
}

/* Computes the gradient with respect to one embedding's normalised amplitudes, with one span for
 * each amplitude of each row. */
QS_ENTRY void qs_unembed(QS_BUFFERS, qs_embed_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const qs_embedding embedding =
        CONSTANTS(qs_embedding, constants, args.embeddings)[args.embedding];
    const unsigned number = (unsigned)(LONG_ITEM >> args.span_bits), j = number % embedding.count;
    const unsigned row = some_row(args, number / embedding.count);
    const unsigned own = ITEM & ((1U << args.span_bits) - 1);
    const qs_start_view start = view_start(constants, scratch, args, row);
    QS_GLOBAL const stored_amplitude *bra = state_of(scratch, args.states, row, BRA);
    qs_compensated_sum re = qs_compensated_zero(), im = qs_compensated_zero();
    for (size_t rest = own; !(rest >> (args.bits - embedding.bits)); rest += 1U << args.span_bits) {
        const size_t index = qs_start_index(embedding, j, rest);
        qs_start_add_slope(&start, args.embedding, index, load_amplitude(bra, index), &re, &im);
    }
    qs_amplitude slope;
    slope.re = add_in_span(re.value, args.span_bits, shares);
    slope.im = add_in_span(im.value, args.span_bits, shares);
    if (own == 0 && row == number / embedding.count)
        start.slopes[embedding.first + j] = slope;
}

#endif
