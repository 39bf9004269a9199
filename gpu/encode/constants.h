/* Builds a plan's constant data: one buffer of 32-bit words that holds many arrays. Each function
 * appends an array and gives its offset, in words. */
#ifndef QS_GPU_ENCODE_CONSTANTS_H
#define QS_GPU_ENCODE_CONSTANTS_H

#include "base/array.h"

typedef QS_ARRAY(uint32_t) qs_gpu_constants;

/* At least one word of zeros follows each array, so a kernel may read the first word of an empty
 * one. */
qs_status qs_gpu_add_bytes(qs_gpu_constants *constants, const void *data, size_t bytes,
                           unsigned *offset, qs_error *err);

#define qs_gpu_add_array(constants, array, offset, err)                                            \
    qs_gpu_add_bytes(constants, (array).items, (array).count * sizeof *(array).items, offset, err)

/* Appends numbers, rounded to `precision`. */
qs_status qs_gpu_add_reals(qs_gpu_constants *constants, const double *numbers, size_t count,
                           qs_precision precision, unsigned *offset, qs_error *err);

#endif
