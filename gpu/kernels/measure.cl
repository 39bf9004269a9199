/* Measures the expectations, and builds the bra of the adjoint method. With P running over the
 * terms of expectation e,
 *
 *     value[e] = sum over P of <ket|P|ket>
 *     bra      = sum over e of cotangent[e] * sum over P of P ket.
 *
 * Terms that have one X mask, and are all real or all imaginary, add up to
 *
 *     (sum of P ket)[i] = d[i] * ket[i ^ x],  where d[i] = sum of coefficient * (-1)^dot(z, i),
 *
 * times the imaginary unit if they are imaginary. So a work-item first adds up d for its registers,
 * and then goes over the amplitudes once. gpu/bytecode.h has the flags that join such terms.
 *
 * `cotangents` is read only if `adjoint` is true. */

/* Reads term number *next and those after it that share its signs, and moves *next past them.
 * Returns their part of d[i], where i is the index that register 0 holds, and sets *code to the
 * code of the last of those terms. */
QS_INLINE real load_terms(const member *self, unsigned *next, unsigned *code) {
    real sum = 0;
    QS_NO_UNROLL
    do {
        const qs_gpu_term term =
            CONSTANTS(qs_gpu_term, self->constants, self->args.terms)[(*next)++];
        *code = term.code;
        sum += place_parity(self, term.place_z) ? -term.coefficient : term.coefficient;
    } while (*code & QS_TERM_SHARES_SIGNS);
    return sum;
}

/* Sets factors[j] = first * (-1)^dot(z, j), for the Z mask on register bits in a term's code. */
QS_INLINE void spread_signs(real first, unsigned code, real *factors) {
    factors[0] = first;
    QS_UNROLL
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++) {
        const real flip = code >> bit & 1 ? (real)-1 : (real)1;
        EACH_REGISTER (j)
            if (j < 1 << bit) {
                factors[j | 1 << bit] = flip * factors[j];
            }
    }
}

/* The output column of an expectation. It differs from the expectation's number only if the circuit
 * has readouts, and such a circuit stores its states. */
#define COLUMN_OF(constants, args, expectation)                                                    \
    (QS_STORED ? (constants)[(args).columns + (expectation)] : (expectation))

/* The cotangent of segment s. It is zero for the squared norm, and for a team without work. */
QS_INLINE real load_cotangent(const member *self, QS_GLOBAL const real *cotangents,
                              qs_segments segments, unsigned s, bool adjoint) {
    const unsigned expectation = self->constants[segments.outputs + s] - self->args.first_output;
    if (!adjoint || !self->live || expectation >= self->args.n_expectations)
        return 0;
    return cotangents[self->row * self->args.n_outputs +
                      COLUMN_OF(self->constants, self->args, expectation)];
}

/* The Walsh-Hadamard transform: v[z] becomes the sum over j of (-1)^dot(z, j) * v[j]. */
QS_INLINE void transform(real *v) {
    QS_UNROLL
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++) {
        EACH_PAIR (j, bit, ALL_REGISTERS) {
            const real p = v[j], q = v[j | 1 << bit];
            v[j] = p + q;
            v[j | 1 << bit] = p - q;
        }
    }
}

/* With P as the sum of the diagonal terms that load_terms reads, returns this work-item's share of
 * <ket|P|ket>, and adds cotangent * P to `diagonal`. Both arrays are transforms, of which P touches
 * one entry. */
QS_LEAF real measure_diagonal_terms(const member *self, unsigned *next, const real *probabilities,
                                    real *diagonal, real cotangent) {
    unsigned code;
    const real sum = load_terms(self, next, &code);
#define SIGNS_CASE(z)                                                                              \
    case z:                                                                                        \
        diagonal[z] += sum * cotangent;                                                            \
        return sum * probabilities[z];
#define FOUR_SIGNS_CASES(z) SIGNS_CASE(z) SIGNS_CASE(z + 1) SIGNS_CASE(z + 2) SIGNS_CASE(z + 3)
    switch (code & QS_TERM_SIGNS) {
        FOUR_SIGNS_CASES(0)
#if QS_REGISTER_BITS == 4
        FOUR_SIGNS_CASES(4)
        FOUR_SIGNS_CASES(8)
        FOUR_SIGNS_CASES(12)
#endif
    }
    return 0;
}

