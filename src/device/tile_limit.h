/* The environment variable QSHARD_TILE_BITS limits the size of tiles, for tests and tuning. */
#ifndef QS_DEVICE_TILE_LIMIT_H
#define QS_DEVICE_TILE_LIMIT_H

#include "qshard.h"

/* Gives the most bits that a tile may have. Without the variable, that is QS_MAX_TILE_BITS. */
qs_status qs_tile_bits_limit(unsigned *out, qs_error *err);

#endif
