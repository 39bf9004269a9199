/* Which copy of the OpenMP runtime (openmp.h) runs a thread's next parallel region.
 *
 * It is the private copy, unless another library, such as PyTorch, keeps the calling thread's team
 * in the shared copy busy. That team's idle threads then spin on every core, and a second team
 * would have to fight them for time. So the region runs on those very threads. */
#ifndef QS_BASE_OPENMP_CHOICE_H
#define QS_BASE_OPENMP_CHOICE_H

#include "base/openmp.h"

#include <time.h>

typedef struct qs_openmp_choice {
    const qs_openmp *openmp; /* NULL if the process has no copy at all */
    clockid_t *clock; /* if not NULL, thread 1 of the region must store its CPU-time clock there */
} qs_openmp_choice;

qs_openmp_choice qs_openmp_choose(void);

#endif
