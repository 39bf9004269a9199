/* GNU's OpenMP runtime, libgomp, of which a process can have two copies.
 *
 * An idle thread of libgomp spins for about 10 ms before it sleeps, which starves other processes
 * on the same cores. That time is fixed for a whole copy when the copy is loaded, and PyTorch runs
 * on the copy that the program shares. So qshard loads a private one, whose threads spin briefly.
 * The compiler would bind `#pragma omp parallel` to whichever copy came first, so parallel regions
 * are started through GOMP_parallel, the function that the pragma stands for. */
#ifndef QS_BASE_OPENMP_H
#define QS_BASE_OPENMP_H

#include <stdbool.h>

/* How long an idle thread of the private copy spins before it sleeps. */
#define QS_OPENMP_SPIN_SECONDS 2e-4

typedef struct qs_openmp {
    void (*GOMP_parallel)(void (*body)(void *data), void *data, unsigned threads, unsigned flags);
    int (*omp_get_thread_num)(void);
    int (*omp_get_num_threads)(void);
    int (*omp_get_num_procs)(void);
    int (*omp_get_proc_bind)(void);
    int (*omp_in_parallel)(void);
} qs_openmp;

/* The copy that qshard runs on by default, or NULL if there is none. It is the shared copy if the
 * private one is missing, or if the environment binds OpenMP's threads to cores: the first copy to
 * load then binds the main thread, and a second would see only that thread's core. */
const qs_openmp *qs_openmp_default(void);

/* The shared copy, or NULL if nothing has loaded it so far. In that case this searches the
 * loader's path, which takes tens of microseconds. */
const qs_openmp *qs_openmp_shared(void);

#endif
