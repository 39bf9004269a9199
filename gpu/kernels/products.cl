/* Runs a dense op that does not fit in a quad, as matrix products on the stored states.
 *
 * A vector is a set of 2^bits amplitudes that the op mixes. Each row has 2^free_bits vectors, and
 * only indices where the op's conditions hold are in one. The vectors of all rows are numbered
 * together, so that a small state still fills the device.
 *
 * A work-item computes 4 x 4 entries of a product, which takes 8 loads for 64 multiply-adds. The
 * 2^bits rows of the op's matrix are divided among 2^lane_bits lanes, and lane l has the rows
 * l + (m << lane_bits), for m below 4. A 2 x 2 matrix has one lane, which does each row twice. */
#if QS_DENSE

QS_INLINE unsigned lane_bits_of(qs_product_arguments args) {
    return max(args.bits, 2U) - 2;
}

/* Row number m of a lane. */
QS_INLINE unsigned row_of_lane(qs_product_arguments args, unsigned lane, int m) {
    return (lane + (m << lane_bits_of(args))) & ((1U << args.bits) - 1);
}

/* The XOR of columns[b] over the set bits b of `bits`. */
QS_INLINE unsigned combine(QS_GLOBAL const unsigned *columns, unsigned bits) {
    unsigned sum = 0;
    QS_NO_UNROLL
    for (; bits; bits &= bits - 1)
        sum ^= columns[qs_lowest_bit(bits)];
    return sum;
}

/* The index of amplitude 0 of the vector that is v places after one with the index `first`. That
 * one's number in its row must be a multiple of four. Where a row has fewer vectors, the zeros that
 * follow the basis make the indices repeat. */
QS_INLINE unsigned first_of_next(QS_GLOBAL const unsigned *basis, unsigned first, int v) {
    return first ^ (v & 1 ? basis[0] : 0) ^ (v & 2 ? basis[1] : 0);
}

/* A work-item's part of the product of the matrix and the state: one lane of four vectors. */
typedef struct product_part {
    unsigned lane, rows[QUAD], firsts[QUAD]; /* a vector's row, and the index of its amplitude 0 */
    qs_amplitude sums[QUAD][QUAD];
} product_part;

/* The four vectors share a matrix, so a row with a matrix of its own counts at least four, of
 * which some may repeat. */
QS_INLINE void place_part(product_part *part, QS_GLOBAL const unsigned *constants,
                          qs_product_arguments args, size_t item) {
    const size_t vector = item >> lane_bits_of(args) << 2;
    const unsigned row_bits = args.per_row ? max(args.free_bits, 2U) : args.free_bits;
    QS_GLOBAL const unsigned *basis = constants + args.basis;
    const unsigned first =
        args.origin ^ combine(basis, (unsigned)vector & ((1U << args.free_bits) - 1));
    part->lane = (unsigned)item & ((1U << lane_bits_of(args)) - 1);
    EACH_OF_FOUR (v) {
        part->rows[v] = (unsigned)((vector + v) >> row_bits);
        part->firsts[v] = first_of_next(basis, first, v);
    }
}

QS_LEAF void multiply_part(product_part *part, QS_GLOBAL const unsigned *constants,
                           QS_GLOBAL real *scratch, qs_product_arguments args) {
    QS_GLOBAL const stored_amplitude *column =
        (QS_GLOBAL const stored_amplitude *)(scratch + args.matrices) +
        ((args.per_row ? (size_t)part->rows[0] : 0) << 2 * args.bits);
    QS_GLOBAL const stored_amplitude *states[QUAD];
    EACH_OF_FOUR (v) {
        states[v] = state_of(scratch, args.states, min(part->rows[v], args.rows - 1), args.state);
        EACH_OF_FOUR (m) {
            part->sums[v][m].re = part->sums[v][m].im = 0;
        }
    }
    for (unsigned c = 0; c < 1U << args.bits; c++, column += 1U << args.bits) {
        const unsigned move = constants[args.moves + c];
        qs_amplitude entries[QUAD];
        EACH_OF_FOUR (m) {
            entries[m] = load_amplitude(column, row_of_lane(args, part->lane, m));
        }
        EACH_OF_FOUR (v) {
            const qs_amplitude amplitude = load_amplitude(states[v], part->firsts[v] ^ move);
            EACH_OF_FOUR (m) {
                part->sums[v][m] = qs_add_times(part->sums[v][m], entries[m], amplitude);
            }
        }
    }
}

QS_LEAF void store_part(const product_part *part, QS_GLOBAL const unsigned *constants,
                        QS_GLOBAL real *scratch, qs_product_arguments args) {
    EACH_OF_FOUR (m) {
        const unsigned move = constants[args.moves + row_of_lane(args, part->lane, m)];
        EACH_OF_FOUR (v) {
            if (part->rows[v] < args.rows)
                store_amplitude(state_of(scratch, args.states, part->rows[v], args.state),
                                part->firsts[v] ^ move, part->sums[v][m]);
        }
    }
}

/* Multiplies the kets or the bras by the prepared matrix, in place. A work-group has all lanes of
 * its vectors, so a barrier separates their reads from their writes. It has QS_PRODUCT_PARTS parts
 * whatever its size. */
