/* Seeded rows of data for a model, with the oracle's answers. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "support/model.h"

typedef struct shape {
    size_t rows;
    /* If not 0, inputs and weights repeat after so many rows, which spares the oracle the rest.
     * Cotangents never repeat. Take a prime, so that no vector or chunk is a multiple of it. */
    size_t period;
    bool per_row_weights;
} shape;

typedef struct table {
    size_t rows, columns;
    double *at;
    double *tolerance; /* of each element of an answer */
} table;

/* All zeros. free(t.at) releases it. */
table table_new(size_t rows, size_t columns);

typedef struct sample {
    bool of_jacobians;
    const model *model; /* must outlive the sample */
    qs_precision precision;
    table inputs, weights, cotangents; /* exact in that precision */
    table outputs, input_grads, weight_grads;
} sample;

sample *sample_new(const model *m, shape size, qs_precision precision);

/* For qs_simulator_jacobian: there are no cotangents, and the gradients are each output's own. */
sample *sample_of_jacobians(const model *m, shape size, qs_precision precision);

/* The data alone. All answers, and their tolerances, are zero. */
sample *sample_unanswered(const model *m, shape size, qs_precision precision);

/* Stores a row's inputs and then its weights, as the oracle takes them. */
void sample_parameters(const sample *s, size_t row, double *parameters);

void sample_free(sample *s);

#endif
