#include "device/tile_limit.h"

#include "compile/tile.h"

#include <stdlib.h>

qs_status qs_tile_bits_limit(unsigned *out, qs_error *err) {
    const char *text = getenv("QSHARD_TILE_BITS");
    char *end = NULL;
    const unsigned long bits = text && *text ? strtoul(text, &end, 10) : QS_MAX_TILE_BITS;
    if ((end && *end) || bits < QS_MIN_TILE_BITS || bits > QS_MAX_TILE_BITS)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "QSHARD_TILE_BITS is \"%.100s\"; it must be from %d to %d", text,
                       QS_MIN_TILE_BITS, QS_MAX_TILE_BITS);
    *out = (unsigned)bits;
    return QS_OK;
}
