/* Access to arrays whose elements are float or double, according to a qs_precision. */
#ifndef QS_CLI_REALS_H
#define QS_CLI_REALS_H

#include <qshard.h>

static inline size_t cli_real_size(qs_precision precision) {
    return precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double cli_real_at(const void *reals, size_t index, qs_precision precision) {
    return precision == QS_FLOAT32 ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

static inline void cli_real_set(void *reals, size_t index, qs_precision precision, double value) {
    if (precision == QS_FLOAT32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

#endif
