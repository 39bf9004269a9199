#include "base/reals.h"

#include "base/integers.h"
#include "base/threads.h"

#include <stdatomic.h>
#include <string.h>

enum {
    BLOCK_BYTES = 16 << 10, /* small enough to be in the L1 cache when it is tested */
    THREADED_BYTES = 512 << 10
};

/* NaN and infinity have an exponent of all ones, so adding 1 to that exponent carries into the sign
 * bit. Compilers vectorise this test, which they do not do for isfinite. */
bool qs_reals_finite(const void *reals, size_t bytes, qs_precision precision) {
    const char *data = reals;
    const bool single = precision == QS_FLOAT32;
    const uint64_t exponents = single ? 0x7f8000007f800000 : 0x7ff0000000000000;
    const uint64_t ones = single ? 0x0080000000800000 : 0x0010000000000000;
    uint64_t carries = 0, last = 0;
    for (size_t i = 0; i < bytes / sizeof carries; i++) {
        uint64_t bits = 0;
        memcpy(&bits, data + i * sizeof bits, sizeof bits);
        carries |= (bits & exponents) + ones;
    }
    memcpy(&last, data + bytes - bytes % sizeof last, bytes % sizeof last);
    carries |= (last & exponents) + ones;
    return !(carries & (exponents + ones));
}

typedef struct copy {
    char *to;
    const char *from;
    size_t bytes;
    qs_precision precision;
    atomic_bool finite;
} copy;

static void copy_blocks(void *context, size_t part, size_t first, size_t end) {
    copy *self = context;
    (void)part;
    for (size_t block = first; block < end; block++) {
        const size_t start = block * BLOCK_BYTES, bytes = qs_min(BLOCK_BYTES, self->bytes - start);
        memcpy(self->to + start, self->from + start, bytes);
        if (!qs_reals_finite(self->from + start, bytes, self->precision))
            self->finite = false;
    }
}

bool qs_reals_copy(void *to, const void *from, size_t bytes, qs_precision precision,
                   size_t threads) {
    copy self = {to, from, bytes, precision, true};
    qs_in_ranges(bytes < THREADED_BYTES ? 1 : threads, qs_divide_up(bytes, BLOCK_BYTES),
                 copy_blocks, &self);
    return self.finite;
}
