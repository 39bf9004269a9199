/* A cache of compiled OpenCL programs on disk, with one file for each key.
 *
 * The folder is $QSHARD_CACHE_DIR, else $XDG_CACHE_HOME/qshard, else $HOME/.cache/qshard. Any
 * number of threads and processes may share it. The cache only saves time, so no function here
 * fails: a binary that cannot be stored is dropped, and a file that cannot be trusted is a miss. */
#ifndef QS_CL_CACHE_H
#define QS_CL_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Hashes `text` into `key`, and returns the new key. The first key of a chain may be any
 * constant. */
uint64_t qs_opencl_cache_key(uint64_t key, const char *text);

/* Returns the stored binary, which the caller frees, or NULL on a miss. */
unsigned char *qs_opencl_cache_read(uint64_t key, size_t *size);

void qs_opencl_cache_write(uint64_t key, const void *binary, size_t size);

#endif
