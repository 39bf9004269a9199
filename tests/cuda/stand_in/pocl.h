/* Runs the library's kernels on PoCL, on the host's own memory. */
#ifndef STAND_IN_POCL_H
#define STAND_IN_POCL_H

#include <stdbool.h>
#include <stddef.h>

enum { N_VARIANTS = 19, GROUP_BITS = 8, MAX_ARGUMENT_BYTES = 256 };

/* Positions among the buffers that every kernel takes. */
enum { SCRATCH = 6, CONSTANT_DATA = 7, N_BUFFERS = 9 };

/* A way to build the kernels. */
typedef struct variant {
    const char *fatbin; /* the file that nvcc made of it */
    bool float64;
    unsigned register_bits; /* 0 in the modules of the shortcuts */
    bool stored, wide, dense, real, mixed, tangent;
} variant;

extern const variant variants[N_VARIANTS];

typedef struct launch {
    unsigned variant;
    const char *kernel;
    size_t groups;
    struct {
        unsigned char *data; /* may be NULL */
        size_t bytes;        /* up to the end of the allocation */
    } buffers[N_BUFFERS];
    unsigned char arguments[MAX_ARGUMENT_BYTES];
    size_t argument_bytes;
    size_t rows; /* 0 but for a sweep */
} launch;

/* Returns once the kernel has ended. One thread at a time. */
void pocl_run(const launch *job);

/* The caller frees the bytes, which a zero follows. */
char *read_file(const char *path, size_t *size);

#endif
