#include "gpu/encode/tables.h"

#include "base/integers.h"
#include "base/reals.h"

#include <string.h>

enum { ALIGNMENT = 4 }; /* of every table, in words: records are loaded 16 bytes at a time */

static qs_status add_blank(qs_gpu_tables *tables, size_t bytes, unsigned *place, qs_error *err) {
    const size_t words = qs_round_up(bytes / sizeof(uint32_t) + 1, ALIGNMENT);
    if (tables->count + words > UINT32_MAX)
        return qs_fail(err, QS_ERR_LIMIT, "the program passes the limit of 16 GiB");
    QS_TRY(qs_array_reserve(tables, words, err));
    memset(tables->items + tables->count, 0, words * sizeof(uint32_t));
    *place = (unsigned)tables->count;
    tables->count += words;
    return QS_OK;
}

qs_status qs_gpu_add_table(qs_gpu_tables *tables, const void *data, size_t bytes, unsigned *place,
                           qs_error *err) {
    QS_TRY(add_blank(tables, bytes, place, err));
    if (bytes)
        memcpy(tables->items + *place, data, bytes);
    return QS_OK;
}

qs_status qs_gpu_add_reals(qs_gpu_tables *tables, const double *numbers, size_t count,
                           qs_precision precision, unsigned *place, qs_error *err) {
    QS_TRY(add_blank(tables, count * qs_real_size(precision), place, err));
    for (size_t i = 0; i < count; i++)
        qs_real_set(tables->items + *place, i, precision, numbers[i]);
    return QS_OK;
}
