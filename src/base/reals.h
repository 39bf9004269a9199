/* Arrays whose precision is known only at run time. */
#ifndef QS_BASE_REALS_H
#define QS_BASE_REALS_H

#include "qshard.h"

static inline size_t qs_real_size(qs_precision precision) {
    return precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double qs_real_at(const void *reals, size_t index, qs_precision precision) {
    return precision == QS_FLOAT32 ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

static inline void qs_real_set(void *reals, size_t index, qs_precision precision, double value) {
    if (precision == QS_FLOAT32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

bool qs_reals_finite(const void *reals, size_t bytes, qs_precision precision);

/* Copies on up to `threads` threads, and says whether every number was finite. */
bool qs_reals_copy(void *to, const void *from, size_t bytes, qs_precision precision,
                   size_t threads);

#endif
