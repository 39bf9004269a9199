/* Trains a small quantum classifier on the two moons.
 *
 *     moons FILE.csv [DEVICES [f32|f64]]
 *
 * A circuit on two wires turns a point into <Z0> and <Z1>, and a linear head turns those into a
 * prediction. Plain SGD lowers the mean absolute error. qshard gives the gradient of the circuit's
 * weights; that of the head is worked out here. */
#include <qshard.h>

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIRES = 2, WEIGHTS = 8, BATCH = 200, EPOCHS = 6 };
static const double learning_rate = 0.2;

typedef struct point {
    double x[WIRES], label;
} point;

typedef struct model {
    double weights[WEIGHTS], head[WIRES], bias;
} model;

static _Noreturn void die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("moons: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

static qs_error err;

static void check(qs_status status) {
    if (status != QS_OK)
        die("%s", err.message);
}

/* ---- The circuit ---- */

static void add_gate(qs_circuit *circuit, const char *name, qs_angle angle, const unsigned *wires,
                     size_t n_wires) {
    check(qs_circuit_gate(circuit, name, &angle, 1, wires, n_wires, NULL, &err));
}

static qs_simulator *make_simulator(const char *devices) {
    qs_circuit *circuit = NULL;
    qs_angle x[WIRES], w[WEIGHTS];
    check(qs_circuit_create(WIRES, &circuit, &err));
    check(qs_circuit_inputs(circuit, WIRES, x, &err));
    check(qs_circuit_weights(circuit, WEIGHTS, w, &err));

    add_gate(circuit, "rx", x[0], (unsigned[]){0}, 1);
    add_gate(circuit, "rx", x[1], (unsigned[]){1}, 1);
    for (const qs_angle *layer = w; layer < w + WEIGHTS; layer += 4) {
        add_gate(circuit, "cry", layer[0], (unsigned[]){0, 1}, 2);
        add_gate(circuit, "cry", layer[1], (unsigned[]){1, 0}, 2);
        add_gate(circuit, "ry", layer[2], (unsigned[]){0}, 1);
        add_gate(circuit, "ry", layer[3], (unsigned[]){1}, 1);
    }
    check(qs_circuit_expval(circuit, "Z0", &err));
    check(qs_circuit_expval(circuit, "Z1", &err));

    qs_simulator *simulator = NULL;
    qs_status status =
        qs_simulator_create(circuit, &(qs_options){.devices = devices}, &simulator, &err);
    qs_circuit_destroy(circuit);
    check(status);
    return simulator;
}

/* ---- Training ---- */

/* The precision is chosen at run time here. A program that fixes it would use plain arrays. */
static qs_precision precision = QS_FLOAT64;

typedef union array {
    float f32[BATCH * WIRES];
    double f64[BATCH * WIRES];
} array;

static double get(const array *a, size_t i) {
    return precision == QS_FLOAT32 ? a->f32[i] : a->f64[i];
}

static void put(array *a, size_t i, double value) {
    if (precision == QS_FLOAT32)
        a->f32[i] = (float)value;
    else
        a->f64[i] = value;
}

/* Takes one step of SGD on up to BATCH points, and returns the sum of their losses before it. */
static double train_batch(qs_simulator *simulator, model *m, const point *points, size_t rows) {
    array x, w, z, dz, dw;
    for (size_t i = 0; i < rows * WIRES; i++)
        put(&x, i, points[i / WIRES].x[i % WIRES]);
    for (size_t i = 0; i < WEIGHTS; i++)
        put(&w, i, m->weights[i]);

    qs_batch batch = {
        .precision = precision,
        .inputs = {.data = &x, .rows = rows, .columns = WIRES},
        .weights = {.data = &w, .rows = 1, .columns = WEIGHTS},
        .outputs = {.data = &z, .rows = rows, .columns = WIRES},
    };
    check(qs_simulator_run(simulator, &batch, &err));

    /* The loss, and its derivatives with respect to the head and to the circuit's outputs. */
    double loss = 0, dhead[WIRES] = {0}, dbias = 0;
    for (size_t row = 0; row < rows; row++) {
        double error = m->bias - points[row].label;
        for (size_t q = 0; q < WIRES; q++)
            error += m->head[q] * get(&z, row * WIRES + q);
        loss += fabs(error);

        double slope = copysign(1.0 / (double)rows, error);
        dbias += slope;
        for (size_t q = 0; q < WIRES; q++) {
            dhead[q] += slope * get(&z, row * WIRES + q);
            put(&dz, row * WIRES + q, slope * m->head[q]);
        }
    }

    /* The same batch with cotangents carries those derivatives back to the weights. */
    batch.cotangents = (qs_const_matrix){.data = &dz, .rows = rows, .columns = WIRES};
    batch.weight_grads = (qs_matrix){.data = &dw, .rows = 1, .columns = WEIGHTS};
    check(qs_simulator_run(simulator, &batch, &err));

    for (size_t i = 0; i < WEIGHTS; i++)
        m->weights[i] -= learning_rate * get(&dw, i);
    for (size_t q = 0; q < WIRES; q++)
        m->head[q] -= learning_rate * dhead[q];
    m->bias -= learning_rate * dbias;
    return loss;
}

static void train(qs_simulator *simulator, const point *points, size_t count) {
    model m = {
        .weights = {0.1, -0.2, 0.05, 0.15, -0.1, 0.2, -0.05, 0.1},
        .head = {0.5, -0.3},
        .bias = 0.1,
    };
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        double loss = 0;
        for (size_t first = 0; first < count; first += BATCH) {
            size_t rows = count - first < BATCH ? count - first : BATCH;
            loss += train_batch(simulator, &m, points + first, rows);
        }
        printf("epoch %d  loss %.6f\n", epoch, loss / (double)count);
    }
}

