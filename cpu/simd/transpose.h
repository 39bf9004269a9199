/* Part of the SIMD body: moves QS_LANES rows between a caller's row-major array and vectors:
 *
 *     columns[c][l] = matrix[(rows.first + l) * n_columns + c]
 *
 * Both directions return a probe, the sum of x - x over the numbers x that they moved. A lane of
 * the probe is zero if all its numbers were finite, and NaN otherwise. */
#ifndef QS_CPU_SIMD_TRANSPOSE_H
#define QS_CPU_SIMD_TRANSPOSE_H

#include "base/integers.h"
#include "cpu/simd/shuffles.h"

/* Which rows of the matrix are in the lanes. */
typedef struct row_range {
    size_t first, count;
} row_range;

/* With vectors of 16 bytes, there are no shuffles whose order is chosen at run time. */
enum { HAS_ANY_SHUFFLE = QS_VECTOR_BYTES > 16 };

/* A few rows are moved in strips of this many columns. With a row length such as 1024, the same
 * column of all the rows would otherwise compete for one set of the cache. */
enum { STRIP_COLUMNS = 64 };

/* 0 * x would not do: where zeros have no sign, GCC makes that 0 even for NaN. */
static real probe_columns(const real *columns, size_t n_columns) {
    real probe = {0};
    for (size_t c = 0; c < n_columns; c++)
        probe += columns[c] - columns[c]; /* NOLINT(misc-redundant-expression) */
    return probe;
}

/* A vector in a caller's array. memcpy might move it in halves, which stalls a later load. */
typedef real unaligned_real __attribute__((aligned(sizeof(scalar))));

QS_INLINE real vector_at(const scalar *from) {
    return *(const unaligned_real *)from;
}

QS_INLINE void put_vector(scalar *to, real value) {
    *(unaligned_real *)to = value;
}

/* Moves rows of 1, 2 or 4 columns, a constant once this is inlined, by halving them. */
QS_INLINE void load_few(real *columns, size_t n_columns, const scalar *first) {
    real v[4], next[4];
    EACH_UNROLLED (c, n_columns)
        v[c] = vector_at(first + c * QS_LANES);
    EACH_UNROLLED (step, n_columns / 2) {
        EACH_UNROLLED (c, n_columns)
            next[c] =
                every_other(v[2 * c % n_columns], v[2 * c % n_columns + 1], 2 * c >= n_columns);
        EACH_UNROLLED (c, n_columns)
            v[c] = next[c];
    }
    EACH_UNROLLED (c, n_columns)
        columns[c] = v[c];
}

QS_INLINE void store_few(const real *columns, size_t n_columns, scalar *first) {
    real v[4], next[4];
    EACH_UNROLLED (c, n_columns)
        v[c] = columns[c];
    EACH_UNROLLED (step, n_columns / 2) {
        EACH_UNROLLED (c, n_columns)
            next[c] = interleave(v[c / 2], v[(c + n_columns) / 2], c % 2);
        EACH_UNROLLED (c, n_columns)
            v[c] = next[c];
    }
    EACH_UNROLLED (c, n_columns)
        put_vector(first + c * QS_LANES, v[c]);
}

/* Moves QS_LANES rows a square at a time. The last square overlaps the one before it. A row that is
 * shorter than a vector is read with some of its neighbours, but with none beyond these rows. */
__attribute__((noinline)) static void load_squares(real *columns, size_t n_columns,
                                                   const scalar *first) {
    const size_t width = qs_min(n_columns, QS_LANES), last = (n_columns - 1) * QS_LANES;
    for (size_t next = 0; next < n_columns; next += QS_LANES) {
        const size_t c = qs_min(next, n_columns - width);
        real square[QS_LANES];
        EACH_UNROLLED (l, QS_LANES) {
            const size_t at = l * n_columns + c;
            square[l] = vector_at(first + qs_min(at, last));
            if (HAS_ANY_SHUFFLE && at > last)
                square[l] =
                    shuffle(square[l], (lane_numbers() + (scalar_bits)(at - last)) % QS_LANES);
        }
        transpose_square(square);
        EACH_UNROLLED (i, QS_LANES)
            if (i < width)
                columns[c + i] = square[i];
    }
}

/* A short row spills into the next ones, which then overwrite that. The last rows would spill past
 * the end, so they are shifted into one vector, the `tail`. */
__attribute__((noinline)) static void store_squares(const real *columns, size_t n_columns,
                                                    scalar *first) {
    const size_t width = qs_min(n_columns, QS_LANES), last = (n_columns - 1) * QS_LANES;
    for (size_t next = 0; next < n_columns; next += QS_LANES) {
        const size_t c = qs_min(next, n_columns - width);
        real square[QS_LANES], tail = {0};
        EACH_UNROLLED (i, QS_LANES)
            square[i] = columns[c + qs_min(i, width - 1)];
        transpose_square(square);
        EACH_UNROLLED (l, QS_LANES)
            if (l * n_columns + c <= last)
                put_vector(first + l * n_columns + c, square[l]);
        if (!HAS_ANY_SHUFFLE || width == QS_LANES)
            continue;
        EACH_UNROLLED (l, QS_LANES / 2)
            tail = shuffle_two(tail, square[QS_LANES / 2 + l], lane_numbers() + (scalar_bits)width);
        put_vector(first + last, tail);
    }
}

/* Whether whole vectors can move these rows. */
QS_INLINE bool moves_by_vectors(size_t n_columns, row_range rows) {
    return rows.count == QS_LANES && (HAS_ANY_SHUFFLE || n_columns != 3);
}

/* Lanes past the last row repeat that row, because made-up values might give an angle that is not
 * finite. */
static real load(real *columns, size_t n_columns, const void *matrix, row_range rows) {
    const scalar *first = n_columns ? (const scalar *)matrix + rows.first * n_columns : NULL;
    if (moves_by_vectors(n_columns, rows)) {
        if (n_columns == 1)
            load_few(columns, 1, first);
        else if (n_columns == 2)
            load_few(columns, 2, first);
        else if (n_columns == 4)
            load_few(columns, 4, first);
        else
            load_squares(columns, n_columns, first);
        return probe_columns(columns, n_columns);
    }
    for (size_t strip = 0; strip < n_columns; strip += STRIP_COLUMNS) {
        const size_t end = qs_min(strip + STRIP_COLUMNS, n_columns);
        for (size_t c = strip; c < end; c++)
            columns[c] = qs_splat(first[(rows.count - 1) * n_columns + c]);
        for (size_t l = 0; l + 1 < rows.count; l++)
            for (size_t c = strip; c < end; c++)
                columns[c][l] = first[l * n_columns + c];
    }
    return probe_columns(columns, n_columns);
}

static real store(const real *columns, size_t n_columns, void *matrix, row_range rows) {
    scalar *first = (scalar *)matrix + rows.first * n_columns;
    if (moves_by_vectors(n_columns, rows)) {
        if (n_columns == 1)
            store_few(columns, 1, first);
        else if (n_columns == 2)
            store_few(columns, 2, first);
        else if (n_columns == 4)
            store_few(columns, 4, first);
        else
            store_squares(columns, n_columns, first);
        return probe_columns(columns, n_columns);
    }
    for (size_t strip = 0; strip < n_columns; strip += STRIP_COLUMNS)
        for (size_t l = 0; l < rows.count; l++)
            for (size_t c = strip; c < qs_min(strip + STRIP_COLUMNS, n_columns); c++)
                first[l * n_columns + c] = columns[c][l];
    return probe_columns(columns, n_columns);
}

#endif
