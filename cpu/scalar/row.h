/* What happens to one row's state before its sweeps and between them, an amplitude at a time. */
#ifndef QS_CPU_SCALAR_ROW_H
#define QS_CPU_SCALAR_ROW_H

#include "cpu/scalar/scalar.h"

/* A state in vectors of 2^lane_bits reals, real and imaginary parts in turn. Its lowest `low_bits`
 * bits choose a lane: all of a lane's for a wide circuit, and none where each lane is a row. */
typedef struct qs_cells {
    void *data;
    qs_precision precision;
    unsigned lane_bits, low_bits;
} qs_cells;

static inline size_t qs_cell_place(qs_cells cells, size_t index, unsigned part) {
    return ((index >> cells.low_bits << 1 | part) << cells.lane_bits) +
           (index & (((size_t)1 << cells.low_bits) - 1));
}

/* Part 0 is the real one. */
static inline double qs_cell(qs_cells cells, size_t index, unsigned part) {
    return qs_real_at(cells.data, qs_cell_place(cells, index, part), cells.precision);
}

static inline void qs_set_cell(qs_cells cells, size_t index, unsigned part, double value) {
    qs_real_set(cells.data, qs_cell_place(cells, index, part), cells.precision, value);
}

/* A thread that sums the probabilities of up to this many wires keeps a tally of each outcome. */
enum { QS_CPU_TALLIED_BITS = 12 };

typedef struct qs_cpu_row {
    qs_slice slice; /* of one row; its `threads` share the work */
    qs_cells ket, bra;
    qs_scalar_angles angles;
    double *tallies;     /* the first thread's */
    size_t tally_stride; /* to the next one's, in doubles */
} qs_cpu_row;

/* Sets the ket to the product of the embeddings. */
void qs_cpu_embed(const qs_cpu_row *row);

/* Sets the embeddings' slopes, from a bra that is back at the start. */
void qs_cpu_unembed(const qs_cpu_row *row);

/* The doubles of one thread's tallies. */
size_t qs_cpu_tally_size(const qs_program *program);

/* Sets the readouts' outputs, and adds their cotangents to the bra if there is a backward sweep. */
void qs_cpu_read_out(const qs_cpu_row *row, double squared_norm);

/* Draws the row's shots, which uses up the ket; it needs no bra, tape or tallies. False if the
 * state is not finite. */
bool qs_cpu_draw(const qs_cpu_row *row);

#endif
