/* Compares the time and the host memory of a batch with those of ten times as many rows. */
#include "claims.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FACTOR = 10, ROUNDS = 5, SAMPLE_MICROSECONDS = 500 };
static const double turn_seconds = 0.05;

/* Returns the size of the resident set, or 0 if it is unknown. Unlike the size of the heap, it
 * includes a driver's pinned buffers. */
static double resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return 0;
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

typedef struct watch {
    atomic_bool over;
    double peak;
} watch;

/* A thread that polls the resident set for its peak. Linux's own high-water mark would not do,
 * because it includes the earlier peak from building a device's kernels. */
static void *sample(void *argument) {
    watch *w = argument;
    for (bool last = false; !last; usleep(SAMPLE_MICROSECONDS)) {
        last = atomic_load(&w->over);
        double bytes = resident_bytes();
        w->peak = bytes > w->peak ? bytes : w->peak;
    }
    return NULL;
}

/* Measures how much the process grows while a new simulator runs the step until it has settled. */
static cli_status measure_growth(const bench_setting *setting, const cli_step *step,
                                 double *bytes) {
    malloc_trim(0);
    double before = resident_bytes();
    watch w = {.peak = before};
    pthread_t sampler;
    if (before == 0 || pthread_create(&sampler, NULL, sample, &w) != 0)
        return CLI_FAIL("cannot watch the memory of this process");

    bench_contender contender = {.devices = setting->options.devices};
    cli_status status = bench_prepare(setting, step, &contender, 1);
    if (status == CLI_OK)
        status = bench_race(&contender, 1, 2, 0);
    atomic_store(&w.over, true);
    pthread_join(sampler, NULL);
    bench_release(&contender, 1);
    *bytes = w.peak - before;
    return status;
}

static void print_figures(const bench_setting *setting, const bench_contender *contenders,
                          const double *growth) {
    bench_print_title(setting);
    bench_print_contender(&contenders[0]);
    bench_print_contender(&contenders[1]);
    printf("  %d times the rows take %.2f times as long\n", FACTOR,
           contenders[1].seconds / contenders[0].seconds);
    printf("  Peak host memory beyond the arrays: %.0f KiB, then %.0f KiB", growth[0] / 1024,
           growth[1] / 1024);
    if (growth[0] > 0)
        printf(", or %.2f times as much", growth[1] / growth[0]);
    printf("\n");
}

cli_status bench_scale(const bench_setting *setting) {
    if (setting->rows > SIZE_MAX / FACTOR)
        return CLI_FAIL("no memory for %d times %zu rows", FACTOR, setting->rows);
    const char *devices = setting->options.devices;
    bench_contender contenders[] = {{.devices = devices}, {.devices = devices}};
    cli_step steps[2] = {0};
    cli_status status = CLI_OK;
    for (size_t i = 0; status == CLI_OK && i < 2; i++) {
        size_t rows = i ? FACTOR * setting->rows : setting->rows;
        status = cli_step_make(&setting->workload, rows, setting->precision, &steps[i]);
        if (status == CLI_OK)
            status = bench_prepare(setting, &steps[i], &contenders[i], 1);
    }
    if (status == CLI_OK)
        status = bench_race(contenders, 2, ROUNDS, turn_seconds);

    /* By now the arrays have their pages and the drivers are open, so neither is counted. The
     * timed simulators live on, so that the new ones cannot reuse their memory. */
    double growth[2] = {0};
    for (size_t i = 0; status == CLI_OK && i < 2; i++)
        status = measure_growth(setting, &steps[i], &growth[i]);
    if (status == CLI_OK)
        print_figures(setting, contenders, growth);

    bench_release(contenders, 2);
    cli_step_release(&steps[0]);
    cli_step_release(&steps[1]);
    return status;
}
