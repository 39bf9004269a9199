/* Measures how the time for an OpenQASM file grows with its gates: to read it, to get the first
 * result from it, and to write it again. */
#include "qshard.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WIRES = 6, ROUNDS = 7, DEFAULT_GATES = 100000 };
enum { READ, RUN, WRITE, N_TASKS };

/* The styles of file. Each function writes the i-th group of about three gates. */
static void plain(FILE *out, size_t i, unsigned wire) {
    fprintf(out, "rz(%.15f) q[%u];\nsx q[%u];\ncx q[%u], q[%u];\n", sin((double)i), wire, wire,
            wire, (wire + 1) % WIRES);
}

static void with_parameters(FILE *out, size_t i, unsigned wire) {
    fprintf(out,
            "input float[64] _w_%zu_;\nry(2*_w_%zu_ - pi/4) q[%u];\nh q[%u];\ncz q[%u], q[%u];\n",
            i, i, wire, wire, wire, (wire + 1) % WIRES);
}

static void with_definitions(FILE *out, size_t i, unsigned wire) {
    fprintf(out, "gate g%zu(t) a, b { cx a, b; ry(t/%zu) b; h a; }\ng%zu(pi) q[%u], q[%u];\n", i,
            i + 1, i, wire, (wire + 1) % WIRES);
}

static const struct style {
    const char *name;
    void (*write)(FILE *out, size_t i, unsigned wire);
} styles[] = {{"plain", plain}, {"parameters", with_parameters}, {"definitions", with_definitions}};

typedef struct file {
    char *text;
    size_t length;
    double seconds[N_TASKS]; /* the shortest time so far */
} file;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool make_file(const struct style *style, size_t gates, file *made) {
    *made = (file){.seconds = {INFINITY, INFINITY, INFINITY}};
    FILE *out = open_memstream(&made->text, &made->length);
    if (!out)
        return false;
    fprintf(out, "OPENQASM 3.0;\ninclude \"stdgates.inc\";\nqubit[%d] q;\n", WIRES);
    for (size_t i = 0; i < gates / 3; i++)
        style->write(out, i, (unsigned)(i % WIRES));
    return fclose(out) == 0;
}

static qs_status run_once(qs_circuit *circuit, qs_error *err) {
    const size_t n_weights = qs_circuit_n_weights(circuit);
    double *weights = calloc(n_weights + 1, sizeof *weights), z = 0;
    const qs_batch batch = {.weights = {weights, 1, n_weights}, .outputs = {&z, 1, 1}};
    const qs_options options = {.devices = "cpu", .max_workers = 1};
    qs_simulator *simulator = NULL;
    qs_status status = qs_circuit_expval(circuit, "Z0", err);
    if (status == QS_OK)
        status = qs_simulator_create(circuit, &options, &simulator, err);
    if (status == QS_OK)
        status = qs_simulator_run(simulator, &batch, err);
    qs_simulator_destroy(simulator);
    free(weights);
    return status;
}

static qs_status time_tasks(file *self, qs_error *err) {
    qs_circuit *circuit = NULL;
    size_t length = 0;
    qs_status status = QS_OK;
    for (int task = 0; status == QS_OK && task < N_TASKS; task++) {
        const double began = now();
        if (task == READ)
            status = qs_circuit_from_qasm(self->text, self->length, NULL, &circuit, err);
        else
            status = task == RUN ? run_once(circuit, err)
                                 : qs_circuit_to_qasm(circuit, NULL, 0, &length, err);
        self->seconds[task] = fmin(self->seconds[task], now() - began);
    }
    qs_circuit_destroy(circuit);
    return status;
}

static void print_line(const char *style, const char *task, double few, double many) {
    printf("%-12s %-13s %.3e s  %.3e s  ratio %5.2f\n", style, task, few, many, many / few);
}

/* Within one process, only the small file would gain from reusing memory that is already mapped. */
static bool time_in_new_process(file *shared) {
    int result = 0;
    const pid_t child = fork();
    if (child == 0) {
        qs_error err;
        const qs_status status = time_tasks(shared, &err);
        if (status != QS_OK)
            fprintf(stderr, "qasm: %s\n", err.message);
        _exit(status != QS_OK);
    }
    return child > 0 && waitpid(child, &result, 0) == child && result == 0;
}

static bool compare(const struct style *style, size_t gates) {
    file *few =
        mmap(NULL, 2 * sizeof *few, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (few == MAP_FAILED)
        return false;
    file *many = few + 1;
    bool ok = make_file(style, gates, few) && make_file(style, 10 * gates, many);
    for (int round = 0; ok && round < ROUNDS; round++)
        ok = time_in_new_process(few) && time_in_new_process(many);
    if (ok) {
        print_line(style->name, "read", few->seconds[READ], many->seconds[READ]);
        print_line(style->name, "read and run", few->seconds[READ] + few->seconds[RUN],
                   many->seconds[READ] + many->seconds[RUN]);
        print_line(style->name, "write", few->seconds[WRITE], many->seconds[WRITE]);
    }
    free(few->text);
    free(many->text);
    munmap(few, 2 * sizeof *few);
    return ok;
}

int main(int argc, char **argv) {
    char *end = "";
    const size_t gates = argc > 1 ? strtoul(argv[1], &end, 10) : DEFAULT_GATES;
    if (argc > 2 || *end || gates < 3 || gates > 10 * DEFAULT_GATES) {
        fprintf(stderr,
                "Usage: qasm [GATES]\n\nTimes files of GATES gates (3 to %d, default %d), "
                "and of ten times as many.\n",
                10 * DEFAULT_GATES, DEFAULT_GATES);
        return 2;
    }
    printf("Processor time for %zu gates and for %zu, the least of %d rounds\n", gates, 10 * gates,
           ROUNDS);
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        if (!compare(&styles[i], gates)) {
            fprintf(stderr, "qasm: the measurement of \"%s\" failed\n", styles[i].name);
            return 1;
        }
    }
    return 0;
}
