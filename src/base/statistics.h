/* The kernel's files of statistics, in which each line has a name and then a number. */
#ifndef QS_BASE_STATISTICS_H
#define QS_BASE_STATISTICS_H

#include <stdint.h>

typedef struct qs_statistic {
    const char *name;
    uint64_t *value;
} qs_statistic;

/* `wanted` ends with an entry that has no name. A value that the file lacks is left as it is. */
void qs_read_statistics(const char *path, const qs_statistic *wanted);

#endif
