/* How the items of a team pass amplitudes and sums to each other.
 *
 * Compilers that turn a group into loops, as PoCL does, copy all that follows a barrier under a
 * condition, and a few such barriers keep them busy for hours. So a function with barriers is
 * always called, and told whether it is `wanted`; a loop around one runs at least once. Only on
 * NVIDIA's devices does an unwanted call skip its barriers too. */
#define RETURN_UNLESS(wanted)                                                                      \
    if (QS_NVIDIA && !(wanted))                                                                    \
    return

#define REGISTERS (1 << QS_REGISTER_BITS) /* amplitudes of one state in an item */
#define WARP_SIZE (1U << QS_WARP_BITS)

/* An array stays in registers only while every index into it is a constant. */
#define EACH_REGISTER(j)                                                                           \
    QS_UNROLL                                                                                      \
    for (int j = 0; j < REGISTERS; j++)

/* A cell of the tile is 8 bytes: a whole amplitude in float32, and one of its parts in float64. */
#if QS_DOUBLE
typedef real cell;
#else
typedef struct __attribute__((aligned(8))) cell {
    qs_amplitude amplitude;
} cell;
#endif

typedef struct group_memory {
    cell tile[REGISTERS * GROUP_SIZE];
    real staged[GROUP_SIZE / WARP_SIZE][QS_STAGED_GATES * QS_AXES];
#if !QS_NVIDIA
    real shares[QS_AXES][GROUP_SIZE];
#endif
} group_memory;

/* All that an item knows during a sweep. */
typedef struct member {
    QS_GLOBAL const unsigned *tables;
    QS_GLOBAL real *scratch;
    QS_LOCAL group_memory *memory;
    qs_sweep_arguments args;
    unsigned item, tile;
    unsigned row;            /* past the last row, that row again, */
    bool live;               /* and this is false */
    unsigned origin, offset; /* in a wide state, the index of its tile, and its own within that */
} member;

QS_INLINE member member_of(QS_GLOBAL const unsigned *tables, QS_GLOBAL real *scratch,
                           QS_LOCAL group_memory *memory, qs_sweep_arguments args) {
    member self;
    self.tables = tables;
    self.scratch = scratch;
    self.memory = memory;
    self.args = args;
    self.item = ITEM;
    return self;
}

/* The parity of one mask at the item's number, and of another at its tile's origin. */
QS_INLINE unsigned item_parity(const member *self, unsigned mask, unsigned whole_mask) {
    return popcount((self->item & mask) ^ (QS_WIDE ? self->origin & whole_mask : 0)) & 1;
}

/* A team within one warp exchanges through cells that no other warp touches. */
QS_INLINE void team_barrier(const member *self) {
#if QS_NVIDIA
    if (self->args.team_bits <= QS_WARP_BITS)
        warp_barrier();
    else
#endif
        group_barrier();
}

/* The places of the nibbles in a qs_cell_map. */
enum {
    WORD = sizeof(unsigned),
    LOW_NIBBLE = sizeof(qs_slot_masks) / WORD,
    HIGH_NIBBLE = LOW_NIBBLE + 16
};
QS_ASSERT(the_nibbles_end_a_map, sizeof(qs_cell_map) == (HIGH_NIBBLE + 16) * WORD);

/* The item's number is not added to a pointer, which would take arithmetic of 64 bits. */
QS_INLINE void find_cells(const member *self, unsigned place, bool reading, QS_LOCAL cell **cells) {
    QS_GLOBAL const unsigned *map = self->tables + reading * sizeof(qs_cell_map) / WORD;
    const qs_slot_masks slots = *TABLE(qs_slot_masks, map, place);
    const unsigned own =
        (map + LOW_NIBBLE)[place + self->item % 16] ^ (map + HIGH_NIBBLE)[place + self->item / 16];
    EACH_REGISTER (j) {
        unsigned address = own;
        QS_UNROLL
        for (int s = 0; s < QS_REGISTER_BITS; s++)
            address ^= j >> s & 1 ? slots.of_slot[s] : 0;
        cells[j] = (QS_LOCAL cell *)((QS_LOCAL char *)self->memory->tile + address);
    }
}

/* What of an amplitude passes through the tile in one turn. */
#if QS_DOUBLE
#define TURNS 2
#define PASSED(amplitude, turn) (*((turn) ? &(amplitude).im : &(amplitude).re))
#define CONTENT(cell) (cell)
#else
#define TURNS 1
#define PASSED(amplitude, turn) (amplitude)
#define CONTENT(cell) ((cell).amplitude)
#endif

QS_LEAF void put_state(const member *self, const qs_amplitude *v, unsigned place, int turn) {
    QS_LOCAL cell *cells[REGISTERS];
    find_cells(self, place, false, cells);
    EACH_REGISTER (j) {
        cell passed;
        CONTENT(passed) = PASSED(v[j], turn);
        *cells[j] = passed;
    }
}

QS_LEAF void get_state(const member *self, qs_amplitude *v, unsigned place, int turn) {
    QS_LOCAL cell *cells[REGISTERS];
    find_cells(self, place, true, cells);
    EACH_REGISTER (j) {
        const cell passed = *cells[j];
        PASSED(v[j], turn) = CONTENT(passed);
    }
}

/* Moves a state to the layout of the qs_exchange at a place in the tables. */
QS_INLINE void exchange(const member *self, qs_amplitude *v, unsigned place, bool wanted) {
    RETURN_UNLESS(wanted);
    QS_UNROLL
    for (int turn = 0; turn < TURNS; turn++) {
        team_barrier(self);
        if (wanted)
            put_state(self, v, place, turn);
        team_barrier(self);
        if (wanted)
            get_state(self, v, place, turn);
    }
}

