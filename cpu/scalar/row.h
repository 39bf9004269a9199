/* The work on one row's state that is done an amplitude at a time: embeddings, readouts and
 * shots. */
#ifndef QS_CPU_SCALAR_ROW_H
#define QS_CPU_SCALAR_ROW_H

#include "cpu/scalar/angles.h"

/* Scalar access to a state that the SIMD body keeps as vectors of 2^lane_bits reals, a vector of
 * real parts and then, if it has two `parts`, one of imaginary parts. The lowest `low_bits` bits of
 * an index choose the lane. For a wide circuit, low_bits equals lane_bits. For a narrow one it is
 * 0, and `data` points at the row's own lane. */
typedef struct qs_cells {
    void *data;
    qs_precision precision;
    unsigned lane_bits, low_bits, parts;
} qs_cells;

static inline size_t qs_cell_place(qs_cells cells, size_t index, unsigned part) {
    return (((index >> cells.low_bits) * cells.parts + part) << cells.lane_bits) +
           (index & (((size_t)1 << cells.low_bits) - 1));
}

/* Part 0 is the real part, and part 1 the imaginary part, which in a real state stays 0. */
static inline double qs_cell(qs_cells cells, size_t index, unsigned part) {
    if (part && cells.parts == 1)
        return 0;
    return qs_real_at(cells.data, qs_cell_place(cells, index, part), cells.precision);
}

static inline void qs_set_cell(qs_cells cells, size_t index, unsigned part, double value) {
    if (!part || cells.parts == 2)
        qs_real_set(cells.data, qs_cell_place(cells, index, part), cells.precision, value);
}

/* For a readout of up to this many wires, each thread keeps a tally: its own sum for every
 * outcome. */
enum { QS_CPU_TALLIED_BITS = 12 };

typedef struct qs_cpu_row {
    qs_slice slice; /* one row, whose work its `threads` share */
    qs_cells ket, bra;
    qs_scalar_angles angles;
    double *tallies;     /* the tallies of the first thread */
    size_t tally_stride; /* the doubles from one thread's tallies to the next's */
} qs_cpu_row;

/* Sets the ket to the product of the embeddings. */
void qs_cpu_embed(const qs_cpu_row *row);

/* Sets the gradient with respect to each embedded amplitude, from a bra that the backward sweep has
 * taken through every op. */
void qs_cpu_unembed(const qs_cpu_row *row);

/* The number of doubles that one thread needs for its tallies. */
size_t qs_cpu_tally_size(const qs_program *program);

/* Sets the readouts' outputs and, if there is a backward sweep, adds their terms to the bra. */
void qs_cpu_read_out(const qs_cpu_row *row, double squared_norm);

/* Draws the row's shots, which overwrites the ket. It reads only `slice` and `ket`. Returns false
 * if the state's norm is zero or not finite. */
bool qs_cpu_draw(const qs_cpu_row *row);

#endif