#if QS_NVIDIA && QS_REGISTER_BITS == 4
/* Does the work of measure_diagonal's loop for all segments at once, and returns true, unless they
 * do not suit the method of single_terms.cl. */
QS_INLINE bool measure_single_terms(const member *self, const real *probabilities, real *diagonal,
                                    QS_GLOBAL const real *cotangents, bool adjoint);
#else
#define measure_single_terms(self, probabilities, diagonal, cotangents, adjoint) false
#endif

/* Measures the diagonal terms and the squared norm, and sets the bra to those terms' part of it. */
QS_INLINE void measure_diagonal(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                                QS_GLOBAL const real *cotangents, bool adjoint) {
    const qs_segments segments = self->args.pass.diagonal;
    RETURN_UNLESS(!QS_WIDE || segments.count);
    QS_GLOBAL const unsigned *first = self->constants + segments.firsts;
    real probabilities[REGISTERS], diagonal[REGISTERS];
    EACH_REGISTER (j) {
        probabilities[j] = inner(ket[j], ket[j]);
        diagonal[j] = 0;
    }
    transform(probabilities);
    if (!measure_single_terms(self, probabilities, diagonal, cotangents, adjoint)) {
        unsigned s = 0;
        do {
            const real cotangent = load_cotangent(self, cotangents, segments, s, adjoint);
            real value = 0;
            QS_NO_UNROLL
            for (unsigned t = first[s]; t < first[s + 1];)
                value += measure_diagonal_terms(self, &t, probabilities, diagonal, cotangent);
            store_output(self, segments, s, value, false);
        } while (++s < segments.count);
    }
    transform(diagonal);
    EACH_REGISTER (j) {
        bra[j].re = diagonal[j] * ket[j].re;
        bra[j].im = diagonal[j] * ket[j].im;
    }
}

/* The other terms read their partners from the exchange buffer. In float64 it has room for half of
 * the ket, so they take two turns: turn 0 shares the even registers, and turn 1 the odd ones. In
 * float32, one turn shares them all. */
#define EACH_IN_TURN(j)                                                                            \
    QS_UNROLL                                                                                      \
    for (int j = 0; j < REGISTERS; j += TURNS)

/* Writes register j + turn of work-item i to cell j * GROUP_SIZE + i. In float64 that cell has the
 * real part, and the imaginary part is GROUP_SIZE cells further on. As in an exchange, a team that
 * fits in a warp keeps to its warp's cells. */
QS_INLINE void share_ket(const member *self, const qs_amplitude *ket, bool turn, bool wanted) {
    RETURN_UNLESS(wanted);
    team_barrier(self);
    if (wanted) {
        EACH_IN_TURN (j) {
            const qs_amplitude even = ket[j], odd = ket[j + TURNS - 1], own = turn ? odd : even;
            QS_UNROLL
            for (int part = 0; part < TURNS; part++) {
                cell passed;
                CONTENT(passed) = PASSED(own, part);
                self->memory->exchange_buffer[(j + part) * GROUP_SIZE + self->item] = passed;
            }
        }
    }
    team_barrier(self);
}

/* Whether, under the X mask of a term's code, the registers whose partners this turn shares are the
 * odd ones. */
QS_INLINE bool serves_odd(unsigned code, bool turn) {
    return (turn ^ code >> QS_TERM_X_SHIFT >> QS_GROUP_BITS) % TURNS;
}

/* Returns the partner of register j + serves_odd. The address is in bytes, so that each register
 * costs one XOR. */
