/* Built kernels on disk, one file for each key.
 *
 * The folder is $QSHARD_CACHE_DIR, else $XDG_CACHE_HOME/qshard, else $HOME/.cache/qshard. Any
 * number of threads and processes may share it. The cache only saves time, so nothing here fails:
 * what cannot be stored is dropped, and what cannot be trusted is not found. */
#ifndef QS_CL_CACHE_H
#define QS_CL_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Gives a key that stands for `key` followed by `text`. Start from any constant. */
uint64_t qs_opencl_cache_key(uint64_t key, const char *text);

/* Gives what was stored, for the caller to free, or NULL. */
unsigned char *qs_opencl_cache_read(uint64_t key, size_t *size);

void qs_opencl_cache_write(uint64_t key, const void *binary, size_t size);

#endif
