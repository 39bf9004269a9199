/* A plan's tables: arrays of records, one after another, each at a place that counts words. */
#ifndef QS_GPU_ENCODE_TABLES_H
#define QS_GPU_ENCODE_TABLES_H

#include "base/array.h"

typedef QS_ARRAY(uint32_t) qs_gpu_tables;

/* At least one word of zeros follows each table. */
qs_status qs_gpu_add_table(qs_gpu_tables *tables, const void *data, size_t bytes, unsigned *place,
                           qs_error *err);

#define qs_gpu_add_array(tables, array, place, err)                                                \
    qs_gpu_add_table(tables, (array).items, (array).count * sizeof *(array).items, place, err)

qs_status qs_gpu_add_reals(qs_gpu_tables *tables, const double *numbers, size_t count,
                           qs_precision precision, unsigned *place, qs_error *err);

#endif
