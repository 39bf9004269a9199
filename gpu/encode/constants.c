#include "gpu/encode/constants.h"

#include "base/integers.h"
#include "base/reals.h"

#include <string.h>

enum { ALIGNMENT = 4 }; /* of every array, in words: kernels load 16 bytes at a time */

static qs_status add_blank(qs_gpu_constants *constants, size_t bytes, unsigned *offset,
                           qs_error *err) {
    const size_t words = qs_round_up(bytes / sizeof(uint32_t) + 1, ALIGNMENT);
    if (constants->count + words > UINT32_MAX)
        return qs_fail(err, QS_ERR_LIMIT, "the program passes the limit of 16 GiB");
    QS_TRY(qs_array_reserve(constants, words, err));
    memset(constants->items + constants->count, 0, words * sizeof(uint32_t));
    *offset = (unsigned)constants->count;
    constants->count += words;
    return QS_OK;
}

qs_status qs_gpu_add_bytes(qs_gpu_constants *constants, const void *data, size_t bytes,
                           unsigned *offset, qs_error *err) {
    QS_TRY(add_blank(constants, bytes, offset, err));
    if (bytes)
        memcpy(constants->items + *offset, data, bytes);
    return QS_OK;
}

qs_status qs_gpu_add_reals(qs_gpu_constants *constants, const double *numbers, size_t count,
                           qs_precision precision, unsigned *offset, qs_error *err) {
    QS_TRY(add_blank(constants, count * qs_real_size(precision), offset, err));
    for (size_t i = 0; i < count; i++)
        qs_real_set(constants->items + *offset, i, precision, numbers[i]);
    return QS_OK;
}
