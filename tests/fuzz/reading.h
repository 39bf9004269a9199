/* The code that the fuzz targets for NPY and for CSV share. */
#ifndef QS_FUZZ_READING_H
#define QS_FUZZ_READING_H

#include "table/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reads the bytes as a table, from a file in large blocks and from a pipe in small ones. It aborts
 * unless both give the same rows, or both fail with a message. A request for weights reads
 * the file as one list of numbers. */
void fuzz_read_twice(const uint8_t *data, size_t size, const cli_request *request,
                     qs_precision precision);

#endif