QS_ENTRY void qs_multiply(QS_BUFFERS, qs_product_arguments args) {
    enum { OWN_PARTS = QS_PRODUCT_PARTS / GROUP_SIZE };
    product_part parts[OWN_PARTS];
    for (unsigned p = 0; p < OWN_PARTS; p++) {
        place_part(parts + p, constants, args,
                   (size_t)GROUP * QS_PRODUCT_PARTS + p * GROUP_SIZE + ITEM);
        if (parts[p].rows[0] < args.rows)
            multiply_part(parts + p, constants, scratch, args);
    }
    global_barrier();
    for (unsigned p = 0; p < OWN_PARTS; p++)
        store_part(parts + p, constants, scratch, args);
}

/* A work-item's part of the slopes: the rows of one lane in the columns of another, over the
 * vectors that come before number `end`. */
typedef struct slope_part {
    unsigned bra_moves[QUAD], ket_moves[QUAD];
    size_t end;
} slope_part;

/* Adds the outer products of four consecutive vectors. It loads them all first, since so many
 * registers leave few other work-items to run meanwhile. */
QS_LEAF void add_four_vectors(quad_matrix *sums, const slope_part *part, size_t vector,
                              unsigned first, QS_GLOBAL const unsigned *constants,
                              QS_GLOBAL real *scratch, qs_product_arguments args) {
    qs_amplitude ket[QUAD][QUAD], bra[QUAD][QUAD];
    EACH_OF_FOUR (v) {
        const size_t row = (vector + v < part->end ? vector + v : vector) >> args.free_bits;
        const unsigned own = first_of_next(constants + args.basis, first, v);
        QS_GLOBAL const stored_amplitude *kets = state_of(scratch, args.states, row, KET);
        QS_GLOBAL const stored_amplitude *bras = state_of(scratch, args.states, row, BRA);
        EACH_OF_FOUR (m) {
            ket[v][m] = load_amplitude(kets, own ^ part->ket_moves[m]);
            bra[v][m] = load_amplitude(bras, own ^ part->bra_moves[m]);
        }
    }
    EACH_OF_FOUR (v) {
        if (vector + v >= part->end)
            continue;
        QS_UNROLL
        for (int e = 0; e < QUAD_ENTRIES; e++)
            sums->entries[e] =
                qs_add_conjugate_times(sums->entries[e], ket[v][e / QUAD], bra[v][e % QUAD]);
    }
}

/* Adds up bra[r] * conj(ket[c]) over the vectors that have one matrix. The 2^part_bits parts take
 * four vectors each in turn. A work-item adds PLAIN_TURNS of its turns at a time without
 * compensation. */
QS_ENTRY void qs_outer_products(QS_BUFFERS, qs_product_arguments args) {
    enum { PLAIN_TURNS = 16 };
    size_t matrix = LONG_ITEM;
    const unsigned bra_lane = take_bits(&matrix, lane_bits_of(args));
    const unsigned ket_lane = take_bits(&matrix, lane_bits_of(args));
    const unsigned number = take_bits(&matrix, args.part_bits);
    const unsigned n_matrices = args.per_row ? args.rows : 1;
    if (matrix >= n_matrices)
        return;
    slope_part part;
    part.end = (args.per_row ? matrix + 1 : (size_t)args.rows) << args.free_bits;
    EACH_OF_FOUR (m) {
        part.bra_moves[m] = constants[args.moves + row_of_lane(args, bra_lane, m)];
        part.ket_moves[m] = constants[args.moves + row_of_lane(args, ket_lane, m)];
    }
    qs_compensated_sum totals[QUAD_REALS];
    QS_UNROLL
    for (int i = 0; i < QUAD_REALS; i++)
        totals[i] = qs_compensated_zero();

    unsigned first = args.origin, previous = 0;
    for (size_t vector = (matrix << args.free_bits) + QUAD * number; vector < part.end;) {
        quad_matrix sums = {{{0, 0}}};
        QS_NO_UNROLL
        for (int turn = 0; turn < PLAIN_TURNS && vector < part.end; turn++) {
            const unsigned in_row = (unsigned)vector & ((1U << args.free_bits) - 1);
            first ^= combine(constants + args.basis, in_row ^ previous);
            previous = in_row;
            add_four_vectors(&sums, &part, vector, first, constants, scratch, args);
            vector += QUAD << args.part_bits;
        }
        QS_UNROLL
        for (int e = 0; e < QUAD_ENTRIES; e++) {
            qs_kahan_add(totals + 2 * e, sums.entries[e].re);
            qs_kahan_add(totals + 2 * e + 1, sums.entries[e].im);
        }
    }
    QS_UNROLL
    for (int i = 0; i < QUAD_REALS; i++) {
        const unsigned entry = row_of_lane(args, ket_lane, i / 2 / QUAD) << args.bits |
                               row_of_lane(args, bra_lane, i / 2 % QUAD);
        scratch[args.sums + (((2 * entry + i % 2) * n_matrices + matrix) << args.part_bits) +
                number] = totals[i].value;
    }
}

#endif
