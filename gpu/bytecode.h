/* The bytecode that the GPU's interpreter runs, and the records that its instructions refer to. The
 * host writes them into a plan's constant data (gpu/encode), and the kernels read them.
 *
 * A team of 2^team_bits work-items holds a state in its registers: the whole state of a narrow
 * circuit, or one tile of a wide one. Each member of the team holds 2^register_bits amplitudes, and
 * register j of member m is
 *
 *     position = m << register_bits | j.
 *
 * The bits of j are the register bits. A layout (gpu/encode/schedule.h) says which index each
 * position holds. A rotation can run only where its pairs differ in just one register bit, so the
 * bytecode is a sequence of stages, each in one layout, with an exchange between each two.
 *
 * A work-group holds one team or several. Member m of team t is work-item t << team_bits | m.
 *
 * The place of member m is tile << team_bits | m, where `tile` is the number of its team's tile, or
 * 0 in a narrow circuit. The index in register 0 is a linear function of the place, so a mask on
 * indices becomes one mask on register bits and one on places. */
#ifndef QS_GPU_BYTECODE_H
#define QS_GPU_BYTECODE_H

/* An instruction's action, which takes a whole byte because Oclgrind misreads a switch on fewer
 * bits. */
enum {
    QS_DO_ROTATE = 0,     /* plus b: a rotation on register bit b */
    QS_DO_CONTROLLED = 4, /* plus b: a rotation on register bit b, with conditions */
    QS_DO_PHASE = 8,
    QS_DO_BLOCK,    /* a rotation block; see kernels/factor.cl */
    QS_DO_DIAGONAL, /* the joined diagonals of several blocks; see encode/joins.h */
    QS_DO_EXCHANGE,
    QS_DO_FLUSH, /* adds the pending overlaps to the work-group's accumulators */
    QS_DO_NOTHING,
    /* Only narrow circuits with four register bits have the next two. */
    QS_DO_PER_ROW_BLOCK, /* a rotation block of per-row rotations; see kernels/per_row_blocks.cl */
    QS_DO_SIGNS,         /* consecutive sign flips */
    QS_DO_DENSE = 16,    /* plus 2^a + 2^b: a dense op on register bits a and b */
    QS_DO_MASK = 0xff
};

/* An instruction's code is
 *
 *     action | count << QS_COUNT_SHIFT | flags | pending << QS_PENDING_SHIFT.
 *
 * The flags are the qs_op's. `count` is the length of the instruction's list of conditions or, for
 * a flush, of accumulators. `pending` is the entry of the pending overlaps that a trained op fills.
 * A rotation block fills entry pending + b for each register bit b, and a dense op fills
 * QS_QUAD_OVERLAPS entries. */
enum { QS_IS_PER_ROW = 1 << 16, QS_IS_TRAINED = 1 << 17, QS_IS_UNDONE = 1 << 18 };

/* These flags of a rotation block say that a joined diagonal has one of its own two. */
enum { QS_LACKS_OPENING = 1 << 19, QS_LACKS_CLOSING = 1 << 20 };
enum { QS_COUNT_SHIFT = 8, QS_PENDING_SHIFT = 24 };

/* Generator overlaps that have been added up over each warp, but not yet over the work-group, are
 * pending (kernels/team_sums.cl). Local memory has room for QS_PENDING_ENTRIES entries of three
 * reals. A dense op fills many entries, so its modules have more room where the reals are small. */
enum { QS_LEAST_PENDING = 32, QS_MOST_PENDING = 96 };
#define QS_PENDING_ENTRIES(dense, float64)                                                         \
    ((dense) && !(float64) ? QS_MOST_PENDING : QS_LEAST_PENDING)

/* A dense op in the bytecode has a 4 x 4 complex matrix (kernels/quads.cl). In the scratch, that
 * matrix takes the place of 8 quaternions, and the 32 reals of its gradient take the place of the
 * generator overlaps of 11 quaternions. Both follow those of the angle program's quaternions. */
enum { QS_QUAD_BITS = 2, QS_QUAD_QUATERNIONS = 8, QS_QUAD_OVERLAPS = 11 };

