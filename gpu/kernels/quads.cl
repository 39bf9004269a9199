/* Runs dense ops on two register bits, `low` and `high`. Such an op mixes each quad, which is four
 * registers that differ only in those bits. Amplitude a of a quad has bit 0 of a in `low`, and bit
 * 1 of a in `high`. matrices.cl has prepared the 4 x 4 matrix in that order. */
#if QS_DENSE

enum { QUAD = 4, QUAD_ENTRIES = QUAD * QUAD, QUAD_REALS = 2 * QUAD_ENTRIES };

#define EACH_OF_FOUR(i)                                                                            \
    QS_UNROLL                                                                                      \
    for (int i = 0; i < QUAD; i++)

/* Row r of column c is entries[QUAD * c + r]. */
typedef struct __attribute__((aligned(16))) quad_matrix {
    qs_amplitude entries[QUAD_ENTRIES];
} quad_matrix;
QS_ASSERT(a_matrix_fills_whole_quaternions,
          sizeof(quad_matrix) == QS_QUAD_QUATERNIONS * sizeof(qs_quaternion));

/* The register that holds amplitude a of a quad. */
QS_INLINE int register_of(int q, int a, int low, int high) {
    const int spread = q + (q >> low << low);
    return spread + (spread >> high << high) + ((a & 1) << low) + (a >> 1 << high);
}

/* Runs CALL(low, high) for the register bits of an instruction. Each pair of bits has its own call,
 * so that all indices are constants where the call is inlined. */
#define PAIR_CASE(CALL, low, high)                                                                 \
    case QS_DO_DENSE + (1 << (low)) + (1 << (high)):                                               \
        CALL(low, high);                                                                           \
        break;
#define SWITCH_ON_PAIR(instruction, CALL)                                                          \
    switch ((instruction).code & QS_DO_MASK) {                                                     \
        PAIR_CASE(CALL, 0, 1)                                                                      \
        PAIR_CASE(CALL, 0, 2)                                                                      \
        PAIR_CASE(CALL, 0, 3)                                                                      \
        PAIR_CASE(CALL, 1, 2)                                                                      \
        PAIR_CASE(CALL, 1, 3)                                                                      \
    default:                                                                                       \
        CALL(2, 3);                                                                                \
    }

QS_INLINE qs_quad_op load_quad_op(const member *self, qs_instruction instruction) {
    return *CONSTANTS(qs_quad_op, self->constants, instruction.detail);
}

/* In a tile of a wide state, the quad's register a holds the op's amplitude a ^ flips. */
QS_INLINE unsigned find_quad_flips(const member *self, qs_instruction instruction) {
    if (!QS_WIDE)
        return 0;
    const qs_quad_op op = load_quad_op(self, instruction);
    return place_parity(self, op.z_masks[0]) | place_parity(self, op.z_masks[1]) << 1;
}

/* Returns sum + a b. Each part of the result has the same part of `b` in its last term. */
QS_INLINE qs_amplitude add_times(qs_amplitude sum, qs_amplitude a, qs_amplitude b) {
    const qs_amplitude result = {sum.re - a.im * b.im + a.re * b.re,
                                 sum.im + a.im * b.re + a.re * b.im};
    return result;
}

/* The diagonal entry's term is the last, so that each chain of multiply-adds can end in the
 * register of the value that it replaces. */
QS_LEAF void mix_quads(qs_amplitude *v, const quad_matrix *u, unsigned active, int low, int high) {
    EACH_OF_FOUR (q) {
        if (!(active >> register_of(q, 0, low, high) & 1))
            continue;
        qs_amplitude old[QUAD];
        EACH_OF_FOUR (a) {
            old[a] = v[register_of(q, a, low, high)];
        }
        EACH_OF_FOUR (r) {
            qs_amplitude sum = product(u->entries[QUAD * (r ^ 3) + r], old[r ^ 3]);
            QS_UNROLL
            for (int step = 2; step >= 0; step--)
                sum = add_times(sum, u->entries[QUAD * (r ^ step) + r], old[r ^ step]);
            v[register_of(q, r, low, high)] = sum;
        }
    }
}

/* Multiplies a state by the instruction's matrix, which in a backward sweep is the adjoint. */
QS_LEAF void run_dense(const member *self, qs_instruction instruction, qs_amplitude *v) {
    const unsigned offset = instruction.code & QS_IS_PER_ROW
                                ? self->args.row_quaternions +
                                      4 * instruction.number * self->args.rows +
                                      QUAD_REALS * self->row
                                : self->args.shared_quaternions + 4 * instruction.number;
#if QS_WIDE
    const unsigned flips = (QUAD + 1) * find_quad_flips(self, instruction);
    quad_matrix u;
    QS_UNROLL
    for (int e = 0; e < QUAD_ENTRIES; e++)
        u.entries[e] =
            load_amplitude((QS_GLOBAL const stored_amplitude *)(self->scratch + offset), e ^ flips);
#else
    const quad_matrix u = *(QS_GLOBAL const quad_matrix *)(self->scratch + offset);
#endif
    const unsigned active = find_active(self, instruction);
#define MIX(low, high) mix_quads(v, &u, active, low, high)
    SWITCH_ON_PAIR(instruction, MIX)
}

