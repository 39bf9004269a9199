/* What a member of a team knows during a sweep, and how it waits for the other members.
 *
 * All kernel files follow one rule for barriers. Compilers that turn a work-group into loops, as
 * PoCL does, copy all the code that follows a barrier under a condition, and a few such barriers
 * keep them busy for hours. So a function with barriers is always called, and is told whether it is
 * `wanted`; and a loop around such a function runs at least once. Only on NVIDIA's devices does an
 * unwanted call skip its barriers too. */
#define RETURN_UNLESS(wanted)                                                                      \
    if (QS_NVIDIA && !(wanted))                                                                    \
    return

#define REGISTERS (1 << QS_REGISTER_BITS) /* the amplitudes of one state that a work-item holds */
#define WARP_SIZE (1U << QS_WARP_BITS)

/* An array stays in registers only while every index into it is a constant. */
#define EACH_REGISTER(j)                                                                           \
    QS_UNROLL                                                                                      \
    for (int j = 0; j < REGISTERS; j++)

/* A cell of the exchange buffer holds a whole amplitude in float32, and its real or its imaginary
 * part in float64. So it has 8 bytes, or 4 for a real state. */
#if QS_DOUBLE || QS_REAL
typedef real cell;
#else
typedef struct __attribute__((aligned(8))) cell {
    qs_amplitude amplitude;
} cell;
#endif

/* A work-group's local memory. pending[warp][3 * entry + axis] is one warp's sum of a generator
 * overlap. `shares` takes the place of warp shuffles on devices that lack them. */
typedef struct group_memory {
    cell exchange_buffer[REGISTERS * GROUP_SIZE];
    real pending[GROUP_SIZE / WARP_SIZE][QS_PENDING_ENTRIES(QS_DENSE, QS_DOUBLE) * QS_AXES];
#if !QS_NVIDIA
    real shares[QS_AXES][GROUP_SIZE];
#endif
} group_memory;

/* A portion is what a work-group holds at once: one row, or one tile, for each of its teams. A
 * work-group goes through several portions in a launch. */
typedef struct member {
    QS_GLOBAL const unsigned *constants;
    QS_GLOBAL real *scratch;
    QS_LOCAL group_memory *memory;
    qs_sweep_arguments args;
    /* The work-item's number in its work-group, and the number of the current portion. */
    unsigned item, portion;
    unsigned row;    /* a team without work has a valid row too, so that it can read */
    bool live;       /* false for a team past the last row or tile */
    unsigned origin; /* for stored states, the address of the origin of the team's tile */
} member;

QS_INLINE member member_of(QS_GLOBAL const unsigned *constants, QS_GLOBAL real *scratch,
                           QS_LOCAL group_memory *memory, qs_sweep_arguments args) {
    member self;
    self.constants = constants;
    self.scratch = scratch;
    self.memory = memory;
    self.args = args;
    self.item = ITEM;
    self.origin = 0;
    return self;
}

/* The work-items whose teams have rows or tiles. */
QS_INLINE unsigned portion_items(const member *self) {
    return !QS_WIDE && self->args.pass.flags & QS_PASS_HALVES_PORTIONS ? GROUP_SIZE / 2
                                                                       : GROUP_SIZE;
}

/* Returns dot(mask, place). In a narrow circuit the mask has only the bits of a member. */
QS_INLINE unsigned place_parity(const member *self, unsigned mask) {
    return popcount((QS_WIDE ? self->portion * GROUP_SIZE + self->item : self->item) & mask) & 1;
}

/* A team that fits in a warp exchanges through cells that no other warp touches, so it need only
 * wait for its warp. */
QS_INLINE void team_barrier(const member *self) {
#if QS_NVIDIA
    if (self->args.team_bits <= QS_WARP_BITS)
        warp_barrier();
    else
#endif
        group_barrier();
}
