#include "cpu/threads.h"

#include "base/integers.h"

#include <omp.h>
#include <pthread.h>

enum { MAX_THREADS = 1024 };

size_t qs_cpu_max_threads(unsigned max_workers) {
    const size_t wanted = max_workers ? max_workers : (size_t)omp_get_max_threads();
    return qs_min(wanted, qs_min((size_t)omp_get_num_procs(), MAX_THREADS));
}

static void *wait_at(void *gate) {
    (void)pthread_mutex_lock(gate);
    (void)pthread_mutex_unlock(gate);
    return NULL;
}

/* How many more threads, up to `wanted`, can be alive at once. */
static size_t spare_threads(size_t wanted) {
    pthread_t threads[MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    size_t count = 0;
    (void)pthread_mutex_lock(&gate);
    while (count < wanted && pthread_create(&threads[count], NULL, wait_at, &gate) == 0)
        count++;
    (void)pthread_mutex_unlock(&gate);
    for (size_t i = 0; i < count; i++)
        (void)pthread_join(threads[i], NULL);
    return count;
}

void qs_cpu_in_parallel(size_t parts, void (*function)(void *context, size_t part), void *context) {
    /* OpenMP ends the process if it cannot start a thread, so a team grows only by threads that
     * have just been seen to start. Each calling thread has a team of its own. */
    static _Thread_local size_t team = 1;
    if (parts > team)
        team += spare_threads(parts - team);
    const int threads = (int)qs_min(parts, team);
    if (threads == 1) {
        for (size_t part = 0; part < parts; part++)
            function(context, part);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (size_t part = 0; part < parts; part++)
        function(context, part);
}
