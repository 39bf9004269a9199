/* Arrays that grow at their end. A zeroed struct is an empty array, and free(array.items) releases
 * one. */
#ifndef QS_BASE_ARRAY_H
#define QS_BASE_ARRAY_H

#include "base/error.h"

#define QS_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the array's pointer. After a failure the array is as it was. */
qs_status qs_array_grow(void *items, size_t *capacity, size_t needed, size_t size, qs_error *err);

/* The linter takes sizeof of a pointer for a mistake, but the items of an array may be pointers. */
/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
#define qs_array_item_size(array) (sizeof *(array)->items)

/* Makes room for `extra` more items. */
#define qs_array_reserve(array, extra, err)                                                        \
    qs_array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra),                   \
                  qs_array_item_size(array), err)

/* Appends the item that follows `err`, and gives a status. */
#define qs_array_push(array, err, ...)                                                             \
    (qs_array_reserve(array, 1, err) == QS_OK                                                      \
         ? ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, QS_OK)               \
         : QS_ERR_MEMORY)

/* Appends the `n` items at `from`, and gives a status. */
#define qs_array_append(array, from, n, err)                                                       \
    (qs_array_reserve(array, n, err) == QS_OK                                                      \
         ? (qs_array_copy((array)->items, &(array)->count, from, n, qs_array_item_size(array)),    \
            QS_OK)                                                                                 \
         : QS_ERR_MEMORY)

void qs_array_copy(void *items, size_t *count, const void *from, size_t n, size_t size);

#define QS_COUNT(array) (sizeof(array) / sizeof *(array))

#endif
