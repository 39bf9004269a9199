#include "support/heap.h"

#include "support/expect.h"

#include <pthread.h>

/* The linker gives these their meaning. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *old, size_t size) __asm__("__real_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
void real_free(void *address) __asm__("__real_free");
void *watched_malloc(size_t size) __asm__("__wrap_malloc");
void *watched_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *watched_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *watched_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
void watched_free(void *address) __asm__("__wrap_free");

typedef struct block {
    void *address;
    size_t size;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool watching, overflowed;
static size_t failing_allocation;
static heap_report report;
static block blocks[4096]; /* the first report.live_blocks of them */

void heap_watch(size_t failing) {
    pthread_mutex_lock(&lock);
    watching = true;
    overflowed = false;
    failing_allocation = failing;
    report = (heap_report){0};
    pthread_mutex_unlock(&lock);
}

heap_report heap_stop(void) {
    pthread_mutex_lock(&lock);
    watching = false;
    pthread_mutex_unlock(&lock);
    expect(!overflowed, "more than %zu blocks were live at once", COUNT(blocks));
    return report;
}

/* Takes the lock, and says whether the allocation may succeed. */
static bool begin(void) {
    pthread_mutex_lock(&lock);
    return !watching || report.allocations++ != failing_allocation;
}

/* Records the block, if there is one, and drops the lock. */
static void *finish(void *address, size_t size) {
    if (watching && address && report.live_blocks == COUNT(blocks)) {
        overflowed = true;
    } else if (watching && address) {
        blocks[report.live_blocks++] = (block){address, size};
        report.live_bytes += size;
        if (report.live_bytes > report.peak_bytes)
            report.peak_bytes = report.live_bytes;
    }
    pthread_mutex_unlock(&lock);
    return address;
}

/* Ignores a block from before the watch. */
static void forget(const void *address) {
    for (size_t i = 0; watching && i < report.live_blocks; i++) {
        if (blocks[i].address == address) {
            report.live_bytes -= blocks[i].size;
            blocks[i] = blocks[--report.live_blocks];
            return;
        }
    }
}

void *watched_malloc(size_t size) {
    return finish(begin() ? real_malloc(size) : NULL, size);
}

void *watched_calloc(size_t count, size_t size) {
    return finish(begin() ? real_calloc(count, size) : NULL, count * size);
}

void *watched_aligned_alloc(size_t alignment, size_t size) {
    return finish(begin() ? real_aligned_alloc(alignment, size) : NULL, size);
}

void *watched_realloc(void *old, size_t size) {
    void *address = begin() ? real_realloc(old, size) : NULL;
    if (address)
        forget(old);
    return finish(address, size);
}

void watched_free(void *address) {
    pthread_mutex_lock(&lock);
    forget(address);
    real_free(address);
    pthread_mutex_unlock(&lock);
}
