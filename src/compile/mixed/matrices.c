#include "compile/mixed/matrices.h"

#include <math.h>

/* Entries are at most 1, so a smaller one than this is the rounding error of a 0. */
static const double NEGLIGIBLE = 1e-15;

double complex qs_pauli_entry(unsigned digit, unsigned row, unsigned column) {
    if ((row ^ column) != QS_ANTICOMMUTES_Z(digit))
        return 0;
    if (digit == QS_DIGIT_Y)
        return row ? I : -I;
    return digit == QS_DIGIT_Z && row ? -1 : 1;
}

/* A Pauli string on two wires, whose row r has just one entry, in column r ^ flips. */
typedef struct pauli_rows {
    unsigned flips;
    double complex entries[4];
} pauli_rows;

static pauli_rows rows_of(unsigned digits) {
    pauli_rows rows = {.flips = QS_ANTICOMMUTES_Z(digits) | QS_ANTICOMMUTES_Z(digits >> 2) << 1};
    for (unsigned r = 0; r < 4; r++)
        rows.entries[r] = qs_pauli_entry(digits & 3, r & 1, (r ^ rows.flips) & 1) *
                          qs_pauli_entry(digits >> 2, r >> 1, (r ^ rows.flips) >> 1);
    return rows;
}

/* Adds K P adjoint(K) to `image`. Both K and the image have `size` rows. */
static void add_image(const double *kraus, unsigned size, const pauli_rows *p,
                      double complex image[4][4]) {
    for (unsigned r = 0; r < size; r++) {
        for (unsigned k = 0; k < size; k++) {
            const double *left = kraus + 2 * (size_t)(r * size + k);
            for (unsigned c = 0; (left[0] != 0 || left[1] != 0) && c < size; c++) {
                const double *right = kraus + 2 * (size_t)(c * size + (k ^ p->flips));
                image[r][c] += (left[0] + I * left[1]) * p->entries[k] * (right[0] - I * right[1]);
            }
        }
    }
}

/* The first row is set to 1, 0, 0 and so on, so that the trace is kept exactly. */
qs_square qs_square_of_kraus(const double *matrices, size_t count, unsigned n_wires) {
    const unsigned size = 1U << n_wires;
    qs_square m = {.size = size * size, .at = {1}};
    pauli_rows paulis[QS_PERMUTATION_ENTRIES];
    for (unsigned digits = 0; digits < m.size; digits++)
        paulis[digits] = rows_of(digits);
    for (unsigned c = 0; c < m.size; c++) {
        double complex image[4][4] = {{0}};
        for (size_t k = 0; k < count; k++)
            add_image(matrices + 2 * k * m.size, size, &paulis[c], image);
        for (unsigned r = 1; r < m.size; r++) {
            double trace = 0;
            for (unsigned i = 0; i < size; i++)
                trace += creal(paulis[r].entries[i] * image[i ^ paulis[r].flips][i]) / size;
            m.at[r * m.size + c] = fabs(trace) < NEGLIGIBLE ? 0 : trace;
        }
    }
    return m;
}

qs_square qs_square_exchanged(const qs_square *m) {
    qs_square out = {.size = m->size};
    for (unsigned e = 0; e < QS_TWO_WIRE_ENTRIES; e++)
        out.at[(e & 0x33) << 2 | (e >> 2 & 0x33)] = m->at[e];
    return out;
}

qs_square qs_square_product(const qs_square *later, const qs_square *earlier) {
    const unsigned size = later->size;
    qs_square out = {.size = size};
    for (unsigned r = 0; r < size; r++)
        for (unsigned k = 0; k < size; k++)
            for (unsigned c = 0; later->at[r * size + k] != 0 && c < size; c++)
                out.at[r * size + c] += later->at[r * size + k] * earlier->at[k * size + c];
    return out;
}

/* The spectral norm of M is the eighth root of that of (transpose(M) M)^4, which is at most its
 * largest sum of a row's magnitudes. The bound is exact for an orthogonal or a diagonal matrix. */
static double bound_norm(const qs_square *m) {
    const unsigned size = m->size;
    qs_square power = {.size = size};
    for (unsigned e = 0; e < size * size; e++)
        power.at[e] = m->at[e % size * size + e / size];
    power = qs_square_product(&power, m);
    for (unsigned i = 0; i < 2; i++)
        power = qs_square_product(&power, &power);
    double largest = 0;
    for (unsigned r = 0; r < size; r++) {
        double sum = 0;
        for (unsigned c = 0; c < size; c++)
            sum += fabs(power.at[r * size + c]);
        largest = isnan(sum) ? INFINITY : fmax(largest, sum);
    }
    return sqrt(sqrt(sqrt(largest)));
}

/* In both matrices, adds a multiple of row `from` to row `to`. */
static void add_row(qs_square *a, qs_square *b, unsigned to, unsigned from, double multiple) {
    for (unsigned c = 0; multiple != 0 && c < a->size; c++) {
        a->at[to * a->size + c] += multiple * a->at[from * a->size + c];
        b->at[to * a->size + c] += multiple * b->at[from * a->size + c];
    }
}

static void exchange_rows(qs_square *m, unsigned a, unsigned b) {
    for (unsigned c = 0; c < m->size; c++) {
        const double kept = m->at[a * m->size + c];
        m->at[a * m->size + c] = m->at[b * m->size + c];
        m->at[b * m->size + c] = kept;
    }
}

/* This is Gauss-Jordan elimination, with partial pivoting. */
double qs_square_invert(const qs_square *m, qs_square *inverse) {
    const unsigned size = m->size;
    qs_square left = *m;
    *inverse = (qs_square){.size = size};
    for (unsigned r = 0; r < size; r++)
        inverse->at[r * size + r] = 1;
    for (unsigned c = 0; c < size; c++) {
        unsigned pivot = c;
        for (unsigned r = c; r < size; r++)
            pivot = fabs(left.at[r * size + c]) > fabs(left.at[pivot * size + c]) ? r : pivot;
        if (!(fabs(left.at[pivot * size + c]) > NEGLIGIBLE))
            return INFINITY;
        exchange_rows(&left, c, pivot);
        exchange_rows(inverse, c, pivot);
        for (unsigned r = 0; r < size; r++)
            if (r != c)
                add_row(&left, inverse, r, c, -left.at[r * size + c] / left.at[c * size + c]);
    }
    for (unsigned e = 0; e < size * size; e++)
        inverse->at[e] /= left.at[e / size * (size + 1)];
    return bound_norm(inverse);
}
