/* Watches the heap of a program that is linked with --wrap for malloc and its kin. It sees the
 * program's own code and its static libraries, on every thread. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <stddef.h>
#include <stdint.h>

#define HEAP_NEVER_FAIL SIZE_MAX

typedef struct heap_report {
    size_t allocations; /* that were asked for */
    size_t live_blocks, live_bytes, peak_bytes;
} heap_report;

/* Starts to count from zero. The allocation with the number `failing`, and no other, fails. */
void heap_watch(size_t failing);

heap_report heap_stop(void);

#endif
