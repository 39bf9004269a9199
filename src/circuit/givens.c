/* This is a QR decomposition of the gate's inverse: the rotations that reduce the inverse to the
 * identity make up the gate. They clear one column after another. Rows and columns are taken in the
 * order of the Gray code, so that the two rows of each rotation differ in a single bit, and the
 * rotation is a controlled gate on one wire. */
#include "circuit/givens.h"

#include "base/integers.h"

#include <complex.h>
#include <math.h>

static const double NEGLIGIBLE = 1e-15;

typedef double complex square[QS_MAX_GIVENS_SIZE][QS_MAX_GIVENS_SIZE];

static unsigned gray(unsigned number) {
    return number ^ number >> 1;
}

/* Rotates rows `row - 1` and `row` of the matrix so that their entries in `column` become a
 * positive number and 0, and returns that rotation. */
static qs_givens clear(square left, unsigned size, unsigned row, unsigned column) {
    double complex *upper = left[row - 1], *lower = left[row];
    const double length = hypot(cabs(upper[column]), cabs(lower[column]));
    const double complex a = upper[column] / length, b = lower[column] / length;
    for (unsigned c = column; c < size; c++) {
        const double complex turned = conj(a) * upper[c] + conj(b) * lower[c];
        lower[c] = a * lower[c] - b * upper[c];
        upper[c] = turned;
    }
    /* The rotation takes |0> on its bit to stay * |0> + rise * |1>. */
    const unsigned bit = qs_lowest_bit(row);
    const bool upper_is_one = gray(row - 1) >> bit & 1;
    const double complex stay = upper_is_one ? a : conj(a), rise = upper_is_one ? conj(b) : -b;
    const double stay_phase = carg(stay), rise_phase = b == 0 ? stay_phase : carg(rise);
    return (qs_givens){
        bit,
        gray(row),
        {-stay_phase - rise_phase, 2 * atan2(cabs(rise), cabs(stay)), rise_phase - stay_phase}};
}

void qs_givens_factor(const double *matrix, unsigned n_bits, bool inverse, qs_givens_product *out) {
    const unsigned size = 1U << n_bits;
    square left = {{0}};
    for (unsigned r = 0; r < size; r++) {
        for (unsigned c = 0; c < size; c++) {
            const double *entry = matrix + 2 * (size_t)(gray(r) * size + gray(c));
            if (inverse)
                left[r][c] = entry[0] + I * entry[1];
            else
                left[c][r] = entry[0] - I * entry[1];
        }
    }
    out->count = 0;
    for (unsigned column = 0; column + 1 < size; column++)
        for (unsigned row = size - 1; row > column; row--)
            if (cabs(left[row][column]) > NEGLIGIBLE ||
                (row == column + 1 && fabs(carg(left[column][column])) > NEGLIGIBLE))
                out->rotations[out->count++] = clear(left, size, row, column);
    out->last_state = gray(size - 1);
    out->phase = -carg(left[size - 1][size - 1]);
}
