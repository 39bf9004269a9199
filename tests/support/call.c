#include "support/call.h"

#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD = 65,       /* elements on either side of an array: odd, and more than a vector holds */
    GUARD_BYTE = 0xff /* makes a NaN in either precision */
};

static size_t element_size(const call *c) {
    return c->batch.precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
}

double call_get(const call *c, const void *array, size_t index) {
    return c->batch.precision == QS_FLOAT32 ? ((const float *)array)[index]
                                            : ((const double *)array)[index];
}

void call_set(const call *c, const void *array, size_t index, double value) {
    if (c->batch.precision == QS_FLOAT32)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = value;
}

static qs_matrix blank(const call *c, const table *t) {
    if (t->columns == 0)
        return (qs_matrix){0};
    const size_t count = GUARD + t->rows * t->columns + GUARD;
    char *block = allocate(count, element_size(c));
    memset(block, GUARD_BYTE, count * element_size(c));
    return (qs_matrix){
        .data = block + GUARD * element_size(c), .rows = t->rows, .columns = t->columns};
}

static qs_const_matrix filled(const call *c, const table *t) {
    const qs_matrix array = blank(c, t);
    for (size_t i = 0; i < array.rows * array.columns; i++)
        call_set(c, array.data, i, t->at[i]);
    return (qs_const_matrix){.data = array.data, .rows = array.rows, .columns = array.columns};
}

call *call_new(const sample *s, gradients wanted) {
    call *c = allocate(1, sizeof *c);
    *c = (call){.sample = s, .wanted = wanted, .batch = {.precision = s->precision}};
    qs_batch *batch = &c->batch;
    batch->inputs = filled(c, &s->inputs);
    batch->weights = filled(c, &s->weights);
    batch->outputs = blank(c, &s->outputs);
    if (wanted & INPUT_GRADS)
        batch->input_grads = blank(c, &s->input_grads);
    if (wanted & WEIGHT_GRADS)
        batch->weight_grads = blank(c, &s->weight_grads);
    if (batch->input_grads.data || batch->weight_grads.data)
        batch->cotangents = filled(c, &s->cotangents);
    return c;
}

/* One of a call's arrays, beside what it should hold afterwards. */
typedef struct array {
    const char *name;
    const unsigned char *data; /* NULL if it is left out */
    const table *expected;
} array;

enum { N_ARRAYS = 6 };

static array array_of(const call *c, unsigned index) {
    const qs_batch *b = &c->batch;
    const sample *s = c->sample;
    const array arrays[N_ARRAYS] = {{"inputs", b->inputs.data, &s->inputs},
                                    {"weights", b->weights.data, &s->weights},
                                    {"cotangents", b->cotangents.data, &s->cotangents},
                                    {"outputs", b->outputs.data, &s->outputs},
                                    {"input_grads", b->input_grads.data, &s->input_grads},
                                    {"weight_grads", b->weight_grads.data, &s->weight_grads}};
    return arrays[index];
}

static size_t array_size(const call *c, array a) {
    return a.expected->rows * a.expected->columns * element_size(c);
}

void call_free(call *c) {
    for (unsigned i = 0; i < N_ARRAYS; i++) {
        const array a = array_of(c, i);
        if (a.data)
            free((void *)(a.data - GUARD * element_size(c)));
    }
    free(c);
}

/* Starts the message of a failure. */
static void describe(const call *c, const char *where) {
    static const char *const wanted[] = {"no", "input", "weight", "both"};
    const sample *s = c->sample;
    model_print(s->model);
    print_error("%s, %s, %s, %zu rows, %s weights, %s %s: ", where, precision_name(s->precision),
                s->model->name, s->outputs.rows, s->weights.rows == 1 ? "shared" : "per-row",
                wanted[c->wanted], s->of_jacobians ? "Jacobians" : "gradients");
}

#define expect_of(c, where, condition, ...)                                                        \
    ((condition) ? (void)0 : (describe(c, where), fail_at(__FILE__, __LINE__, __VA_ARGS__)))

qs_status call_try(const call *c, qs_simulator *simulator, qs_error *err) {
    return (c->sample->of_jacobians ? qs_simulator_jacobian : qs_simulator_run)(simulator,
                                                                                &c->batch, err);
}

void call_run(const call *c, qs_simulator *simulator, const char *where) {
    qs_error err = {""};
    const qs_status status = call_try(c, simulator, &err);
    expect_of(c, where, status == QS_OK, "status %d: %s", status, err.message);
}

static void check_array(const call *c, array a, const char *where) {
    const size_t guard = GUARD * element_size(c);
    const unsigned char *before = a.data - guard, *after = a.data + array_size(c, a);
    for (size_t i = 0; i < guard; i++)
        expect_of(c, where, before[i] == GUARD_BYTE && after[i] == GUARD_BYTE,
                  "memory next to %s was written", a.name);

    const table *t = a.expected;
    for (size_t i = 0; i < t->rows * t->columns; i++) {
        const double actual = call_get(c, a.data, i), error = fabs(actual - t->at[i]);
        expect_of(c, where, error <= t->tolerance[i],
                  "%s[%zu][%zu] is %.17g, not %.17g; the error is %.2g and the tolerance %.2g",
                  a.name, i / t->columns, i % t->columns, actual, t->at[i], error, t->tolerance[i]);
    }
}

void call_check(const call *c, const char *where) {
    for (unsigned i = 0; i < N_ARRAYS; i++)
        if (array_of(c, i).data)
            check_array(c, array_of(c, i), where);
}

bool calls_match(const call *a, const call *b) {
    for (unsigned i = 0; i < N_ARRAYS; i++) {
        const array first = array_of(a, i), second = array_of(b, i);
        if (first.data && memcmp(first.data, second.data, array_size(a, first)) != 0)
            return false;
    }
    return true;
}
