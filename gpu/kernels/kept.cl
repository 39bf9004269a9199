/* Writes and reads kept states, whose headers device/kept.h describes.
 *
 * A narrow circuit keeps its registers as the forward sweep leaves them: register j of member m is
 * amplitude j << team_bits | m of the row's kept ket.
 *
 * A wide circuit keeps its final ket as it lies in the scratch. The first launch after the forward
 * passes writes or reads it, and those passes do nothing for a row that has a kept ket. */

QS_INLINE QS_GLOBAL qs_uint64 *tag_of(QS_GLOBAL real *kept, size_t row, unsigned n_bits) {
    return (QS_GLOBAL qs_uint64 *)(kept +
                                   row * (QS_KEPT_HEADER / sizeof(real) + ((size_t)2 << n_bits)));
}

QS_ENTRY void qs_clear_tags(QS_BUFFERS, qs_tag_arguments args) {
    if (GLOBAL_ITEM < args.rows)
        *tag_of(kept, GLOBAL_ITEM, args.n_bits) = 0;
}

/* States are kept only if they fill their teams' registers. */
QS_INLINE unsigned kept_bits(const member *self) {
    return QS_WIDE ? self->args.states.n_bits : self->args.team_bits + QS_REGISTER_BITS;
}

QS_INLINE qs_uint64 own_tag(const member *self) {
    return *CONSTANTS(qs_uint64, self->constants, self->args.kept_tag);
}

QS_INLINE QS_GLOBAL stored_amplitude *kept_ket(const member *self, QS_GLOBAL real *kept) {
    return (QS_GLOBAL stored_amplitude *)(tag_of(kept, self->row, kept_bits(self)) +
                                          QS_KEPT_HEADER / sizeof(qs_uint64));
}

#if QS_WIDE

/* Whether this launch is to use a kept ket for the work-group's row. */
QS_INLINE bool row_resumes(const member *self, QS_GLOBAL real *kept) {
    return self->args.pass.flags & QS_PASS_RESUMES &&
           *tag_of(kept, self->row, kept_bits(self)) == own_tag(self);
}

/* Keeps a tile of the ket at the addresses from which it was loaded. */
QS_LEAF void keep_tile(const member *self, QS_GLOBAL real *kept, const qs_amplitude *ket) {
    if (!self->live || !(self->args.pass.flags & QS_PASS_KEEPS))
        return;
    unsigned addresses[REGISTERS];
    find_addresses(self, false, addresses);
    EACH_REGISTER (j) {
        store_amplitude(kept_ket(self, kept), addresses[j], ket[j]);
    }
    if (!self->portion && !self->item)
        *tag_of(kept, self->row, kept_bits(self)) = own_tag(self);
}

#elif QS_REGISTER_BITS == 4

QS_LEAF void keep_ket(const member *self, QS_GLOBAL real *kept, const qs_amplitude *ket) {
    if (!self->live || !(self->args.pass.flags & QS_PASS_KEEPS))
        return;
    const unsigned own = self->item & ((1U << self->args.team_bits) - 1);
    EACH_REGISTER (j) {
        store_amplitude(kept_ket(self, kept) + own, j << self->args.team_bits, ket[j]);
    }
    if (!own)
        *tag_of(kept, self->row, kept_bits(self)) = own_tag(self);
}

/* Loads the final ket if every row of the portion has one, and returns whether they all do. The
 * teams of a work-group share their barriers, so they skip the forward sweep only together. */
QS_LEAF bool resume_ket(const member *self, QS_GLOBAL real *kept, qs_amplitude *ket) {
    if (!(self->args.pass.flags & QS_PASS_RESUMES))
        return false;
    const unsigned own = self->item & ((1U << self->args.team_bits) - 1);
    EACH_REGISTER (j) {
        ket[j] = load_amplitude(kept_ket(self, kept) + own, j << self->args.team_bits);
    }
    const unsigned teams = portion_items(self) >> self->args.team_bits;
    const unsigned step = QS_NVIDIA ? WARP_SIZE : 1;
    const unsigned end = min((self->portion + 1) * teams, self->args.rows);
    bool found = true;
    QS_NO_UNROLL
    for (unsigned row = self->portion * teams + self->item % step; row < end; row += step)
        found &= *tag_of(kept, row, kept_bits(self)) == own_tag(self);
#if QS_NVIDIA
    found = warp_all(found);
#endif
    return found;
}

#else
#define keep_ket(self, kept, ket) (void)0
#define resume_ket(self, kept, ket) false
#endif
