/* Adds up the generator overlaps and the expectations that the work-items of a sweep compute. There
 * are no atomics, so equal calls give equal bits. A sum takes one of two ways, whose layouts are
 * given at qs_sweep_arguments.
 *
 * A sum over one row of a narrow circuit is added up over each span of the row's team, and each
 * span writes its part to the scratch.
 *
 * Every other sum runs over the whole work-group: a shared op's overlaps run over all rows, and all
 * teams of a wide circuit's work-group hold tiles of the same row. Each warp leaves its own sum
 * pending in local memory. A flush then adds the warps' sums of many ops to the work-group's
 * accumulators, for the price of two barriers. */

/* Adds three values over each `span` consecutive work-items, where `span` is a power of two from 4
 * to WARP_SIZE. The first three work-items of a span get the totals of x, y and z. For
 * a real state, z must be 0. */
QS_INLINE real add_over_span(const member *self, qs_overlaps values, unsigned span, bool wanted) {
    RETURN_UNLESS(wanted) 0;
#if QS_NVIDIA
    /* In each of the first two steps a work-item keeps half of its values and sends the other half,
     * so that it has only one value for the remaining steps. */
    const bool odd = self->item & 1, upper = self->item & 2;
    const real xy = (odd ? values.y : values.x) + warp_swap(odd ? values.x : values.y, 1);
    const real z = QS_REAL ? 0 : values.z + warp_swap(values.z, 1);
    real total = (upper ? z : xy) + warp_swap(upper ? xy : z, 2);
    QS_UNROLL
    for (unsigned distance = 4; distance < WARP_SIZE; distance *= 2)
        if (distance < span)
            total += warp_swap(total, distance);
#else
    const unsigned axis = self->item & (span - 1);
    real total = 0;
    group_barrier();
    self->memory->shares[QS_AXIS_X][self->item] = values.x;
    self->memory->shares[QS_AXIS_Y][self->item] = values.y;
    self->memory->shares[QS_AXIS_Z][self->item] = values.z;
    group_barrier();
    QS_NO_UNROLL
    for (unsigned i = 0; i < (wanted && axis < QS_AXES ? span : 0); i++)
        total += self->memory->shares[axis][self->item - axis + i];
#endif
    return total;
}

/* The address of this span's part of sum number `index` of its row, which is
 *
 *     scratch + offset + (index * rows + row) * parts + part. */
QS_INLINE QS_GLOBAL real *part_of(const member *self, unsigned offset, unsigned index) {
    const unsigned parts = index * self->args.rows << (self->args.team_bits - self->args.span_bits);
    return self->scratch + offset + parts +
           ((self->portion * portion_items(self) + self->item) >> self->args.span_bits);
}

/* Stores the overlaps of per-row quaternion `number`, in a narrow circuit. */
QS_INLINE void store_row_overlaps(const member *self, unsigned number, qs_overlaps overlaps,
                                  bool wanted) {
    RETURN_UNLESS(wanted);
    const unsigned span = 1U << self->args.span_bits, axis = self->item & (span - 1);
    const real total = add_over_span(self, overlaps, span, wanted && span > 1);
    if (!wanted || !self->live || axis >= QS_AXES)
        return;
    if (span > 1) {
        *part_of(self, self->args.row_overlaps, QS_AXES * number + axis) = total;
    } else {
        *part_of(self, self->args.row_overlaps, QS_AXES * number + QS_AXIS_X) = overlaps.x;
        *part_of(self, self->args.row_overlaps, QS_AXES * number + QS_AXIS_Y) = overlaps.y;
        *part_of(self, self->args.row_overlaps, QS_AXES * number + QS_AXIS_Z) = overlaps.z;
    }
}

/* Stores the result of add_over_span as this warp's sums in an entry of the pending overlaps. */
QS_INLINE void store_pending(const member *self, unsigned pending, unsigned span, real total) {
    if (self->item % span < QS_AXES)
        self->memory->pending[self->item / WARP_SIZE][QS_AXES * pending + self->item % span] =
            total;
}

/* Adds an op's overlaps over each warp, and leaves the sums in entry number `pending`. */
QS_INLINE void add_pending(const member *self, unsigned pending, qs_overlaps overlaps,
                           bool wanted) {
    const real total = add_over_span(self, overlaps, WARP_SIZE, wanted);
    if (wanted)
        store_pending(self, pending, WARP_SIZE, total);
}

/* The address of one of this work-group's accumulators. In a wide circuit it has two reals, the
 * value and the correction of a compensated sum. */
QS_INLINE QS_GLOBAL real *accumulator_of(const member *self, unsigned accumulator) {
    return self->scratch + self->args.group_sums + ((accumulator * GROUPS + GROUP) << QS_WIDE);
}

/* Adds the first `count` pending entries to the accumulators 3 * constants[numbers + entry] + axis.
 * In a narrow circuit, a work-group's first portion sets the accumulators instead. */
QS_INLINE void flush_pending(const member *self, unsigned numbers, unsigned count, bool wanted) {
    RETURN_UNLESS(wanted);
    group_barrier();
    QS_NO_UNROLL
    for (unsigned i = self->item; i < (wanted ? QS_AXES * count : 0); i += GROUP_SIZE) {
        const unsigned number = self->constants[numbers + i / QS_AXES];
        if (number == QS_NONE) /* a rotation block has no trained op on this register bit */
            continue;
        QS_GLOBAL real *own = accumulator_of(self, QS_AXES * number + i % QS_AXES);
        real total = 0;
        QS_UNROLL
        for (unsigned warp = 0; warp < GROUP_SIZE / WARP_SIZE; warp++)
            total += self->memory->pending[warp][i];
#if QS_WIDE
        qs_compensated_sum sum = {own[0], own[1]};
        qs_two_sum_add(&sum, total);
        own[0] = sum.value;
        own[1] = sum.correction;
#else
        *own = self->portion == GROUP ? total : *own + total;
#endif
    }
    group_barrier();
}

/* Adds `value` over the row, as the contribution of segment s to its expectation. A narrow circuit
 * adds that to what is stored if `add`, and otherwise replaces it. A wide circuit always
 * accumulates. */
QS_INLINE void store_output(const member *self, qs_segments segments, unsigned s, real value,
                            bool add) {
    const qs_overlaps values = {value, 0, 0};
    const bool wanted = segments.count;
#if QS_WIDE
    const unsigned pending = s % QS_LEAST_PENDING;
    add_pending(self, pending, values, wanted);
    flush_pending(self, segments.outputs + s - pending, pending + 1,
                  wanted && (pending + 1 == QS_LEAST_PENDING || s + 1 == segments.count));
#else
    const unsigned span = 1U << self->args.span_bits;
    const real total = add_over_span(self, values, span, span > 1);
    if (wanted && self->live && !(self->item & (span - 1))) {
        QS_GLOBAL real *part =
            part_of(self, self->args.output_parts, self->constants[segments.outputs + s]);
        *part = (span > 1 ? total : value) + (add ? *part : 0);
    }
#endif
}