/* Adds three values over each run of `span` items, from 4 to a warp. The first three items of a
 * run get one total each. */
QS_INLINE real add_over_span(const member *self, qs_overlaps sums, unsigned span, bool wanted) {
    RETURN_UNLESS(wanted) 0;
#if QS_NVIDIA
    /* Each of the first two steps passes on the half that an item does not keep. */
    const bool odd = self->item & 1, upper = self->item & 2;
    const real xy = (odd ? sums.y : sums.x) + warp_swap(odd ? sums.x : sums.y, 1);
    const real z = sums.z + warp_swap(sums.z, 1);
    real total = (upper ? z : xy) + warp_swap(upper ? xy : z, 2);
    QS_UNROLL
    for (unsigned distance = 4; distance < WARP_SIZE; distance *= 2)
        if (distance < span)
            total += warp_swap(total, distance);
#else
    const unsigned axis = self->item & (span - 1);
    real total = 0;
    group_barrier();
    self->memory->shares[QS_AXIS_X][self->item] = sums.x;
    self->memory->shares[QS_AXIS_Y][self->item] = sums.y;
    self->memory->shares[QS_AXIS_Z][self->item] = sums.z;
    group_barrier();
    QS_NO_UNROLL
    for (unsigned i = 0; i < (wanted && axis < QS_AXES ? span : 0); i++)
        total += self->memory->shares[axis][self->item - axis + i];
#endif
    return total;
}

/* This item's part of its row's sum, in array number `index` of those at a place in the scratch. */
QS_INLINE QS_GLOBAL real *part_of(const member *self, unsigned place, unsigned index) {
    const unsigned parts = index * self->args.rows << (self->args.team_bits - self->args.span_bits);
    return self->scratch + place + parts +
           ((self->tile * GROUP_SIZE + self->item) >> self->args.span_bits);
}

QS_INLINE void store_row_sums(const member *self, unsigned gate, qs_overlaps sums, bool wanted) {
    RETURN_UNLESS(wanted);
    const unsigned span = 1U << self->args.span_bits, axis = self->item & (span - 1);
    const real total = add_over_span(self, sums, span, wanted && span > 1);
    if (!wanted || !self->live || axis >= QS_AXES)
        return;
    if (span > 1) {
        *part_of(self, self->args.row_sums, QS_AXES * gate + axis) = total;
    } else {
        *part_of(self, self->args.row_sums, QS_AXES * gate + QS_AXIS_X) = sums.x;
        *part_of(self, self->args.row_sums, QS_AXES * gate + QS_AXIS_Y) = sums.y;
        *part_of(self, self->args.row_sums, QS_AXES * gate + QS_AXIS_Z) = sums.z;
    }
}

/* Takes what add_over_span gave. */
QS_INLINE void stage_total(const member *self, unsigned staged, unsigned span, real total) {
    if (self->item % span < QS_AXES)
        self->memory->staged[self->item / WARP_SIZE][QS_AXES * staged + self->item % span] = total;
}

/* A shared gate's sums run over all rows, so over the whole group. Each warp leaves its own in
 * local memory, and one flush then serves many gates. */
QS_INLINE void stage_sums(const member *self, unsigned staged, qs_overlaps sums, bool wanted) {
    const real total = add_over_span(self, sums, WARP_SIZE, wanted);
    if (wanted)
        stage_total(self, staged, WARP_SIZE, total);
}

/* In a wide circuit, a second real after it has what rounding has taken from a line's sum. */
QS_INLINE QS_GLOBAL real *group_sum(const member *self, unsigned line) {
    return self->scratch + self->args.group_sums + ((line * GROUPS + GROUP) << QS_WIDE);
}

QS_INLINE void flush_sums(const member *self, unsigned gates, unsigned count, bool wanted) {
    RETURN_UNLESS(wanted);
    group_barrier();
    QS_NO_UNROLL
    for (unsigned i = self->item; i < (wanted ? QS_AXES * count : 0); i += GROUP_SIZE) {
        const unsigned gate = self->tables[gates + i / QS_AXES];
        if (gate == QS_NONE) /* a block's slot without a trained gate */
            continue;
        QS_GLOBAL real *own = group_sum(self, QS_AXES * gate + i % QS_AXES);
        real total = 0;
        QS_UNROLL
        for (unsigned warp = 0; warp < GROUP_SIZE / WARP_SIZE; warp++)
            total += self->memory->staged[warp][i];
#if QS_WIDE
        qs_compensated_sum sum = {own[0], own[1]};
        qs_two_sum_add(&sum, total);
        own[0] = sum.value;
        own[1] = sum.correction;
#else
        *own = self->tile == GROUP ? total : *own + total;
#endif
    }
    group_barrier();
}

/* Adds a segment's value over the row, and stores it as its output or adds it to that. */
QS_INLINE void store_output(const member *self, qs_segments segments, unsigned s, real value,
                            bool add) {
    const qs_overlaps sums = {value, 0, 0};
    const bool wanted = segments.count;
#if QS_WIDE
    const unsigned staged = s % QS_STAGED_GATES;
    stage_sums(self, staged, sums, wanted);
    flush_sums(self, segments.outputs + s - staged, staged + 1,
               wanted && (staged + 1 == QS_STAGED_GATES || s + 1 == segments.count));
#else
    const unsigned span = 1U << self->args.span_bits;
    const real total = add_over_span(self, sums, span, span > 1);
    if (wanted && self->live && !(self->item & (span - 1))) {
        QS_GLOBAL real *part =
            part_of(self, self->args.output_parts, self->tables[segments.outputs + s]);
        *part = (span > 1 ? total : value) + (add ? *part : 0);
    }
#endif
}
