#include "base/array.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BYTES = 256 };

qs_status qs_array_grow(void *items, size_t *capacity, size_t needed, size_t size, qs_error *err) {
    if (needed <= *capacity)
        return QS_OK;
    size_t grown = *capacity ? 2 * *capacity : FIRST_BYTES / size;
    if (grown < needed)
        grown = needed;
    void *block = NULL;
    memcpy(&block, items, sizeof block);
    block = grown <= SIZE_MAX / size ? realloc(block, grown * size) : NULL;
    if (!block)
        return qs_fail(err, QS_ERR_MEMORY, "not enough host memory for %zu items of %zu bytes",
                       grown, size);
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return QS_OK;
}

void qs_array_copy(void *items, size_t *count, const void *from, size_t n, size_t size) {
    if (n)
        memcpy((char *)items + *count * size, from, n * size);
    *count += n;
}