/* Adds bra[r] * conj(ket[c]) of each active quad to row r of column c of `sums`. */
QS_LEAF void add_outer_products(quad_matrix *sums, const qs_amplitude *ket, const qs_amplitude *bra,
                                unsigned active, int low, int high) {
    EACH_OF_FOUR (q) {
        if (!(active >> register_of(q, 0, low, high) & 1))
            continue;
        EACH_OF_FOUR (c) {
            EACH_OF_FOUR (r) {
                sums->entries[QUAD * c + r] = qs_add_conjugate_times(
                    sums->entries[QUAD * c + r], ket[register_of(q, c, low, high)],
                    bra[register_of(q, r, low, high)]);
            }
        }
    }
}

/* Sets `reals` to this work-item's share of the outer products, in the order of a quad_matrix. */
QS_LEAF void find_outer_products(const member *self, qs_instruction instruction,
                                 const qs_amplitude *ket, const qs_amplitude *bra, real *reals) {
    const unsigned active = find_active(self, instruction);
    const unsigned flips = find_quad_flips(self, instruction);
    quad_matrix sums = {{{0, 0}}};
#define ADD_OUTER_PRODUCTS(low, high) add_outer_products(&sums, ket, bra, active, low, high)
    SWITCH_ON_PAIR(instruction, ADD_OUTER_PRODUCTS)
    QS_UNROLL
    for (int flip = 1; flip < QUAD; flip *= 2) {
        const quad_matrix before = sums;
        QS_UNROLL
        for (int e = 0; e < QUAD_ENTRIES; e++)
            if (flips & flip)
                sums.entries[e] = before.entries[e ^ (QUAD + 1) * flip];
    }
    QS_UNROLL
    for (int e = 0; e < QUAD_ENTRIES; e++) {
        reals[2 * e] = sums.entries[e].re;
        reals[2 * e + 1] = sums.entries[e].im;
    }
}

#if QS_NVIDIA
/* Adds each of the 32 reals over the warp, and returns to lane l the sum of reals[l]. In each step
 * a work-item keeps half of its values and sends the other half. */
QS_INLINE real add_and_transpose(const member *self, real *reals) {
    QS_UNROLL
    for (int bit = QS_WARP_BITS - 1; bit >= 0; bit--) {
        const int distance = 1 << bit;
        const bool upper = self->item & distance;
        QS_UNROLL
        for (int i = 0; i < QUAD_REALS / 2; i++)
            if (i < distance)
                reals[i] = (upper ? reals[i + distance] : reals[i]) +
                           warp_swap(upper ? reals[i] : reals[i + distance], distance);
    }
    return reals[0];
}
#endif

/* Adds up the outer products, three reals at a time, as if they were the generator overlaps of
 * QS_QUAD_OVERLAPS quaternions. The loop shifts the array so that every index stays a constant. */
QS_INLINE void add_up_outer_products(const member *self, qs_instruction instruction, real *reals,
                                     bool wanted) {
    RETURN_UNLESS(wanted);
    const unsigned pending = instruction.code >> QS_PENDING_SHIFT;
    const bool for_row = !QS_WIDE && wanted && instruction.code & QS_IS_PER_ROW;
#if QS_NVIDIA
    if (!for_row) {
        self->memory->pending[self->item / WARP_SIZE][QS_AXES * pending + self->item % WARP_SIZE] =
            add_and_transpose(self, reals);
        return;
    }
#endif
    const unsigned first = for_row ? load_quad_op(self, instruction).overlaps : 0;
    unsigned entry = 0;
    QS_NO_UNROLL
    do {
        const qs_overlaps three = {reals[0], reals[1], reals[2]};
        if (!QS_NVIDIA)
            add_pending(self, pending + entry, three, wanted && !for_row);
        if (!QS_WIDE)
            store_row_overlaps(self, first + entry, three, for_row);
        QS_UNROLL
        for (int i = 0; i + QS_AXES < QUAD_REALS; i++)
            reals[i] = reals[i + QS_AXES];
    } while (wanted && ++entry < QS_QUAD_OVERLAPS);
}

/* The backward sweep's step for a dense op. Its gradient needs the ket before the op and the bra
 * after it, so the outer products come between undoing the one and the other. */
QS_INLINE void undo_dense(const member *self, qs_instruction instruction, qs_amplitude *ket,
                          qs_amplitude *bra, bool wanted) {
    RETURN_UNLESS(wanted);
    const bool trained = wanted && instruction.code & QS_IS_TRAINED;
    real reals[QUAD_REALS] = {0};
    if (wanted)
        run_dense(self, instruction, ket);
    if (trained)
        find_outer_products(self, instruction, ket, bra, reals);
    if (!QS_NVIDIA || trained)
        add_up_outer_products(self, instruction, reals, trained);
    if (wanted && instruction.code & QS_IS_UNDONE)
        run_dense(self, instruction, bra);
}

#else
#define run_dense(self, instruction, v) (void)0
#define undo_dense(self, instruction, ket, bra, wanted) (void)0
#endif
