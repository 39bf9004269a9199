/* What lies outside the passes: the slopes of the start, the outputs, and contractions. */

/* Sets a work-item's shares of the slopes for four digits, from number `first` on. */
QS_LEAF void find_start_slopes(real *slopes, const real *bra, const start_view *start,
                               unsigned number, unsigned first) {
    real by_register[2][QS_DIGITS] = {{0}}, both = 0;
    EACH (b, 4)
        EACH (a, 4) {
            by_register[0][a] += bra[a + 4 * b] * start_factor(start, 1, b);
            by_register[1][b] += bra[a + 4 * b] * start_factor(start, 0, a);
        }
    EACH (a, 4)
        both += by_register[0][a] * start_factor(start, 0, a);
    EACH (i, 4) {
        const unsigned digit = first + i;
        const real others = common_factor(start, number, digit);
        EACH (v, QS_DIGITS)
            slopes[4 * i + v] = digit < 2                      ? others * by_register[i % 2][v]
                                : digit_at(number, digit) == v ? others * both
                                                               : 0;
    }
}

/* Takes the slopes of the initial ket from the stored bra. Sum 4 d + v is that of the factor for
 * the value v of digit d. */
QS_ENTRY void qs_mixed_start_slopes(QS_BUFFERS, qs_mixed_state_arguments args) {
    QS_SHARED real tile[QS_NVIDIA ? 1 : REGISTERS * GROUP_SIZE];
    const place at = find_place(args.rows, GLOBAL_ITEM);
    const start_view start = view_start(constants, scratch, args.rows, at.row);
    real bra[REGISTERS], slopes[REGISTERS];
    load_state(bra, scratch + args.bra, args.rows, at, at.row);
    unsigned first = 0;
    do {
        find_start_slopes(slopes, bra, &start, at.number, first / QS_DIGITS);
        add_to_rows(scratch, args.sums, first, args.rows, at, slopes, tile);
        first += REGISTERS;
    } while (first < args.sums.width);
}

/* One work-item writes one output of one row. One more for each row gives the row's guard a NaN
 * from the shared one, for the contractions that write the other outputs. */
QS_ENTRY void qs_mixed_outputs(QS_BUFFERS, qs_mixed_output_arguments args) {
    const unsigned row = GLOBAL_ITEM / (args.n_sums + 1), own = GLOBAL_ITEM % (args.n_sums + 1);
    if (row >= args.rows.count)
        return;
    const real shared_guard = scratch[args.shared_guard];
    QS_GLOBAL real *row_guard = scratch + args.row_guard + row * args.rows.table_size;
    if (own == args.n_sums) {
        if (isnan(shared_guard))
            *row_guard = shared_guard;
        return;
    }
    const qs_mixed_sum sum = CONSTANTS(qs_mixed_sum, constants, args.sums)[own];
    QS_GLOBAL const qs_mixed_term *terms =
        CONSTANTS(qs_mixed_term, constants, args.terms.list) + sum.first;
    QS_GLOBAL const real *coefficients = CONSTANTS(real, constants, args.terms.constants);
    QS_GLOBAL const real *ket = scratch + args.ket + ((size_t)row << 2 * args.rows.n_wires);
    qs_compensated_sum total = qs_compensated_zero();
    if (args.ket)
        for (unsigned t = 0; t < sum.count; t++)
            qs_two_sum_add(&total, coefficients[terms[t].number] * ket[terms[t].index]);
    else
        total.value = scratch[args.totals + (size_t)row * args.stride + sum.column];
    outputs[row * args.rows.n_outputs + sum.column] = qs_sum_output(
        total.value, sum.is_probability, isnan(shared_guard) ? shared_guard : *row_guard);
}

/* One work-item computes a few results of a contraction, for one row. */
QS_ENTRY void qs_mixed_contract(QS_BUFFERS, qs_mixed_contract_arguments args) {
    QS_GLOBAL const qs_contraction *contraction =
        CONSTANTS(qs_contraction, constants, args.contraction);
    const unsigned own_bits = min((unsigned)QS_CONTRACTED_BITS, contraction->outer_bits);
    const size_t number = LONG_ITEM << own_bits, row = number >> contraction->outer_bits;
    if (row >= args.rows)
        return;
    const unsigned named[3] = {contraction->result.array, contraction->a.array,
                               contraction->b.array};
    qs_tensor_array arrays[3];
    EACH (t, 3) {
        QS_GLOBAL real *buffer = named[t] == QS_IN_CONSTANTS    ? (QS_GLOBAL real *)constants
                                 : named[t] == QS_IN_COTANGENTS ? (QS_GLOBAL real *)cotangents
                                 : named[t] == QS_IN_OUTPUTS    ? outputs
                                                                : scratch;
        arrays[t].at = buffer + args.offsets[t] + row * args.strides[t];
        arrays[t].stride = 1;
    }
    qs_contract(contraction, arrays[0], arrays[1], arrays[2],
                (unsigned)(number - (row << contraction->outer_bits)), 1U << own_bits);
}
