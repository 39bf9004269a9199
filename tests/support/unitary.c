#include "support/unitary.h"

#include <math.h>

static double complex inner(const double complex *a, const double complex *b, unsigned size) {
    double complex sum = 0;
    for (unsigned k = 0; k < size; k++)
        sum += conj(a[k]) * b[k];
    return sum;
}

/* Gram-Schmidt, twice over: once leaves errors that a float64 test would see. */
static void draw_dense_row(unitary *u, rng *r, unsigned row) {
    const unsigned size = 1U << u->n_wires;
    double complex *own = u->at[row];
    for (unsigned k = 0; k < size; k++) {
        const double real = rng_between(r, -1, 1);
        own[k] = real + I * rng_between(r, -1, 1);
    }
    for (unsigned i = 0; i < 2 * row; i++) {
        const double complex *earlier = u->at[i % row], overlap = inner(earlier, own, size);
        for (unsigned k = 0; k < size; k++)
            own[k] -= overlap * earlier[k];
    }
    const double norm = sqrt(creal(inner(own, own, size)));
    for (unsigned k = 0; k < size; k++)
        own[k] /= norm;
}

unitary unitary_random(rng *r, unsigned n_wires, unitary_kind kind) {
    unitary u = {.n_wires = n_wires, .kind = kind};
    unsigned order[UNITARY_SIZE];
    rng_permutation(r, order, 1U << n_wires);
    for (unsigned row = 0; row < 1U << n_wires; row++) {
        if (kind == DENSE)
            draw_dense_row(&u, r, row);
        else if (kind == DIAGONAL)
            u.at[row][row] = cexp(I * rng_between(r, -M_PI, M_PI));
        else
            u.at[row][order[row]] = 1;
    }
    return u;
}

const char *unitary_kind_name(unitary_kind kind) {
    static const char *const names[] = {"dense", "diagonal", "permutation"};
    return names[kind];
}
