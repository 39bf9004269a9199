/* The arguments of the kernel that scales a tangent's arrays in a queued call. The host and the
 * kernel both read this record. */
#ifndef QS_GPU_TANGENT_RECORDS_H
#define QS_GPU_TANGENT_RECORDS_H

#ifndef QS_KERNEL
#include "base/operators.h"
#include "compile/tangent_records.h"
#endif

/* The stages of kernel/tangent_math.h, each of which is a launch. */
enum { QS_TANGENT_LOAD, QS_TANGENT_COTANGENTS, QS_TANGENT_SHIFT, QS_TANGENT_STORE };

/* The kernel's buffers are the caller's arrays, and its constant data is the scale program. The
 * offsets are in bytes, from the start of the scratch. */
typedef struct qs_tangent_arguments {
    qs_uint64 rows;
    qs_uint64 parameters[2], cotangents, outputs, grads[2]; /* the inner arrays */
    qs_uint64 peak;   /* the high 32 bits of the largest cotangent, as a double */
    qs_uint64 values; /* [QS_SCALE_CELLS][n_slots], for the work-items that find scales */
    unsigned n_slots, stage;
    qs_tangent_shape shape;
    qs_tangent_mode mode;
} qs_tangent_arguments;

#endif
