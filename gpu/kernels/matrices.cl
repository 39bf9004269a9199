/* The prepare and finish parts of a call for the matrices of dense ops. Prepare evaluates a matrix
 * once for each use, in the order in which that use reads it, and checks that it is unitary. Finish
 * turns the sums of outer products into edges. kernel/matrix_math.h has the arithmetic. */
#if QS_DENSE

/* Converts a row or column number of a prepared matrix to the op's, or back. */
QS_INLINE unsigned reorder(qs_matrix_use use, unsigned number) {
    return use.flags & QS_USE_IS_SWAPPED ? number >> 1 | (number & 1) << 1 : number;
}

/* The position in a prepared matrix of the op's entry in row r of column c. */
QS_INLINE unsigned position_of(qs_matrix_arguments args, qs_matrix_use use, unsigned r,
                               unsigned c) {
    return reorder(use, c) << args.bits | reorder(use, r);
}

QS_INLINE qs_matrix_use load_use(QS_GLOBAL const unsigned *constants, qs_matrix_arguments args,
                                 unsigned number) {
    return CONSTANTS(qs_matrix_use, constants, args.uses)[number];
}

/* One work-item computes one entry of one use for one row. */
QS_ENTRY void qs_prepare_matrices(QS_BUFFERS, qs_matrix_arguments args) {
    size_t matrix = GLOBAL_ITEM;
    const unsigned own_r = take_bits(&matrix, args.bits), own_c = take_bits(&matrix, args.bits);
    if (matrix >= args.count * args.angles.rows)
        return;
    const qs_matrix_use use = load_use(constants, args, (unsigned)matrix / args.angles.rows);
    const qs_angles_view angles = view_row(constants, inputs, weights, scratch, args.angles,
                                           (unsigned)matrix % args.angles.rows);
    const bool adjoint = use.flags & QS_USE_IS_ADJOINT;
    const unsigned r = reorder(use, adjoint ? own_c : own_r);
    const unsigned c = reorder(use, adjoint ? own_r : own_c), mask = (1U << use.bits) - 1;
    const unsigned entry = (r & mask) << use.bits | (c & mask);
    qs_amplitude value = {0, 0};
    if (r >> use.bits == c >> use.bits)
        value = use.flags & QS_USE_IS_CONSTANT
                    ? load_amplitude(CONSTANTS(stored_amplitude, constants, use.entries), entry)
                    : qs_entry_value(&angles, CONSTANTS(qs_operand, constants, use.entries), entry);
    store_amplitude((QS_GLOBAL stored_amplitude *)(scratch + args.matrices), GLOBAL_ITEM,
                    conjugate_if(adjoint, value));
}

/* A work-item's part of the check of base/unitarity.h: one row or column of one matrix. */
typedef struct probed_line {
    qs_matrix_use use;
    unsigned number;
    QS_GLOBAL stored_amplitude *matrix, *images;
} probed_line;

/* Returns false if this work-item has nothing to check. */
QS_INLINE bool find_line(probed_line *line, QS_GLOBAL const unsigned *constants,
                         QS_GLOBAL real *scratch, qs_matrix_arguments args) {
    size_t matrix = GLOBAL_ITEM;
    line->number = take_bits(&matrix, args.bits);
    if (matrix >= args.count * args.angles.rows)
        return false;
    line->use = load_use(constants, args, (unsigned)matrix / args.angles.rows);
    line->matrix =
        (QS_GLOBAL stored_amplitude *)(scratch + args.matrices) + (matrix << 2 * args.bits);
    line->images =
        (QS_GLOBAL stored_amplitude *)(scratch + args.images) + (QS_PROBES * matrix << args.bits);
    return !(line->use.flags & QS_USE_IS_CONSTANT || line->number >> line->use.bits);
}

#define EACH_PROBE(probe)                                                                          \
    QS_UNROLL                                                                                      \
    for (unsigned probe = 0; probe < QS_PROBES; probe++)

/* Multiplies the probes by a row of the matrix, which gives one entry of their images. */
QS_ENTRY void qs_probe(QS_BUFFERS, qs_matrix_arguments args) {
    probed_line line;
    if (!find_line(&line, constants, scratch, args))
        return;
    qs_amplitude images[QS_PROBES] = {{0, 0}};
    for (unsigned c = 0; c < 1U << line.use.bits; c++) {
        const qs_amplitude entry =
            load_amplitude(line.matrix, position_of(args, line.use, line.number, c));
        EACH_PROBE (probe) {
            images[probe] = qs_add_times(images[probe], entry, qs_probe_entry(probe, c));
        }
    }
    EACH_PROBE (probe) {
        store_amplitude(line.images, QS_PROBES * line.number + probe, images[probe]);
    }
}

/* Multiplies the images by the conjugate of a column. If that does not give the probes back, it
 * puts NaN into that column, which no other work-item reads. */
QS_ENTRY void qs_check(QS_BUFFERS, qs_matrix_arguments args) {
    probed_line line;
    if (!find_line(&line, constants, scratch, args))
        return;
    qs_amplitude back[QS_PROBES] = {{0, 0}};
    for (unsigned r = 0; r < 1U << line.use.bits; r++) {
        const qs_amplitude entry =
            load_amplitude(line.matrix, position_of(args, line.use, r, line.number));
        EACH_PROBE (probe) {
            back[probe] = qs_add_conjugate_times(
                back[probe], entry, load_amplitude(line.images, QS_PROBES * r + probe));
        }
    }
    const qs_amplitude poison = {NAN, NAN};
    EACH_PROBE (probe) {
        if (!(qs_probe_miss(back[probe], probe, line.number) <=
              QS_PROBE_TOLERANCE * QS_PROBE_TOLERANCE))
            store_amplitude(line.matrix, position_of(args, line.use, 0, line.number), poison);
    }
}

/* One work-item sets the edges of one entry of one use for one row. Where the prepared matrix has
 * more bits than the op, the entry's slope is a sum over the values of the other bit. */
QS_ENTRY void qs_finish_matrices(QS_BUFFERS, qs_matrix_arguments args) {
    const unsigned rows = args.angles.rows, row = GLOBAL_ITEM % rows;
    size_t number = GLOBAL_ITEM / rows;
    const unsigned c = take_bits(&number, args.bits), r = take_bits(&number, args.bits);
    if (number >= args.count)
        return;
    const qs_matrix_use use = load_use(constants, args, (unsigned)number);
    if (use.first_sum == QS_NONE || (r | c) >> use.bits)
        return;
    qs_amplitude slope = {0, 0};
    for (unsigned other = 0; !(other >> args.bits); other += 1U << use.bits) {
        const unsigned sum = use.first_sum + 2 * position_of(args, use, r | other, c | other);
        slope.re += add_parts(scratch + args.sums, sum * rows + row, args.parts);
        slope.im += add_parts(scratch + args.sums, (sum + 1) * rows + row, args.parts);
    }
    const qs_angles_view angles = view_row(constants, inputs, weights, scratch, args.angles, row);
    qs_entry_finish(&angles, CONSTANTS(qs_operand, constants, use.entries), r << use.bits | c,
                    slope);
}

#endif
