/* Many rows by linearity. compile/mixed/linearity.h has the formulas. */

/* Adds up cotangent times ket over the rows. A work-item takes its registers of a few outputs'
 * totals, and every `parts`-th row. */
QS_ENTRY void qs_mixed_totals(QS_BUFFERS, qs_mixed_state_arguments args) {
    const unsigned n_outputs = args.rows.n_outputs;
    const unsigned blocks = (n_outputs + QS_TOTALLED_OUTPUTS - 1) / QS_TOTALLED_OUTPUTS;
    const unsigned job = GLOBAL_ITEM >> item_bits(args.rows);
    const unsigned first = job % blocks * QS_TOTALLED_OUTPUTS, part = job / blocks;
    if (part >= args.parts)
        return;
    place at = find_place(args.rows, GLOBAL_ITEM);
    real totals[QS_TOTALLED_OUTPUTS][REGISTERS];
    EACH (o, QS_TOTALLED_OUTPUTS)
        clear(totals[o]);
    for (at.row = part; at.row < args.rows.count; at.row += args.parts) {
        real ket[REGISTERS];
        fetch_ket(ket, constants, scratch, args.ket, args.rows, at);
        EACH (o, QS_TOTALLED_OUTPUTS) {
            const real cotangent = cotangents[at.row * n_outputs + min(first + o, n_outputs - 1)];
            EACH (k, REGISTERS)
                totals[o][k] += cotangent * ket[k];
        }
    }
    EACH (o, QS_TOTALLED_OUTPUTS)
        if (first + o < n_outputs)
            store_state(scratch + args.totals, args.rows, at, part * n_outputs + first + o,
                        totals[o]);
}

/* A work-item's shares of the products of a ket with the observables from number `first` on. */
QS_LEAF void multiply(real *products, const real *ket, QS_GLOBAL real *observables,
                      qs_mixed_rows rows, place at, unsigned first) {
    clear(products);
    EACH (o, REGISTERS) {
        if (first + o >= rows.n_outputs)
            continue;
        real observable[REGISTERS];
        load_state(observable, observables, rows, at, first + o);
        EACH (k, REGISTERS)
            products[o] += observable[k] * ket[k];
    }
}

/* Multiplies each row's ket by each observable. Sum o is that of output o. */
QS_ENTRY void qs_mixed_products(QS_BUFFERS, qs_mixed_state_arguments args) {
    QS_SHARED real tile[QS_NVIDIA ? 1 : REGISTERS * GROUP_SIZE];
    const place at = find_place(args.rows, GLOBAL_ITEM);
    real ket[REGISTERS];
    fetch_ket(ket, constants, scratch, args.ket, args.rows, at);
    unsigned first = 0;
    do {
        real products[REGISTERS];
        multiply(products, ket, scratch + args.observables, args.rows, at, first);
        add_to_rows(scratch, args.sums, first, args.rows, at, products, tile);
        first += REGISTERS;
    } while (first < args.sums.width);
}

/* Stores each row's bra, which is the sum of cotangent times observable over the outputs. */
QS_ENTRY void qs_mixed_bras(QS_BUFFERS, qs_mixed_state_arguments args) {
    const place at = find_place(args.rows, GLOBAL_ITEM);
    if (!at.live)
        return;
    real bra[REGISTERS], observable[REGISTERS];
    clear(bra);
    for (unsigned o = 0; o < args.rows.n_outputs; o++) {
        const real cotangent = cotangents[at.row * args.rows.n_outputs + o];
        load_state(observable, scratch + args.observables, args.rows, at, o);
        EACH (k, REGISTERS)
            bra[k] += cotangent * observable[k];
    }
    store_state(scratch + args.bra, args.rows, at, at.row, bra);
}
