/* Usage: tables [ROWS]
 *
 * Times `qshard run` of examples/moons.qasm on the CPU, from CSV to CSV and from NPY to NPY, on
 * ROWS rows and on a tenth of them. The files are in TMPDIR, and take 120 bytes for each row. */
#include "arguments.h"
#include "bench/measure.h"
#include "bench/step.h"
#include "clock.h"
#include "table/npy_header.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_ROWS = 10000000, FACTOR = 10, ROUNDS = 5 };

static const char *const files[] = {"in.csv", "in.npy", "out.csv", "out.npy"};

/* The times of the fastest round, and the largest peak memory of any round. */
typedef struct cost {
    double seconds, cpu_seconds, mebibytes;
} cost;

typedef struct costs {
    cost csv, npy, copy;
    double library_seconds;
} costs;

/* Writes both input files. The CSV has six decimals and a label, as examples/moons.csv does. */
static cli_status write_data(const qs_matrix *inputs) {
    const double *x = inputs->data;
    FILE *csv = fopen(files[0], "w"), *npy = fopen(files[1], "w");
    if (csv && npy) {
        char header[CLI_NPY_WRITTEN_BYTES];
        cli_npy_header_write("'=f8'", inputs->rows, 2, header);
        fwrite(header, 1, sizeof header, npy);
        fwrite(x, 2 * sizeof *x, inputs->rows, npy);
        fputs("x0,x1,label\n", csv);
        for (size_t i = 0; i < inputs->rows; i++)
            fprintf(csv, "%f,%f,%zu\n", x[2 * i], x[2 * i + 1], i % 2);
    }
    /* Sync the files here, or Linux would write them to the disk during the timing. */
    bool written = true;
    for (size_t i = 0; i < 2; i++) {
        FILE *file = i ? npy : csv;
        written &= file && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
        written &= file && fclose(file) == 0;
    }
    return written ? CLI_OK : CLI_FAIL("cannot write the data: %s", strerror(errno));
}

/* Times one call for all rows, on arrays that already have their pages. */
static cli_status time_library(const cli_workload *workload, const cli_step *step,
                               double *seconds) {
    const qs_batch full = cli_step_batch(step, &step->reference);
    const qs_batch batch = {
        .inputs = full.inputs, .weights = full.weights, .outputs = full.outputs};
    qs_simulator *simulator = NULL;
    qs_error err;
    CLI_TRY(cli_check(
        qs_simulator_create(workload->circuit, &(qs_options){.devices = "cpu"}, &simulator, &err),
        &err));
    const cli_span span = {.min_calls = ROUNDS, .max_calls = ROUNDS};
    const cli_status status = cli_measure_calls(simulator, &batch, CLI_FROM_HOST, span, seconds);
    qs_simulator_destroy(simulator);
    return status;
}

/* Writes the files and times the library. It frees its arrays before it returns, because they
 * would count as memory of the children that are forked later. */
static cli_status prepare(size_t rows, double *library_seconds) {
    cli_workload workload;
    cli_step step = {0};
    cli_status status = cli_workload_build("moons", &workload);
    if (status == CLI_OK)
        status = cli_step_make(&workload, rows, QS_FLOAT64, &step);
    if (status == CLI_OK)
        status = write_data(&step.inputs);
    if (status == CLI_OK)
        status = time_library(&workload, &step, library_seconds);
    cli_step_release(&step);
    qs_circuit_destroy(workload.circuit);
    return status;
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static cli_status time_program(const char *const *words, const char *output, cost *best) {
    const double began = cli_now();
    const pid_t child = fork();
    if (child == 0) {
        execvp(words[0], (char *const *)words);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
        return CLI_FAIL("%s failed", words[0]);
    const double seconds = cli_now() - began;
    unlink(output);
    if (best->seconds == 0 || seconds < best->seconds) {
        best->seconds = seconds;
        best->cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    }
    best->mebibytes = fmax(best->mebibytes, (double)usage.ru_maxrss / 1024);
    return CLI_OK;
}

static cli_status time_run(const char *input, const char *output, cost *best) {
    static const char circuit[] = EXAMPLES "/moons.qasm",
                      weights[] = "--weights=" EXAMPLES "/moons_weights.csv";
    const char *const words[] = {QSHARD,  "run",         circuit,       input,
                                 weights, "--expval=Z0", "--expval=Z1", "--devices=cpu",
                                 "-o",    output,        NULL};
    return time_program(words, output, best);
}

static cli_status measure(size_t rows, costs *out) {
    CLI_TRY(prepare(rows, &out->library_seconds));
    for (size_t round = 0; round < ROUNDS; round++) {
        const char *const copy[] = {"cp", "--reflink=never", files[1], files[3], NULL};
        CLI_TRY(time_run(files[0], files[2], &out->csv));
        CLI_TRY(time_program(copy, files[3], &out->copy));
        CLI_TRY(time_run(files[1], files[3], &out->npy));
    }
    return CLI_OK;
}

static void print_cost(const char *name, size_t rows, cost all, cost tenth) {
    printf("%s: %.3g s, %.3g rows/s, %.3g s of CPU, %.0f MiB, %.3g times the time of a tenth\n",
           name, all.seconds, (double)rows / all.seconds, all.cpu_seconds, all.mebibytes,
           all.seconds / tenth.seconds);
}

int main(int argc, char **argv) {
    size_t rows = DEFAULT_ROWS;
    if (argc > 2 || (argc == 2 && !cli_parse_count(argv[1], FACTOR, SIZE_MAX, &rows)))
        return CLI_REFUSE("usage: tables [ROWS], with at least %d rows", FACTOR);
    const char *parent = getenv("TMPDIR");
    char folder[] = "qshard-tables-XXXXXX";
    if (chdir(parent && *parent ? parent : P_tmpdir) != 0 || !mkdtemp(folder) || chdir(folder) != 0)
        return CLI_FAIL("cannot make a folder for the data: %s", strerror(errno));

    costs tenth = {0}, all = {0};
    cli_status status = measure(rows / FACTOR, &tenth);
    if (status == CLI_OK)
        status = measure(rows, &all);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        unlink(files[i]);
    if (chdir("..") == 0)
        rmdir(folder);
    CLI_TRY(status);

    printf("moons, %zu rows, f64, the best of %d runs\n", rows, ROUNDS);
    print_cost("CSV to CSV", rows, all.csv, tenth.csv);
    print_cost("NPY to NPY", rows, all.npy, tenth.npy);
    printf("The library takes %.3g s and a copy %.3g s; NPY to NPY takes %.3g times their sum\n",
           all.library_seconds, all.copy.seconds,
           all.npy.seconds / (all.library_seconds + all.copy.seconds));
    return CLI_OK;
}
