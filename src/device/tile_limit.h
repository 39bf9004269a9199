/* The cap on tiles that QSHARD_TILE_BITS sets, for tests and tuning. */
#ifndef QS_DEVICE_TILE_LIMIT_H
#define QS_DEVICE_TILE_LIMIT_H

#include "qshard.h"

/* Without the variable, it is QS_MAX_TILE_BITS. */
qs_status qs_tile_bits_limit(unsigned *out, qs_error *err);

#endif
