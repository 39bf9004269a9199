/* Where a work-item's coefficients are outside the stages, and the three ways to fill its registers
 * there: from a stored state, with the initial ket, and with the bra of the terms. */

#define REGISTERS QS_MIXED_REGISTERS

typedef struct place {
    unsigned number; /* the work-item's, among those of all rows */
    unsigned row;    /* a work-item without work has a valid row too, so that it can read */
    bool live;
    unsigned index, step; /* register a + 4 b has the index `index + a + b * step` */
} place;

QS_INLINE unsigned wire_at(qs_mixed_rows rows, unsigned digit) {
    return (unsigned)(rows.order >> 4 * digit) & 15;
}

/* A row has 2^item_bits work-items. */
QS_INLINE unsigned item_bits(qs_mixed_rows rows) {
    return 2 * rows.n_wires - 4;
}

/* The value of a digit from 2 up, which all the registers share. */
QS_INLINE unsigned digit_at(unsigned number, unsigned digit) {
    return number >> (2 * digit - 4) & 3;
}

QS_INLINE bool is_live(qs_mixed_rows rows, unsigned number) {
    return number >> item_bits(rows) < rows.count;
}

QS_INLINE unsigned row_of(qs_mixed_rows rows, unsigned number) {
    return is_live(rows, number) ? number >> item_bits(rows) : 0;
}

QS_LEAF place find_place(qs_mixed_rows rows, unsigned number) {
    place at;
    at.number = number;
    at.live = is_live(rows, number);
    at.row = row_of(rows, number);
    at.index = 0;
    at.step = 1U << 2 * wire_at(rows, 1);
    QS_NO_UNROLL
    for (unsigned d = 2; d < rows.n_wires; d++)
        at.index |= digit_at(number, d) << 2 * wire_at(rows, d);
    return at;
}

/* The registers from 4 b to 4 b + 3, in one row of the stored states at `states`. */
QS_INLINE QS_GLOBAL four *stored_four(QS_GLOBAL real *states, qs_mixed_rows rows, place at,
                                      unsigned row, unsigned b) {
    return (QS_GLOBAL four *)(states + ((size_t)row << 2 * rows.n_wires) + at.index + b * at.step);
}

QS_INLINE void unpack(real *values, four packed) {
    EACH (a, 4)
        values[a] = packed.at[a];
}

QS_INLINE four pack(const real *values) {
    const four packed = {{values[0], values[1], values[2], values[3]}};
    return packed;
}

QS_INLINE void clear(real *state) {
    EACH (k, REGISTERS)
        state[k] = 0;
}

QS_LEAF void load_state(real *state, QS_GLOBAL real *states, qs_mixed_rows rows, place at,
                        unsigned row) {
    EACH (b, 4)
        unpack(state + 4 * b, *stored_four(states, rows, at, row, b));
}

QS_LEAF void store_state(QS_GLOBAL real *states, qs_mixed_rows rows, place at, unsigned row,
                         const real *state) {
    EACH (b, 4)
        *stored_four(states, rows, at, row, b) = pack(state + 4 * b);
}

/* The Bloch vectors of one row. */
typedef struct start_view {
    QS_GLOBAL const real *table;
    QS_GLOBAL const unsigned *starts;
    qs_mixed_rows rows;
} start_view;

QS_INLINE start_view view_start(QS_GLOBAL const unsigned *constants, QS_GLOBAL const real *scratch,
                                qs_mixed_rows rows, unsigned row) {
    const start_view start = {scratch + row * rows.table_size, constants + rows.starts, rows};
    return start;
}

/* The factor of the initial ket for one value of a digit. */
QS_INLINE real start_factor(const start_view *start, unsigned digit, unsigned value) {
    return value ? start->table[start->starts[wire_at(start->rows, digit)] + value - 1] : 1;
}

/* The product of the factors that all the registers share, without that of digit `skipped`. */
QS_LEAF real common_factor(const start_view *start, unsigned number, unsigned skipped) {
    real product = 1;
    QS_NO_UNROLL
    for (unsigned d = 2; d < start->rows.n_wires; d++)
        product *= start_factor(start, d, d == skipped ? 0 : digit_at(number, d));
    return product;
}

/* Loads the ket that is stored at an offset or, if that is 0, builds the initial one. */
QS_LEAF void fetch_ket(real *ket, QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                       qs_uint64 offset, qs_mixed_rows rows, place at) {
    if (offset) {
        load_state(ket, scratch + offset, rows, at, at.row);
        return;
    }
    const start_view start = view_start(constants, scratch, rows, at.row);
    const real common = common_factor(&start, at.number, QS_NONE);
    EACH (b, 4) {
        const real second = common * start_factor(&start, 1, b);
        EACH (a, 4)
            ket[a + 4 * b] = second * start_factor(&start, 0, a);
    }
}

/* The number of the first term whose index is at least `index`. */
QS_INLINE unsigned find_term(QS_GLOBAL const qs_mixed_term *list, unsigned count, unsigned index) {
    unsigned first = 0;
    while (count) {
        const unsigned half_count = count / 2;
        const bool is_before = list[first + half_count].index < index;
        first += is_before ? half_count + 1 : 0;
        count = is_before ? count - half_count - 1 : half_count;
    }
    return first;
}

/* Sets the bra with which the backward sweep begins. The terms are sorted by index. */
QS_LEAF void seed_bra(real *bra, QS_GLOBAL const unsigned *constants,
                      QS_GLOBAL const real *cotangents, qs_mixed_terms terms, qs_mixed_rows rows,
                      place at, bool rows_are_outputs) {
    QS_GLOBAL const qs_mixed_term *list = CONSTANTS(qs_mixed_term, constants, terms.list);
    clear(bra);
    EACH (b, 4) {
        const unsigned first = at.index + b * at.step;
        QS_NO_UNROLL
        for (unsigned t = find_term(list, terms.count, first);
             t < terms.count && list[t].index < first + 4; t++) {
            const qs_mixed_term term = list[t];
            const real cotangent = rows_are_outputs
                                       ? (real)(term.column == at.row)
                                       : cotangents[at.row * rows.n_outputs + term.column];
            const real added = cotangent * CONSTANTS(real, constants, terms.constants)[term.number];
            EACH (a, 4)
                bra[a + 4 * b] += term.index == first + a ? added : 0;
        }
    }
}
