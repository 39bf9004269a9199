/* The kernels that draw shots from a stored ket. kernel/shot_math.h explains the method. */
#if QS_STORED

/* A row's tree takes the place of its ket. */
QS_INLINE qs_cells tree_of(QS_GLOBAL real *scratch, qs_states states, size_t row) {
    return &QS_CELL_AT(scratch + states.offset, row * states.count << states.n_bits, 0);
}

/* Builds the probability tree from level `bottom` up to level `top`, with one work-item for each
 * node of level `top` in each row. */
QS_ENTRY void qs_grow(QS_BUFFERS, qs_readout_arguments args) {
    const size_t row = LONG_ITEM >> (args.states.n_bits - args.top);
    const unsigned node = (unsigned)(LONG_ITEM - (row << (args.states.n_bits - args.top)));
    if (row < args.rows)
        qs_tree_grow(tree_of(scratch, args.states, row),
                     CONSTANTS(qs_readout, constants, args.readouts), args.bottom, args.top, node);
}

/* One work-item draws one shot of one row. */
QS_ENTRY void qs_draw(QS_BUFFERS, qs_readout_arguments args) {
    const size_t row = LONG_ITEM / args.shots;
    if (row >= args.rows)
        return;
    QS_GLOBAL const qs_readout *readout = CONSTANTS(qs_readout, constants, args.readouts);
    const qs_cells tree = tree_of(scratch, args.states, row);
    const qs_uint64 seed = args.seed[0] | (qs_uint64)args.seed[1] << 32;
    const qs_uint64 first_row = args.first_row[0] | (qs_uint64)args.first_row[1] << 32;
    qs_shot shot = {readout->origin, 0, {0, 0, 0, 0}};
    for (unsigned wire = 0, level = readout->bits; wire < readout->drawn; wire++) {
        if (wire % 4 == 0)
            shot.words = qs_shot_words(seed, first_row + row,
                                       (unsigned)(LONG_ITEM - row * args.shots), wire);
        qs_shot_descend(&shot, tree, qs_shot_x_mask(readout, wire, &level));
    }
    /* An outcome has 64 bits, and is written as two words. A row whose state is not finite or is
     * zero gets QS_NO_OUTCOME, which has all bits set. */
    QS_GLOBAL unsigned *halves = (QS_GLOBAL unsigned *)outputs + 2 * LONG_ITEM;
    const unsigned unsound = qs_tree_is_sound(tree, readout) ? 0 : ~0U;
    halves[0] = shot.outcome | unsound;
    halves[1] = unsound;
}

#endif
