#include "base/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void qs_read_statistics(const char *path, const qs_statistic *wanted) {
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char name[64], number[32]; fscanf(file, "%63s %31s%*[^\n]", name, number) == 2;)
        for (const qs_statistic *statistic = wanted; statistic->name; statistic++)
            if (strcmp(name, statistic->name) == 0)
                *statistic->value = strtoull(number, NULL, 10);
    (void)fclose(file);
}
