/* A tangent of some order of a model, with seeded data and the exact answers. */
#ifndef TESTS_DERIVATIVE_H
#define TESTS_DERIVATIVE_H

#include "support/call.h"
#include "support/jet.h"
#include "support/target.h"

enum { MOST_LEVELS = JET_UNITS - 1, MOST_COLUMNS = 2048 };

typedef enum column_choice {
    SOME_OF_ALL, /* about half of the columns, with the tangents of earlier levels */
    THE_INPUTS,  /* of the model */
    THE_WEIGHTS,
    THE_PARAMETERS
} column_choice;

/* A tangent's magnitude is about `size` times the range of its column. A size of 0 stands for 1. */
typedef struct level {
    column_choice columns;
    double size;
    bool with_outputs, weights_by_row;
} level;

typedef struct recipe {
    unsigned order;
    level levels[MOST_LEVELS];
    double cotangent_size; /* 0 stands for 1 */
} recipe;

typedef struct derivative {
    unsigned order;
    qs_tangent choices[MOST_LEVELS];
    size_t chosen[MOST_LEVELS][2][MOST_COLUMNS];
    /* By precision. An answer's tolerance is 1e-9 or 1e-4 of the largest, once
     * each is divided by the sizes of the tangents that it is proportional to. */
    sample *samples[2];
} derivative;

/* The model must outlive the result. Where there are many columns, the gradient is checked by only
 * some of them. */
derivative *derivative_new(const model *m, recipe how, shape size);
void derivative_free(derivative *d);

/* Destroys the simulator of the model, and returns that of the derivative. */
qs_simulator *derivative_simulator(const derivative *d, qs_simulator *of_model);

/* On one target, in both precisions, without gradients and with both. `m` must have the same
 * columns and outputs as the derivative's own model. */
void derivative_check(const derivative *d, const model *m, const target *t);

#endif
