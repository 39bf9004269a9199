/* From the row tape's amplitudes to a stored ket, and from a stored bra back to their edges. */
#if QS_STORED

/* Items past the last row take that row again, for the sake of the barriers, but none of its
 * amplitudes. */
QS_INLINE qs_share share_of(qs_embed_arguments args, size_t row) {
    const unsigned span = 1U << args.span_bits;
    const qs_share share = {args.embedding, row < args.tape.rows ? ITEM & (span - 1) : 1U << 30,
                            span};
    return share;
}

QS_INLINE qs_start_view view_start(QS_GLOBAL const unsigned *tables, QS_GLOBAL real *scratch,
                                   qs_embed_arguments args, size_t row) {
    qs_start_view start;
    start.embeddings = TABLE(qs_embedding, tables, args.embeddings);
    start.operands = TABLE(qs_operand, tables, args.operands);
    start.n_embeddings = args.n_embeddings;
    start.bits = args.bits;
    qs_start_place(
        &start, scratch + args.memory + row * qs_start_size(args.n_amplitudes, args.n_embeddings),
        args.n_amplitudes);
    return start;
}

QS_INLINE unsigned some_row(qs_embed_arguments args, size_t row) {
    return row < args.tape.rows ? (unsigned)row : args.tape.rows - 1;
}

/* A span for each row. */
QS_ENTRY void qs_normalise(QS_BUFFERS, qs_embed_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned row = some_row(args, LONG_ITEM >> args.span_bits);
    const qs_share share = share_of(args, LONG_ITEM >> args.span_bits);
    const qs_start_view start = view_start(tables, scratch, args, row);
    const qs_tape_view tape = view_row(tables, inputs, weights, scratch, args.tape, row);
    const real scale = add_in_span(qs_start_load(&start, &tape, share), args.span_bits, shares);
    const real squares =
        add_in_span(qs_start_measure(&start, share, scale), args.span_bits, shares);
    qs_start_normalise(&start, share, scale, squares);
}

/* An item for each index of each row. */
QS_ENTRY void qs_embed(QS_BUFFERS, qs_embed_arguments args) {
    const size_t row = LONG_ITEM >> args.states.n_bits;
    const size_t index = LONG_ITEM - (row << args.states.n_bits);
    if (row >= args.tape.rows)
        return;
    const qs_start_view start = view_start(tables, scratch, args, row);
    store_amplitude(state_of(scratch, args.states, row, KET), index,
                    qs_start_at(&start, index, QS_NONE));
}

/* A span for each amplitude of one embedding, in each row. */
QS_ENTRY void qs_unembed(QS_BUFFERS, qs_embed_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const qs_embedding embedding = TABLE(qs_embedding, tables, args.embeddings)[args.embedding];
    const unsigned number = (unsigned)(LONG_ITEM >> args.span_bits), j = number % embedding.count;
    const unsigned row = some_row(args, number / embedding.count);
    const unsigned own = ITEM & ((1U << args.span_bits) - 1);
    const qs_start_view start = view_start(tables, scratch, args, row);
    QS_GLOBAL const stored_amplitude *bra = state_of(scratch, args.states, row, BRA);
    qs_long_sum re = qs_long_zero(), im = qs_long_zero();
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

/* A span for each row. */
QS_ENTRY void qs_unnormalise(QS_BUFFERS, qs_embed_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    const unsigned row = some_row(args, LONG_ITEM >> args.span_bits);
    const qs_share share = share_of(args, LONG_ITEM >> args.span_bits);
    const qs_start_view start = view_start(tables, scratch, args, row);
    const qs_tape_view tape = view_row(tables, inputs, weights, scratch, args.tape, row);
    qs_start_finish(&start, &tape, share,
                    add_in_span(qs_start_along(&start, share), args.span_bits, shares));
}

#endif
