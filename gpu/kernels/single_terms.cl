/* Measures diagonal expectations that have one term each, such as Z on every wire. measure.cl adds
 * up one expectation after another, and each waits for a chain of loads and shuffles. Here a warp
 * puts its transformed probabilities into local memory, and its work-item number s adds up the
 * warp's share of segment s, so all those chains run at once. */
#if QS_NVIDIA && QS_REGISTER_BITS == 4

QS_ASSERT(a_warp_fills_the_pending_entries, WARP_SIZE <= QS_LEAST_PENDING);

/* The address of entry z of the transform that belongs to this warp's work-item number `lane`. It
 * lies in the warp's own cells of the exchange buffer, and each z has a different bank. */
QS_INLINE QS_LOCAL real *entry_of(const member *self, unsigned z, unsigned lane) {
    const unsigned first_cell = z * GROUP_SIZE + self->item - self->item % WARP_SIZE;
    return (QS_LOCAL real *)(self->memory->exchange_buffer + first_cell) + (lane ^ z);
}

/* Returns the sum of (-1)^dot(mask, lane) times entry z, over the warp's work-items. */
QS_INLINE real add_entries(const member *self, unsigned z, unsigned mask) {
    enum { AT_ONCE = 8 };
    real sum = 0;
    QS_NO_UNROLL
    for (unsigned first = 0; first < WARP_SIZE; first += AT_ONCE) {
        real v[AT_ONCE];
        QS_UNROLL
        for (unsigned i = 0; i < AT_ONCE; i++)
            v[i] = *entry_of(self, z, first + i);
        QS_UNROLL
        for (unsigned stride = 1; stride < AT_ONCE; stride *= 2) {
            QS_UNROLL
            for (unsigned i = 0; i < AT_ONCE; i += 2 * stride)
                v[i] += (mask & stride ? (real)-1 : (real)1) * v[i + stride];
        }
        sum += qs_dot(mask, first) ? -v[0] : v[0];
    }
    return sum;
}

/* Stores this warp's share of segment number `lane`, as store_output would. */
QS_INLINE void store_lane_output(const member *self, qs_segments segments, unsigned lane,
                                 real value) {
#if QS_WIDE
    QS_LOCAL real *pending = self->memory->pending[self->item / WARP_SIZE] + QS_AXES * lane;
    pending[QS_AXIS_X] = value;
    pending[QS_AXIS_Y] = pending[QS_AXIS_Z] = 0;
    flush_pending(self, segments.outputs, segments.count, true);
#else
    if (self->live && lane < segments.count)
        *part_of(self, self->args.output_parts, self->constants[segments.outputs + lane]) = value;
#endif
}

/* Sets `diagonal` to the transform of the weighted sum of the terms, where work-item t of the warp
 * has the weight of term t. The warp's pending entries are free, so they pass the weights on. */
QS_INLINE void add_weighted_terms(const member *self, QS_GLOBAL const qs_gpu_term *terms,
                                  unsigned count, real weight, real *diagonal) {
    QS_LOCAL real *weights = self->memory->pending[self->item / WARP_SIZE];
    const unsigned lane = self->item % WARP_SIZE;
    weights[lane] = weight;
    warp_barrier();
    EACH_REGISTER (z) {
        *entry_of(self, z, lane) = 0;
    }
    for (unsigned t = 0; t < count; t++) {
        const qs_gpu_term term = terms[t];
        *entry_of(self, term.code & QS_TERM_SIGNS, lane) +=
            place_parity(self, term.place_z) ? -weights[t] : weights[t];
    }
    EACH_REGISTER (z) {
        diagonal[z] = *entry_of(self, z, lane);
    }
    warp_barrier();
}

QS_INLINE bool measure_single_terms(const member *self, const real *probabilities, real *diagonal,
                                    QS_GLOBAL const real *cotangents, bool adjoint) {
    enum { LEAST_SEGMENTS = 4 }; /* fewer are faster one by one */
    const qs_segments segments = self->args.pass.diagonal;
    if (self->args.team_bits < QS_WARP_BITS || segments.count < LEAST_SEGMENTS ||
        segments.count > WARP_SIZE)
        return false;
    QS_GLOBAL const unsigned *first = self->constants + segments.firsts;
    const unsigned lane = self->item % WARP_SIZE, s = min(lane, segments.count - 1);
    if (!warp_all(first[s + 1] == first[s] + 1))
        return false;

    QS_GLOBAL const qs_gpu_term *terms =
        CONSTANTS(qs_gpu_term, self->constants, self->args.terms) + first[0];
    const qs_gpu_term term = terms[s];
    const real cotangent = load_cotangent(self, cotangents, segments, s, adjoint);
    team_barrier(self);
    EACH_REGISTER (z) {
        *entry_of(self, z, lane) = probabilities[z];
    }
    warp_barrier();
    const unsigned lane_z = term.place_z % WARP_SIZE;
    const real value = term.coefficient * add_entries(self, term.code & QS_TERM_SIGNS, lane_z);
    store_lane_output(self, segments, lane,
                      place_parity(self, term.place_z - lane_z) ? -value : value);
    if (adjoint)
        add_weighted_terms(self, terms, segments.count, term.coefficient * cotangent, diagonal);
    return true;
}

#endif
