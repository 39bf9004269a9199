/* Writes the terms of a program's expectations into the constant data, as qs_gpu_term and
 * qs_segments. */
#ifndef QS_GPU_ENCODE_TERMS_H
#define QS_GPU_ENCODE_TERMS_H

#include "gpu/encode/addresses.h"
#include "gpu/encode/encode.h"

/* The caller sets the fields up to `layout`, and zeroes the others. */
typedef struct qs_gpu_term_encoder {
    qs_gpu_code *code;
    const qs_tiling *tiling;
    qs_gpu_constants *constants;
    qs_error *err;
    const qs_gpu_addresses *addresses;
    const qs_layout *layout; /* the state's current layout, in which terms are measured */

    QS_ARRAY(qs_gpu_term) terms; /* of all passes so far */
    QS_ARRAY(double) offsets;    /* of the expectations */

    /* The terms and the two arrays of the qs_segments that is being built. */
    QS_ARRAY(struct qs_gpu_placed_term) placed;
    QS_ARRAY(uint32_t) firsts, outputs;
} qs_gpu_term_encoder;

/* Sets `diagonal` and `others` in `args` to the terms of a measuring pass of the tiling. */
qs_status qs_gpu_add_terms(qs_gpu_term_encoder *self, const qs_pass *pass, qs_pass_arguments *args);

/* Sets the same two fields for a launch that measures nothing. */
qs_status qs_gpu_add_no_terms(qs_gpu_term_encoder *self, qs_pass_arguments *args);

/* After the last pass, writes the terms themselves and each expectation's column and offset. */
qs_status qs_gpu_finish_terms(qs_gpu_term_encoder *self);

void qs_gpu_term_encoder_free(qs_gpu_term_encoder *self);

#endif
