/* Part of the SIMD body for mixed programs: products of the wires' starts, and their slopes.
 *
 * A product grows by one wire at a time. Its `size` vectors stay as they are, for the digit I, and
 * are followed by their multiples for each of the wire's axes. So the product of the earlier wires
 * is always at its head. The bra of a product shrinks in the reverse order, and gives each wire's
 * slopes as it does. */
#ifndef QS_CPU_MIXED_SIMD_START_H
#define QS_CPU_MIXED_SIMD_START_H

#include "cpu/mixed/simd/workspace.h"
#include "cpu/mixed/structure.h"

/* One wire of a product. */
typedef struct product_wire {
    const workspace *space;
    unsigned wire, axes;
    size_t size; /* the vectors of the earlier wires' product */
    real *product, *bra;
} product_wire;

static void extend_range(void *context, size_t part, size_t first, size_t end) {
    const product_wire *self = context;
    const real *bloch = self->space->table.entries + self->space->mixed->starts[self->wire].entries;
    real *product = self->product, *block = product;
    (void)part;
    for (unsigned axes = self->axes; axes; axes &= axes - 1) {
        const real factor = bloch[qs_lowest_bit(axes)];
        block += self->size;
        for (size_t i = first; i < end; i++)
            block[i] = factor * product[i];
    }
}

static void retract_range(void *context, size_t part, size_t first, size_t end) {
    enum { TERMS_PER_CARRY = 512 };
    const product_wire *self = context;
    const qs_wire_start start = self->space->mixed->starts[self->wire];
    real *slopes = tables_of(self->space, part).slopes[true], *bra = self->bra;
    const real *product = self->product, *block = bra;
    for (unsigned axes = self->axes; axes; axes &= axes - 1) {
        const unsigned axis = qs_lowest_bit(axes);
        const real factor = self->space->table.entries[start.entries + axis];
        block += self->size;
        for (size_t i = first; i < end;) {
            real sum = {0};
            for (const size_t stop = qs_min(i + TERMS_PER_CARRY, end); i < stop; i++) {
                sum += block[i] * product[i];
                bra[i] += factor * block[i];
            }
            if (start.slopes != QS_NONE)
                slopes[start.slopes + axis] += sum;
        }
    }
}

/* The wires from `first` up to `end` of a product, which has `size` vectors before them. `axes` has
 * a set for each wire, or is NULL if all wires have all three. */
typedef struct product_part {
    unsigned first, end;
    const uint8_t *axes;
    size_t size;
} product_part;

static product_wire wire_of(const workspace *space, product_part part, unsigned wire) {
    product_wire own = {space, wire, part.axes ? part.axes[wire] : QS_ALL_AXES, .size = part.size};
    for (unsigned earlier = part.first; earlier < wire; earlier++)
        own.size *= part.axes ? 1 + qs_bit_count(part.axes[earlier]) : QS_DIGITS;
    return own;
}

static void extend_product(const workspace *space, product_part part, real *product) {
    for (unsigned wire = part.first; wire < part.end; wire++) {
        product_wire own = wire_of(space, part, wire);
        own.product = product;
        share_work(space, own.size, own.size, extend_range, &own);
    }
}

/* Adds to the wires' slopes. The product need not have its last wire. */
static void retract_bra(const workspace *space, product_part part, real *product, real *bra) {
    for (unsigned wire = part.end; wire-- > part.first;) {
        product_wire own = wire_of(space, part, wire);
        own.product = product;
        own.bra = bra;
        share_work(space, own.size, own.size, retract_range, &own);
    }
}

/* The product of the parked wires is built with a vector for each cell, and then packed. */
static product_part parked_part(const workspace *space) {
    return (product_part){.end = qs_parked_wires(space->schedule->shape), .size = 1};
}

static product_part unparked_part(const workspace *space, unsigned end) {
    const qs_state_shape shape = space->schedule->shape;
    const unsigned first = qs_parked_wires(shape);
    return (product_part){first, end, .size = qs_vectors_of_wires(shape, first)};
}

static size_t parked_cells(const workspace *space) {
    return (size_t)1 << 2 * parked_part(space).end;
}

/* Sets the head of the ket to the product of the wires below `end`, and `parked` to that of the
 * parked wires. */
static void build_product(const workspace *space, unsigned end, real parked[QS_MAX_LANES]) {
    parked[0] = qs_splat(1);
    extend_product(space, parked_part(space), parked);
    for (size_t c = 0; c < parked_cells(space); c++)
        set_cell(space, space->ket, c, parked[c]);
    extend_product(space, unparked_part(space, end), space->ket);
}

static void build_start(workspace *space) {
    real parked[QS_MAX_LANES];
    build_product(space, space->mixed->n_wires, parked);
}

/* The bra is the one before all ops. This overwrites both states. */
static void add_start_slopes(const workspace *space) {
    real parked[QS_MAX_LANES], parked_bra[QS_MAX_LANES];
    build_product(space, space->mixed->n_wires - 1, parked);
    retract_bra(space, unparked_part(space, space->mixed->n_wires), space->ket, space->bra);
    for (size_t c = 0; c < parked_cells(space); c++)
        parked_bra[c] = get_cell(space, space->bra, c);
    retract_bra(space, parked_part(space), parked, parked_bra);
}

#endif
