/* How much of the host's memory the process can have. Linux grants more memory than there is, and
 * kills the process that uses it, so an allocation that succeeds proves nothing. */
#ifndef QS_BASE_MEMORY_H
#define QS_BASE_MEMORY_H

#include <stdint.h>

/* The bytes of the machine, or the limit of the process's control group if that is lower. */
uint64_t qs_memory_total(void);

/* The bytes that the process could add at this moment to what it uses. */
typedef struct qs_memory_left {
    uint64_t easily;  /* without swapping, as far as the kernel can tell */
    uint64_t at_most; /* if every cache is dropped and the swap space is filled */
} qs_memory_left;

/* Reads several of the kernel's files, so it is too slow to call for every small allocation. */
qs_memory_left qs_memory_left_now(void);

#endif
