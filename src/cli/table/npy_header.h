/* The header of an NPY file, in versions 1 to 3 of NumPy's format. */
#ifndef QS_CLI_TABLE_NPY_HEADER_H
#define QS_CLI_TABLE_NPY_HEADER_H

#include "source.h"

#define CLI_NPY_MAGIC "\x93NUMPY"

enum { CLI_NPY_MAX_HEADER_BYTES = 1 << 16, CLI_NPY_WRITTEN_BYTES = 192, CLI_NPY_MAX_AXES = 64 };

typedef struct cli_npy_header {
    char kind;    /* 'b' for Boolean, 'i', 'u' or 'f' */
    size_t size;  /* of an element */
    bool swapped; /* whether the byte order is the opposite of this machine's */
    bool fortran; /* whether the array is stored in column-major order */
    unsigned axes;
    uint64_t shape[CLI_NPY_MAX_AXES];
    uint64_t rows, columns; /* the product of all axes but the last, and the last */
    uint64_t bytes;         /* of the data */
} cli_npy_header;

/* Consumes the header from a source that starts with the magic string. Refuses any array that does
 * not hold real numbers. */
cli_status cli_npy_header_read(cli_source *source, cli_npy_header *out);

/* Writes a header of fixed size, so that it can be overwritten once the rows are counted. `descr`
 * is NumPy's type as Python text. If `columns` is 0, the array has one axis. */
void cli_npy_header_write(const char *descr, uint64_t rows, uint64_t columns,
                          char out[CLI_NPY_WRITTEN_BYTES]);

/* Returns NumPy's letter for this machine's byte order. */
static inline char cli_npy_byte_order(void) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
}

#endif
