/* The kernels for readouts. They take a stored ket to probabilities or amplitudes, and the
 * cotangents of those outputs to the stored bra. */
#if QS_STORED

#define READOUTS CONSTANTS(qs_readout, constants, args.readouts)

/* Returns the lowest `bits` bits of a number, and shifts them out of it. */
QS_INLINE unsigned take_bits(size_t *number, unsigned bits) {
    const size_t all = *number;
    *number >>= bits;
    return (unsigned)(all - (*number << bits));
}

QS_INLINE real squared_norm(QS_GLOBAL const real *scratch, qs_readout_arguments args, size_t row) {
    return add_parts(scratch + args.norms, (unsigned)row, args.norm_parts);
}

/* Adds the terms of the indices that have an outcome, with one span for each part of each
 * outcome of each row. */
QS_ENTRY void qs_tally(QS_BUFFERS, qs_readout_arguments args) {
    QS_SHARED real shares[GROUP_SIZE];
    QS_GLOBAL const qs_readout *readout = READOUTS;
    const unsigned shared_bits = args.span_bits + args.part_bits;
    size_t row = LONG_ITEM;
    const unsigned own = take_bits(&row, shared_bits), outcome = take_bits(&row, readout->bits);
    const bool live = row < args.rows;
    const unsigned count = live ? 1U << (args.states.n_bits - readout->bits - shared_bits) : 0;
    QS_GLOBAL const stored_amplitude *ket = state_of(scratch, args.states, live ? row : 0, KET);
    const unsigned first = readout->origin ^ qs_readout_move(readout, 0, outcome) ^
                           qs_readout_move(readout, readout->bits, own);
    qs_compensated_sum sum = qs_compensated_zero();
    for (unsigned i = 0, index = first; i < count; i++) {
        /* The indices are visited in Gray code order, so each step applies one X mask. */
        index ^= qs_readout_move(readout, readout->bits + shared_bits, i & -i);
        qs_kahan_add(&sum, qs_real_overlap(load_amplitude(ket, index),
                                           load_amplitude(ket, index ^ readout->partner)));
    }
    const real total = add_in_span(sum.value, args.span_bits, shares);
    if (!live || ITEM & ((1U << args.span_bits) - 1))
        return;
    if (args.part_bits)
        scratch[args.tallies + (LONG_ITEM >> args.span_bits)] = total;
    else
        outputs[row * args.n_outputs + readout->column + outcome] =
            total / squared_norm(scratch, args, row);
}

/* Writes a readout's outputs, with one work-item for each outcome of each row. It either adds the
 * parts that qs_tally left or, for a readout of all wires, reads the outcome's one amplitude. */
QS_ENTRY void qs_read_out(QS_BUFFERS, qs_readout_arguments args) {
    QS_GLOBAL const qs_readout *readout = READOUTS;
    size_t row = LONG_ITEM;
    const unsigned outcome = take_bits(&row, readout->bits);
    if (row >= args.rows)
        return;
    QS_GLOBAL real *own = outputs + row * args.n_outputs + readout->column;
    const real norm = squared_norm(scratch, args, row);
    if (args.part_bits) {
        own[outcome] = add_parts(scratch + args.tallies, GLOBAL_ITEM, 1U << args.part_bits) / norm;
        return;
    }
    const qs_amplitude a = load_amplitude(state_of(scratch, args.states, row, KET),
                                          readout->origin ^ qs_readout_move(readout, 0, outcome));
    if (args.outputs_state) {
        const real shrink = 1 / sqrt(norm);
        own[2 * outcome] = shrink * a.re;
        own[2 * outcome + 1] = shrink * a.im;
    } else {
        own[outcome] = qs_squared(a) / norm;
    }
}

/* Pulls the readouts' cotangents back to the bra, with one work-item for each index i of each row:
 *
 *     for probabilities   bra[i] += sum over the readouts of cotangent[outcome of i] * ket[i ^
 * partner] for the state       bra[i] += cotangent[outcome of i] / 2 */
QS_ENTRY void qs_pull(QS_BUFFERS, qs_readout_arguments args) {
    QS_GLOBAL const qs_readout *readouts = READOUTS;
    size_t row = LONG_ITEM;
    const unsigned index = take_bits(&row, args.states.n_bits);
    if (row >= args.rows)
        return;
    QS_GLOBAL const real *own = cotangents + row * args.n_outputs;
    QS_GLOBAL stored_amplitude *bra = state_of(scratch, args.states, row, BRA);
    qs_amplitude pulled = {0, 0};
    if (args.outputs_state) {
        const unsigned outcome = qs_readout_outcome(readouts, index);
        pulled.re = own[2 * outcome] / 2;
        pulled.im = own[2 * outcome + 1] / 2;
    } else {
        QS_GLOBAL const stored_amplitude *ket = state_of(scratch, args.states, row, KET);
        for (unsigned r = 0; r < args.n_readouts; r++) {
            const real weight = own[readouts[r].column + qs_readout_outcome(readouts + r, index)];
            const qs_amplitude a = load_amplitude(ket, index ^ readouts[r].partner);
            pulled.re += weight * a.re;
            pulled.im += weight * a.im;
        }
    }
    if (args.has_bra) {
        const qs_amplitude before = load_amplitude(bra, index);
        pulled.re += before.re;
        pulled.im += before.im;
    }
    store_amplitude(bra, index, pulled);
}

#endif
