/* Part of the SIMD body: products of real matrices, blocked for the registers and the cache.
 *
 * A matrix is stored in bands. A band has QS_LANES of its columns, one in each lane, and a vector
 * for each of its rows. That is how a narrow plan holds the states of QS_LANES rows of a batch, so
 * such states are matrices as they stand, with a real or an imaginary part in each matrix row. */
#ifndef QS_CPU_SIMD_MATRIX_PRODUCT_H
#define QS_CPU_SIMD_MATRIX_PRODUCT_H

#include "cpu/simd/linear_layout.h"
#include "cpu/simd/shuffles.h"

/* Entry (r, c) is lane c % QS_LANES of at[c / QS_LANES * stride + r]. */
typedef struct bands {
    real *at;
    size_t stride;
} bands;

/* Stands for c = a b, or c += a b if it `adds`. */
typedef struct matrix_product {
    bands a, b, c;
    size_t height;  /* the rows of a and of c, a multiple of QS_CPU_PRODUCT_ROWS */
    size_t depth;   /* the columns of a, and the rows of b */
    size_t n_bands; /* of b and of c */
    bool adds;
} matrix_product;

/* The sums of this many bands stay in registers together. */
enum { MOST_BANDS = QS_CPU_PRODUCT_BANDS(QS_VECTOR_BYTES) };

/* A sum takes this many terms before it is added to c. Their part of b stays in the first cache. */
enum { TERMS_AT_ONCE = 128 };

/* Does the whole of a product that has `n_bands` bands, `n_rows` rows at a time. Both are constants
 * once this is inlined. A large matrix comes from the last cache, so this prefetches the rows of c
 * that it is about to write, and the rows of a that it will read next. */
QS_INLINE void multiply_in_registers(const matrix_product *p, size_t n_rows, size_t n_bands) {
    const bands a = p->a, b = p->b, c = p->c;
    const size_t depth = p->depth;
    for (size_t row = 0; row < p->height; row += n_rows) {
        real sums[QS_CPU_PRODUCT_ROWS][MOST_BANDS];
        EACH_UNROLLED (r, n_rows)
            EACH_UNROLLED (v, n_bands)
                sums[r][v] = (real){0};
        EACH_UNROLLED (v, n_bands)
            EACH_UNROLLED (r, n_rows)
                __builtin_prefetch(c.at + row + v * c.stride + r, 1);
        const real *band = a.at + row, *term = b.at;
        for (size_t left = depth; left; band += a.stride) {
            const scalar *lane = (const scalar *)band, *end = lane + qs_min(left, QS_LANES);
            EACH_UNROLLED (r, n_rows)
                __builtin_prefetch(band + n_rows + r);
            for (left -= (size_t)(end - lane); lane < end; lane++, term++)
                EACH_UNROLLED (r, n_rows)
                    EACH_UNROLLED (v, n_bands)
                        sums[r][v] += lane[r * QS_LANES] * term[v * b.stride];
        }
        real *to = c.at + row;
        if (p->adds)
            EACH_UNROLLED (v, n_bands)
                EACH_UNROLLED (r, n_rows)
                    sums[r][v] += to[v * c.stride + r];
        EACH_UNROLLED (v, n_bands)
            EACH_UNROLLED (r, n_rows)
                to[v * c.stride + r] = sums[r][v];
    }
}

/* Each shape has at least eight sums, which hides the latency of a multiply-add. With vectors of 16
 * bytes, copying an entry of a into all lanes costs a shuffle, so fewer rows are better. */
__attribute__((noinline)) static void multiply_part(const matrix_product *p) {
    enum { HALF = QS_CPU_PRODUCT_ROWS / 2 };
    if (p->n_bands == MOST_BANDS)
        multiply_in_registers(p, QS_VECTOR_BYTES > 16 ? HALF : HALF / 2, MOST_BANDS);
    else if (p->n_bands == 2)
        multiply_in_registers(p, HALF, 2);
    else
        multiply_in_registers(p, QS_CPU_PRODUCT_ROWS, 1);
}

static void multiply_matrices(matrix_product p) {
    matrix_product part = p;
    for (size_t v = 0; v < p.n_bands; v += part.n_bands) {
        part.n_bands = p.n_bands - v >= MOST_BANDS ? MOST_BANDS : qs_min(p.n_bands - v, 2);
        part.c.at = p.c.at + v * p.c.stride;
        for (size_t k = 0; k < p.depth; k += TERMS_AT_ONCE) {
            part.a.at = p.a.at + k / QS_LANES * p.a.stride;
            part.b.at = p.b.at + v * p.b.stride + k;
            part.depth = qs_min(p.depth - k, TERMS_AT_ONCE);
            part.adds = p.adds || k;
            multiply_part(&part);
        }
    }
}

/* Sums over the bands of a and b, and keeps the lanes apart: for each of b's first `depth` rows k,
 * band k of c gets the sum over bands v of (band v of a) * (row k of band v of b). */
static void multiply_by_lane(matrix_product p) {
    for (size_t k = 0; k < p.depth; k++) {
        for (size_t row = 0; row < p.height; row += QS_CPU_PRODUCT_ROWS) {
            real sums[QS_CPU_PRODUCT_ROWS] = {0}, *to = p.c.at + k * p.c.stride + row;
            for (size_t v = 0; v < p.n_bands; v++)
                EACH_UNROLLED (r, QS_CPU_PRODUCT_ROWS)
                    sums[r] += p.a.at[v * p.a.stride + row + r] * p.b.at[v * p.b.stride + k];
            EACH_UNROLLED (r, QS_CPU_PRODUCT_ROWS)
                to[r] = p.adds ? to[r] + sums[r] : sums[r];
        }
    }
}

/* Writes the first `height` rows of band v of a matrix into the matrix's transpose. It reads up to
 * the next multiple of QS_LANES rows. */
static void transpose_band(bands from, size_t v, size_t height, bands to) {
    for (size_t row = 0; row < height; row += QS_LANES) {
        real square[QS_LANES];
        EACH_UNROLLED (i, QS_LANES)
            square[i] = from.at[v * from.stride + row + i];
        transpose_square(square);
        EACH_UNROLLED (i, QS_LANES)
            to.at[row / QS_LANES * to.stride + v * QS_LANES + i] = square[i];
    }
}

#endif