QS_INLINE qs_amplitude partner_of(const member *self, int j, unsigned code) {
    const unsigned x = code >> QS_TERM_X_SHIFT & ~((TURNS - 1) * GROUP_SIZE), size = sizeof(cell);
    const unsigned address = (self->item ^ x) * size ^ j * GROUP_SIZE * size;
    QS_LOCAL const cell *first =
        (QS_LOCAL const cell *)((QS_LOCAL const char *)self->memory->exchange_buffer + address);
    qs_amplitude partner = {0, 0};
    QS_UNROLL
    for (int part = 0; part < TURNS; part++) {
        const cell passed = first[part * GROUP_SIZE];
        PASSED(partner, part) = CONTENT(passed);
    }
    return partner;
}

/* Let P have the diagonal d, and the X mask and imaginary unit of a term's code. Returns the share
 * of <ket|P|ket> of every TURNS-th register, and adds cotangent * P ket to those of the bra.
 *
 * Without fma, NVIDIA's compiler moves additions that both loops have to the end of the function,
 * where they do not fuse with the products. */
QS_INLINE real apply_terms(const member *self, unsigned code, const real *d,
                           const qs_amplitude *ket, qs_amplitude *bra, real cotangent) {
    real value = 0;
    if (!QS_REAL && code & QS_TERM_IS_IMAGINARY) {
        EACH_IN_TURN (j) {
            const qs_amplitude partner = partner_of(self, j, code);
            value += d[j] * (ket[j].im * partner.re - ket[j].re * partner.im);
            bra[j].re = fma(cotangent * d[j], -partner.im, bra[j].re);
            bra[j].im = fma(cotangent * d[j], partner.re, bra[j].im);
        }
        return value;
    }
    EACH_IN_TURN (j) {
        const qs_amplitude partner = partner_of(self, j, code);
        value += d[j] * inner(ket[j], partner);
        bra[j].re = fma(cotangent * d[j], partner.re, bra[j].re);
        bra[j].im = fma(cotangent * d[j], partner.im, bra[j].im);
    }
    return value;
}

/* Applies term number *next and those after it that share its partners to the registers that this
 * turn serves, and moves *next past them. d[j] belongs to register j + serves_odd. */
QS_LEAF real measure_terms(const member *self, unsigned *next, bool turn, const qs_amplitude *ket,
                           qs_amplitude *bra, real cotangent) {
    real d[REGISTERS], factors[REGISTERS];
    unsigned code;
    EACH_IN_TURN (j) {
        d[j] = 0;
    }
    QS_NO_UNROLL
    do {
        const real sum = load_terms(self, next, &code);
        spread_signs(sum, code, factors);
        const real flip = (code & serves_odd(code, turn)) ? (real)-1 : (real)1;
        EACH_IN_TURN (j) {
            d[j] += flip * factors[j];
        }
    } while (code & QS_TERM_SHARES_PARTNERS);
    if (serves_odd(code, turn))
        return apply_terms(self, code, d, ket + 1, bra + 1, cotangent);
    return apply_terms(self, code, d, ket, bra, cotangent);
}

/* Measures the terms that are not diagonal, and adds their part to the bra. Each turn visits all
 * segments. */
QS_INLINE void measure_others(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                              QS_GLOBAL const real *cotangents, bool adjoint) {
    QS_GLOBAL const unsigned *first = self->constants + self->args.pass.others.firsts;
    const qs_segments segments = self->args.pass.others;
    const bool wanted = segments.count;
    RETURN_UNLESS(wanted);
    unsigned visit = 0;
    do {
        const bool turn = TURNS > 1 && visit >= segments.count;
        const unsigned s = visit - turn * segments.count;
        share_ket(self, ket, turn, wanted && s == 0);
        const real cotangent = load_cotangent(self, cotangents, segments, s, adjoint);
        real value = 0;
        QS_NO_UNROLL
        for (unsigned t = first[s]; t < first[s + 1];)
            value += measure_terms(self, &t, turn, ket, bra, cotangent);
        store_output(self, segments, s, value, true);
    } while (++visit < TURNS * segments.count);
}

/* Sets each expectation's output to value / squared norm + offset, with one work-item for each
 * expectation of each row. */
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
    outputs[row * args.n_outputs + COLUMN_OF(constants, args, expectation)] =
        value / norm + CONSTANTS(real, constants, args.expectation_offsets)[expectation];
}