/* `list` is an offset in the constant data. The action decides what the fields mean:
 *
 *     action            number                 at `list`                  detail
 *     rotation, phase   of the quaternion      qs_gpu_condition[count]    the Z mask
 *     dense             its first quaternion   qs_gpu_condition[count]    offset of a qs_quad_op
 *     block             of the block           the Z masks, if wide       offset of its turns
 *     diagonal          offset of its table    qs_table_selectors
 *     per-row block                            the quaternions' numbers   the trained bits
 *     signs                                    unsigned[members]
 *     exchange                                 qs_exchange
 *     flush                                    unsigned[count]
 *
 * The Z masks are on places, and only wide circuits read them. A block has them
 * as qs_register_masks. A flush adds pending entry i to the accumulators 3 * list[i] + axis, and
 * skips the entry if list[i] is QS_NONE. A per-row block has a qs_register_masks of numbers, with
 * QS_NONE for a register bit without a rotation. Signs negate register j of member m where bit j of
 * list[m] is set. */
typedef struct __attribute__((aligned(16))) qs_instruction {
    unsigned code, number, list, detail;
} qs_instruction;

typedef struct __attribute__((aligned(16))) qs_quad_op {
    unsigned z_masks[QS_QUAD_BITS]; /* of the lower register bit, and of the higher one */
    unsigned overlaps;              /* the number of the first of its generator overlaps */
} qs_quad_op;

/* One mask for each register bit. */
typedef struct __attribute__((aligned(16))) qs_register_masks {
    unsigned of_bit[4];
} qs_register_masks;

/* A table has 2^QS_REGISTER_BITS rows. In a narrow circuit, register j of member m takes the entry
 * in row j and column m. In a wide one, the parities of its place under these masks give the
 * column, and what is XORed with j to give the row. */
typedef struct qs_table_selectors {
    qs_register_masks rows, columns;
} qs_table_selectors;

/* A condition of an op, in the layout of its stage. It holds at register j of a work-item if
 *
 *     (registers >> j & 1) ^ dot(places, its place) = 1. */
typedef struct __attribute__((aligned(8))) qs_gpu_condition {
    unsigned registers, places;
} qs_gpu_condition;

/* Where a work-group's amplitudes lie, in bytes of the exchange buffer or in amplitudes of a stored
 * state. Register j of work-item i has the address
 *
 *     qs_combine(registers.of_bit, j) ^ low_nibble[i % 16] ^ high_nibble[i / 16]. */
typedef struct __attribute__((aligned(16))) qs_cell_map {
    qs_register_masks registers;
    unsigned low_nibble[16], high_nibble[16];
} qs_cell_map;

/* A change of layout: each work-item writes its registers by one map and reads them by the
 * other. */
typedef struct qs_exchange {
    qs_cell_map written, read;
} qs_exchange;

/* Where a launch loads and stores its states (gpu/encode/addresses.h). Both maps are XORed with the
 * address of a tile's origin, which has the bits of the tile's number at the bits of `outer`. */
typedef struct qs_tile_addresses {
    qs_cell_map loaded, stored;
    unsigned outer;
} qs_tile_addresses;

/* A term's code is
 *
 *     z | flags | x << QS_TERM_X_SHIFT,
 *
 * where z is its Z mask on register bits, and x is its X mask on cells, register << group_bits |
 * work-item, which has at most 12 bits.
 *
 * Two flags say what a term shares with the next term of its segment. Terms that share partners
 * have the same X mask, and are both real or both imaginary. The kernels read the partner
 * amplitudes once for all of them. Terms that also share signs have the same register bits in their
 * Z masks, so a work-item adds their coefficients as single numbers. */
enum {
    QS_TERM_SIGNS = 0xff, /* the byte that has z, for the same reason as QS_DO_MASK */
    QS_TERM_IS_IMAGINARY = 1 << 12,
    QS_TERM_SHARES_PARTNERS = 1 << 13,
    QS_TERM_SHARES_SIGNS = 1 << 14
};
enum { QS_TERM_X_SHIFT = 20 };

/* A qs_program_term, in the layout that it is measured in. */
typedef struct __attribute__((aligned(16))) qs_gpu_term {
    unsigned code;
    unsigned place_z; /* the Z mask on places */
#ifdef QS_KERNEL
    real coefficient;
#else
    union {
        float float32;
        double float64;
    } coefficient;
#endif
} qs_gpu_term;

#endif
