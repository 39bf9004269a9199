/* Outputs, and the bra that their cotangents fold into. `cotangents` is read only if `adjoint`. */

/* Sets each register's factor in a term: the coefficient, with its sign under Z^z. */
QS_INLINE qs_gpu_term load_term(const member *self, unsigned index, real *factors) {
    const qs_gpu_term term = TABLE(qs_gpu_term, self->tables, self->args.terms)[index];
    const real coefficient = TABLE(real, self->tables, self->args.coefficients)[index];
    factors[0] =
        item_parity(self, term.z >> QS_REGISTER_BITS, term.whole_z) ? -coefficient : coefficient;
    QS_UNROLL
    for (int slot = 0; slot < QS_REGISTER_BITS; slot++) {
        const real flip = term.z >> slot & 1 ? -1 : 1;
        EACH_REGISTER (j)
            if (j < 1 << slot) {
                factors[j | 1 << slot] = flip * factors[j];
            }
    }
    return term;
}

/* Only readouts put other columns among the expectations, and they need stored states. */
#define COLUMN_OF(tables, args, expectation)                                                       \
    (QS_STORED ? (tables)[(args).columns + (expectation)] : (expectation))

QS_INLINE real load_cotangent(const member *self, QS_GLOBAL const real *cotangents,
                              qs_segments segments, unsigned s, bool adjoint) {
    const unsigned expectation = self->tables[segments.outputs + s] - self->args.first_output;
    if (!adjoint || !self->live || expectation >= self->args.n_expectations)
        return 0;
    return cotangents[self->row * self->args.n_outputs +
                      COLUMN_OF(self->tables, self->args, expectation)];
}

/* Gives a term's value, and adds it to the diagonal of the operator that makes the bra. */
QS_LEAF real measure_diagonal_term(const member *self, unsigned index, const real *probabilities,
                                   real *diagonal, real cotangent) {
    real factors[REGISTERS], value = 0;
    load_term(self, index, factors);
    EACH_REGISTER (j) {
        value += factors[j] * probabilities[j];
        diagonal[j] += factors[j] * cotangent;
    }
    return value;
}

QS_INLINE void measure_diagonal(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                                QS_GLOBAL const real *cotangents, bool adjoint) {
    const qs_segments segments = self->args.pass.diagonal;
    RETURN_UNLESS(!QS_WIDE || segments.count);
    QS_GLOBAL const unsigned *first = self->tables + segments.firsts;
    real probabilities[REGISTERS], diagonal[REGISTERS];
    EACH_REGISTER (j) {
        probabilities[j] = qs_squared(ket[j]);
        diagonal[j] = 0;
    }
    unsigned s = 0;
    do {
        const real cotangent = load_cotangent(self, cotangents, segments, s, adjoint);
        real value = 0;
        QS_NO_UNROLL
        for (unsigned t = first[s]; t < first[s + 1]; t++)
            value += measure_diagonal_term(self, t, probabilities, diagonal, cotangent);
        store_output(self, segments, s, value, false);
    } while (++s < segments.count);
    EACH_REGISTER (j) {
        bra[j].re = diagonal[j] * ket[j].re;
        bra[j].im = diagonal[j] * ket[j].im;
    }
}

/* Adds what one part of the ket, which is in the tile, gives to a term's value and to the bra. */
QS_LEAF real measure_term(const member *self, unsigned index, bool from_imaginary,
                          const qs_amplitude *ket, qs_amplitude *bra, real cotangent) {
    QS_LOCAL const real *tile = (QS_LOCAL const real *)self->memory->tile;
    real image[REGISTERS], value = 0;
    const qs_gpu_term term = load_term(self, index, image);
    EACH_REGISTER (j) {
        image[j] *= tile[(j * GROUP_SIZE + self->item) ^ term.x];
    }
    if (from_imaginary != (bool)term.imaginary) {
        EACH_REGISTER (j) {
            value += ket[j].im * image[j];
            bra[j].im += cotangent * image[j];
        }
        return value;
    }
    const real flip = from_imaginary ? -1 : 1; /* i times i */
    EACH_REGISTER (j) {
        value += ket[j].re * image[j];
        bra[j].re += flip * cotangent * image[j];
    }
    return flip * value;
}

/* These terms read other items' amplitudes, so the real and imaginary parts of the ket take turns
 * in the tile. */
QS_INLINE void measure_others(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                              QS_GLOBAL const real *cotangents, bool adjoint) {
    QS_GLOBAL const unsigned *first = self->tables + self->args.pass.others.firsts;
    QS_LOCAL real *tile = (QS_LOCAL real *)self->memory->tile;
    const qs_segments segments = self->args.pass.others;
    const bool wanted = segments.count;
    RETURN_UNLESS(wanted);
    unsigned visit = 0;
    do {
        const unsigned turn = visit >= segments.count, s = visit - turn * segments.count;
        group_barrier();
        if (wanted && s == 0) {
            EACH_REGISTER (j) {
                tile[j * GROUP_SIZE + self->item] = turn ? ket[j].im : ket[j].re;
            }
        }
        group_barrier();
        const real cotangent = load_cotangent(self, cotangents, segments, s, adjoint);
        real value = 0;
        QS_NO_UNROLL
        for (unsigned t = first[s]; t < first[s + 1]; t++)
            value += measure_term(self, t, turn, ket, bra, cotangent);
        store_output(self, segments, s, value, true);
    } while (++visit < 2 * segments.count);
    group_barrier();
}

/* An item for each expectation of each row. */
QS_ENTRY void qs_outputs(QS_BUFFERS, qs_sweep_arguments args) {
    const unsigned row = GLOBAL_ITEM / args.n_expectations;
    const unsigned expectation = GLOBAL_ITEM % args.n_expectations;
    if (row >= args.rows)
        return;
    QS_GLOBAL const real *sums = scratch + args.output_parts;
    const unsigned parts = 1U << (args.team_bits - args.span_bits);
    const unsigned stride = (QS_WIDE ? QS_AXES : 1) * args.rows;
    const real value = add_parts(sums, expectation * stride + row, parts);
    const real norm = add_parts(sums, args.n_expectations * stride + row, parts);
    outputs[row * args.n_outputs + COLUMN_OF(tables, args, expectation)] =
        value / norm + TABLE(real, tables, args.offsets)[expectation];
}
