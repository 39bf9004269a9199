/* The counter-based random number generator Philox4x32-10, from Salmon, Moraes, Dror and Shaw,
 * "Parallel random numbers: as easy as 1, 2, 3" (2011). It gives four random words for each counter
 * and key. The host and the kernels both compile it. */
#ifndef QS_KERNEL_PHILOX_H
#define QS_KERNEL_PHILOX_H

#ifndef QS_KERNEL
#include "base/operators.h"
#endif

typedef struct qs_words {
    unsigned a, b, c, d;
} qs_words;

QS_FUNCTION qs_words qs_philox(qs_words counter, qs_uint64 key) {
    unsigned low_key = (unsigned)key, high_key = (unsigned)(key >> 32);
    for (int i = 0; i < 10; i++) {
        const qs_uint64 first = (qs_uint64)0xD2511F53U * counter.a;
        const qs_uint64 second = (qs_uint64)0xCD9E8D57U * counter.c;
        counter.a = (unsigned)(second >> 32) ^ counter.b ^ low_key;
        counter.b = (unsigned)second;
        counter.c = (unsigned)(first >> 32) ^ counter.d ^ high_key;
        counter.d = (unsigned)first;
        low_key += 0x9E3779B9U;
        high_key += 0xBB67AE85U;
    }
    return counter;
}

#endif
