#include "buffer.h"

#include <stdlib.h>
#include <string.h>

cli_status cli_buffer_reserve(cli_buffer *buffer, size_t more) {
    if (buffer->data && more <= buffer->capacity - buffer->size)
        return CLI_OK;
    const size_t capacity = 2 * buffer->size + more + 64;
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return CLI_FAIL("no memory for %zu bytes of a table", capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return CLI_OK;
}

cli_status cli_buffer_append(cli_buffer *buffer, const void *bytes, size_t count) {
    CLI_TRY(cli_buffer_reserve(buffer, count));
    memcpy(buffer->data + buffer->size, bytes, count);
    buffer->size += count;
    return CLI_OK;
}
