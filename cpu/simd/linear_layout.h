/* The memory of a call that takes a linear form (compile/linear.h), as the SIMD body sees it.
 *
 * The CPU holds M as a real matrix A. Rows 2i and 2i + 1 of A give the real and the imaginary part
 * of amplitude i. For a real start, column j of A is column j of M. Otherwise, columns 2j and 2j +
 * 1 take the real and the imaginary part of the start's amplitude. The start of a row is thus
 * `width` reals, and the three products of a block of rows are real ones:
 *
 *     kets = A starts          slopes += bras transpose(starts)          pulled = transpose(A) bras
 *
 * All these matrices are in bands (matrix_product.h). */
#ifndef QS_CPU_SIMD_LINEAR_LAYOUT_H
#define QS_CPU_SIMD_LINEAR_LAYOUT_H

#include "compile/linear.h"

/* A product works on up to this many rows and bands at once. */
enum { QS_CPU_PRODUCT_ROWS = 8 };
#define QS_CPU_PRODUCT_BANDS(vector_bytes) ((vector_bytes) == 32 ? 3 : 4)

enum { QS_CPU_MOST_BLOCK_VECTORS = 48 };

/* Where a matrix lies in some memory, in vectors. */
typedef struct qs_cpu_bands {
    size_t offset, stride;
} qs_cpu_bands;

typedef struct qs_cpu_linear_layout {
    const qs_linear_form *form;
    size_t height, width; /* of A */
    size_t block;         /* the vectors of rows that go through the products together */
    /* With fewer columns than lanes, the slopes have a band for each column, and their lanes are
     * added up at the end. The starts then need no transposing. */
    bool by_lane;

    /* These are in the memory that all threads share. */
    qs_cpu_bands matrix, transposed_matrix;
    size_t shared_vectors;

    /* These are in a thread's workspace. `spaces` has a narrow workspace for each vector of a
     * block. `slope_totals` has the layout of `matrix`, but with a double in place of each real. */
    qs_cpu_bands spaces, starts, transposed_starts, pulled, slopes;
    size_t slope_totals, thread_vectors;
} qs_cpu_linear_layout;

typedef struct qs_cpu_linear_task {
    const qs_cpu_linear_layout *layout;
    void *shared;
    /* The workspaces of the threads that take the rows. */
    char *workspaces;
    size_t n_workspaces, workspace_stride;
} qs_cpu_linear_task;

#endif
