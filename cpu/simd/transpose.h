/* Part of the SIMD body: moves QS_LANES rows between a caller's row-major array and vectors:
 *
 *     columns[c][l] = matrix[(rows.first + l) * n_columns + c]
 *
 * Both directions return a probe, the sum of 0 * x over the numbers x that they moved. A lane of
 * the probe is zero if all its numbers were finite, and NaN otherwise. */
#ifndef QS_CPU_SIMD_TRANSPOSE_H
#define QS_CPU_SIMD_TRANSPOSE_H

#include "base/integers.h"
#include "cpu/simd/vector.h"

/* Which rows of the matrix are in the lanes. */
typedef struct row_range {
    size_t first, count;
} row_range;

/* Longer rows are moved in strips of this many columns. With a row length such as 1024, the same
 * column of all the rows would otherwise compete for one set of the cache. */
enum { STRIP_COLUMNS = 64 };

static real probe_columns(const real *columns, size_t n_columns) {
    real probe = {0};
    for (size_t c = 0; c < n_columns; c++)
        probe += columns[c] * 0;
    return probe;
}

/* Gathers column c by shuffles. Where rows are so short that a few vectors hold all of them, that
 * costs less than a load for each lane. */
static inline real pick_column(const scalar *first, size_t n_columns, size_t c) {
    const real_bits places = lane_numbers() * (scalar_bits)n_columns + (scalar_bits)c;
    real column = {0}, part;
    for (size_t v = 0; v < n_columns; v++) {
        memcpy(&part, first + v * QS_LANES, sizeof part);
        column = blend((real_bits)(places >> LANE_BITS == (scalar_bits)v),
                       shuffle(part, places % QS_LANES), column);
    }
    return column;
}

/* Lanes past the last row repeat that row, because made-up values might give an angle that is not
 * finite. */
static real load(real *columns, size_t n_columns, const void *matrix, row_range rows) {
    const scalar *first = n_columns ? (const scalar *)matrix + rows.first * n_columns : NULL;
    if (rows.count == QS_LANES && n_columns <= QS_LANES / 4) {
        for (size_t c = 0; c < n_columns; c++)
            columns[c] = pick_column(first, n_columns, c);
        return probe_columns(columns, n_columns);
    }
    if (rows.count == QS_LANES && n_columns <= STRIP_COLUMNS) {
        for (size_t c = 0; c < n_columns; c++) {
            real column = {0};
#pragma GCC unroll 16
            for (size_t l = 0; l < QS_LANES; l++)
                column[l] = first[l * n_columns + c];
            columns[c] = column;
        }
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
    if (rows.count == QS_LANES && n_columns <= STRIP_COLUMNS) {
        for (size_t c = 0; c < n_columns; c++) {
#pragma GCC unroll 16
            for (size_t l = 0; l < QS_LANES; l++)
                first[l * n_columns + c] = columns[c][l];
        }
        return probe_columns(columns, n_columns);
    }
    for (size_t strip = 0; strip < n_columns; strip += STRIP_COLUMNS)
        for (size_t l = 0; l < rows.count; l++)
            for (size_t c = strip; c < qs_min(strip + STRIP_COLUMNS, n_columns); c++)
                first[l * n_columns + c] = columns[c][l];
    return probe_columns(columns, n_columns);
}

#endif
