/* Shortcuts for calls of many rows. A shortcut takes a few fixed rows through the gates, and
 * derives the results of the call's rows from theirs. The cost of a row then does not depend on the
 * depth. There are two kinds:
 *
 *   interpolation   The fixed rows are a grid of inputs (interpolation.c).
 *   linear form     They are basis states, which give a matrix (compile/linear.h). */
#ifndef QS_GPU_ENCODE_SHORTCUT_H
#define QS_GPU_ENCODE_SHORTCUT_H

#include "gpu/encode/encode.h"
#include "gpu/shortcut_records.h"

typedef enum qs_gpu_shortcut_kind { QS_INTERPOLATION, QS_LINEAR_FORM } qs_gpu_shortcut_kind;

enum { QS_GPU_SHORTCUTS = 2 };

/* Arguments that depend on the number of rows are zero here, as they are in a qs_gpu_code. */
typedef struct qs_gpu_shortcut {
    qs_gpu_shortcut_kind kind;
    /* The runtime gives this to the call's rows in place of the ordinary code. Its `shortcut`
     * points back here. */
    qs_gpu_code code;
    qs_gpu_code fixed;              /* runs the fixed rows */
    qs_counting_arguments counting; /* gives their number and their inputs */

    /* An interpolation's two codes share the passes of the ordinary one. */
    qs_grid_arguments grid;

    /* A linear form's `code` is that of `rows`, which is the form's program for the rows with M as
     * a dense op. That op has the only untiled passes. */
    const struct qs_linear_form *form;
    qs_program rows;
} qs_gpu_shortcut;

/* Each of these encodes a shortcut for the program of an ordinary code, and appends to the constant
 * data of that code. `out` must be all zero, and out->code.shortcut stays NULL if the program has
 * no such shortcut. The caller frees `out` with qs_gpu_shortcut_free, even after a failure. */
qs_status qs_gpu_encode_interpolation(const qs_gpu_code *ordinary, qs_gpu_shortcut *out,
                                      qs_gpu_constants *constants, qs_error *err);
qs_status qs_gpu_encode_linear(const qs_gpu_code *ordinary, qs_gpu_shortcut *out,
                               qs_gpu_constants *constants, qs_error *err);

/* Gives the shortcuts of an ordinary code by their kind, and leaves NULL where it has none. The
 * caller frees them, even after a failure. */
qs_status qs_gpu_encode_shortcuts(const qs_gpu_code *ordinary,
                                  qs_gpu_shortcut *out[QS_GPU_SHORTCUTS],
                                  qs_gpu_constants *constants, qs_error *err);

/* Accepts NULL. */
void qs_gpu_shortcut_free(qs_gpu_shortcut *shortcut);

static inline qs_gpu_module qs_gpu_shortcut_module(qs_precision precision) {
    return (qs_gpu_module){
        .precision = precision, .group_bits = QS_SHORTCUT_GROUP_BITS, .shortcuts = true};
}

#endif
