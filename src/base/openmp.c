#include "base/openmp.h"

#include "base/array.h"
#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHARED_FILE "libgomp.so.1"

/* A turn of libgomp's spin loop takes some tens of nanoseconds, so this is about
 * QS_OPENMP_SPIN_SECONDS. That covers the gap between two calls of a training loop, and the wait
 * for the slowest thread of a call. */
#define BRIEF_SPIN "GOMP_SPINCOUNT=7000"

static qs_openmp private_copy, shared_copy;
static const qs_openmp *default_copy, *loaded_shared_copy;

static const qs_openmp *load(const char *file, qs_openmp *table) {
    /* clang-format off */
    static const qs_library_symbol symbols[] = {
        QS_LIBRARY_SYMBOL(qs_openmp, GOMP_parallel)
        QS_LIBRARY_SYMBOL(qs_openmp, omp_get_thread_num)
        QS_LIBRARY_SYMBOL(qs_openmp, omp_get_num_threads)
        QS_LIBRARY_SYMBOL(qs_openmp, omp_get_num_procs)
        QS_LIBRARY_SYMBOL(qs_openmp, omp_get_proc_bind)
        QS_LIBRARY_SYMBOL(qs_openmp, omp_in_parallel)};
    /* clang-format on */
    const qs_library library = {file, "OpenMP", "GCC", symbols, QS_COUNT(symbols)};
    return qs_library_load(&library, table, NULL) == QS_OK ? table : NULL;
}

static void load_shared_copy_once(void) {
    loaded_shared_copy = load(SHARED_FILE, &shared_copy);
}

static const qs_openmp *load_shared_copy(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, load_shared_copy_once);
    return loaded_shared_copy;
}

/* Loads a copy that finds BRIEF_SPIN in the environment, unless the user has chosen how threads
 * wait. The environment's array is replaced and not changed, and the replacement is never freed,
 * because another thread may be reading either. */
static const qs_openmp *load_with_brief_spin(const char *file) {
    static char **extended;
    char **const original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    if (!getenv("OMP_WAIT_POLICY") && !getenv("GOMP_SPINCOUNT"))
        extended = (char **)calloc(count + 2, sizeof *extended);
    if (extended) {
        extended[0] = BRIEF_SPIN;
        for (size_t i = 0; i < count; i++)
            extended[i + 1] = original[i];
        environ = extended;
    }
    const qs_openmp *copy = load(file, &private_copy);
    environ = original;
    return copy;
}

/* The private copy lies in the same folder as the file that this code is in. */
static const qs_openmp *load_private_copy(void) {
    Dl_info self;
    char own[PATH_MAX], file[PATH_MAX + sizeof QS_PRIVATE_OPENMP];
    if (!dladdr(&private_copy, &self) || !realpath(self.dli_fname, own))
        return NULL;
    *strrchr(own, '/') = '\0';
    (void)snprintf(file, sizeof file, "%s/%s", own, QS_PRIVATE_OPENMP);
    return load_with_brief_spin(file);
}

/* This runs as the library loads, when no other thread is likely to be changing the environment. */
__attribute__((constructor)) static void load_default_copy(void) {
    const bool may_bind =
        getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY");
    const qs_openmp *shared = may_bind ? load_shared_copy() : NULL;
    default_copy = shared && shared->omp_get_proc_bind() ? shared : load_private_copy();
    if (!default_copy)
        default_copy = load_shared_copy();
}

const qs_openmp *qs_openmp_default(void) {
    return default_copy;
}

const qs_openmp *qs_openmp_shared(void) {
    void *handle = dlopen(SHARED_FILE, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    const qs_openmp *shared = load_shared_copy();
    (void)dlclose(handle);
    return shared;
}
