/* Measures the expectations, and builds the bra of the adjoint method. With P running over the
 * terms of expectation e,
 *
 *     value[e] = sum over P of <ket|P|ket>
 *     bra      = sum over e of cotangent[e] * sum over P of P ket.
 *
 * `cotangents` is read only if `adjoint` is true. */

/* Returns a term, and sets factors[j] = coefficient * (-1)^dot(z, i), where i is the index that
 * register j holds. */
QS_INLINE qs_gpu_term load_term(const member *self, unsigned index, real *factors) {
    const qs_gpu_term term = CONSTANTS(qs_gpu_term, self->constants, self->args.terms)[index];
    const real coefficient = CONSTANTS(real, self->constants, self->args.coefficients)[index];
    factors[0] =
        item_parity(self, term.z >> QS_REGISTER_BITS, term.whole_z) ? -coefficient : coefficient;
    QS_UNROLL
    for (int bit = 0; bit < QS_REGISTER_BITS; bit++) {
        const real flip = term.z >> bit & 1 ? -1 : 1;
        EACH_REGISTER (j)
            if (j < 1 << bit) {
                factors[j | 1 << bit] = flip * factors[j];
            }
    }
    return term;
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

/* Returns this work-item's share of <ket|P|ket> for a diagonal term P, and adds cotangent * P to
 * `diagonal`. */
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

/* Measures the diagonal terms and the squared norm, and sets the bra to those terms' part of it. */
QS_INLINE void measure_diagonal(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                                QS_GLOBAL const real *cotangents, bool adjoint) {
    const qs_segments segments = self->args.pass.diagonal;
    RETURN_UNLESS(!QS_WIDE || segments.count);
    QS_GLOBAL const unsigned *first = self->constants + segments.firsts;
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

/* The exchange buffer holds the ket's imaginary parts if `from_imaginary`, and otherwise its real
 * parts. Call that part of the ket v. Returns this work-item's share of Re<ket|P|v>, and adds
 * cotangent * P v to the bra. */
QS_LEAF real measure_term(const member *self, unsigned index, bool from_imaginary,
                          const qs_amplitude *ket, qs_amplitude *bra, real cotangent) {
    QS_LOCAL const real *buffer = (QS_LOCAL const real *)self->memory->exchange_buffer;
    real image[REGISTERS], value = 0;
    const qs_gpu_term term = load_term(self, index, image);
    EACH_REGISTER (j) {
        image[j] *= buffer[(j * GROUP_SIZE + self->item) ^ term.x];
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

/* Measures the terms that are not diagonal, and adds their part to the bra. They read other
 * work-items' amplitudes through the exchange buffer, so all segments are visited twice: first with
 * the ket's real parts in the buffer, and then with its imaginary parts. */
QS_INLINE void measure_others(const member *self, const qs_amplitude *ket, qs_amplitude *bra,
                              QS_GLOBAL const real *cotangents, bool adjoint) {
    QS_GLOBAL const unsigned *first = self->constants + self->args.pass.others.firsts;
    QS_LOCAL real *buffer = (QS_LOCAL real *)self->memory->exchange_buffer;
    const qs_segments segments = self->args.pass.others;
    const bool wanted = segments.count;
    RETURN_UNLESS(wanted);
    unsigned visit = 0;
    do {
        const unsigned turn = visit >= segments.count, s = visit - turn * segments.count;
        group_barrier();
        if (wanted && s == 0) {
            EACH_REGISTER (j) {
                buffer[j * GROUP_SIZE + self->item] = turn ? ket[j].im : ket[j].re;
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