/* A device may have several shards. One that failed has an entry without rows that says why. */
static void print_report(qs_simulator *simulator) {
    size_t count = qs_simulator_report(simulator, NULL, 0);
    qs_shard *shards = calloc(count, sizeof *shards);
    if (!shards)
        die("no memory for the report");
    qs_simulator_report(simulator, shards, count);
    for (const qs_shard *shard = shards; shard < shards + count; shard++) {
        if (shard->failure[0])
            fprintf(stderr, "moons: %s gave up: %s\n", shard->device, shard->failure);
        else
            printf("%s ran rows %zu to %zu of the last batch\n", shard->device, shard->first_row,
                   shard->first_row + shard->rows - 1);
    }
    free(shards);
}

/* ---- The data ---- */

/* Reads a finite number that is followed by `separator`, and moves past both. */
static bool parse_cell(const char **text, char separator, double *value) {
    char *end = NULL;
    *value = strtod(*text, &end);
    bool valid = end != *text && *end == separator && isfinite(*value);
    *text = end + 1;
    return valid;
}

static bool parse_point(const char *text, point *p) {
    return parse_cell(&text, ',', &p->x[0]) && parse_cell(&text, ',', &p->x[1]) &&
           parse_cell(&text, '\0', &p->label);
}

static point *read_points(const char *path, size_t *count) {
    static const char header[] = "x0,x1,label", byte_order_mark[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "r");
    if (!file)
        die("cannot open %s: %s", path, strerror(errno));

    point *points = NULL;
    size_t capacity = 0;
    *count = 0;
    char line[256];
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        if (!strchr(line, '\n') && !feof(file))
            die("%s:%zu: the line is too long, or is not text", path, number);
        line[strcspn(line, "\r\n")] = '\0';
        const size_t mark = strlen(byte_order_mark);
        if (number == 1 &&
            strcmp(line + (strncmp(line, byte_order_mark, mark) ? 0 : mark), header) != 0)
            die("%s:1: the header is '%s'; it must be '%s'", path, line, header);
        if (number == 1 || line[0] == '\0')
            continue;

        if (*count == capacity) {
            capacity = 2 * capacity + BATCH;
            point *grown = realloc(points, capacity * sizeof *points);
            if (!grown)
                die("no memory for the rows of %s", path);
            points = grown;
        }
        if (!parse_point(line, &points[(*count)++]))
            die("%s:%zu: '%s' is not three finite numbers apart by commas", path, number, line);
    }
    if (ferror(file))
        die("cannot read %s: %s", path, strerror(errno));
    if (*count == 0)
        die("%s has no rows", path);
    fclose(file);
    return points;
}

int main(int argc, char **argv) {
    if (argc == 4 && strcmp(argv[3], "f32") == 0)
        precision = QS_FLOAT32;
    else if (argc < 2 || argc > 4 || argv[1][0] == '-' ||
             (argc == 4 && strcmp(argv[3], "f64") != 0)) {
        fputs("Usage: moons FILE.csv [DEVICES [f32|f64]]\n", stderr);
        return 2;
    }

    size_t count = 0;
    point *points = read_points(argv[1], &count);
    qs_simulator *simulator = make_simulator(argc > 2 ? argv[2] : NULL);
    train(simulator, points, count);
    print_report(simulator);
    qs_simulator_destroy(simulator);
    free(points);

    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output");
    return EXIT_SUCCESS;
}
