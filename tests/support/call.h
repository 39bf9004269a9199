/* A sample as the arrays of one call of the library, and the check of what the call wrote. */
#ifndef TESTS_CALL_H
#define TESTS_CALL_H

#include "support/sample.h"

typedef enum gradients {
    NO_GRADS = 0,
    INPUT_GRADS = 1,
    WEIGHT_GRADS = 2,
    BOTH_GRADS = INPUT_GRADS | WEIGHT_GRADS
} gradients;

/* Each array lies between guards, and is aligned no better than its elements must be. The guards
 * and the arrays to be written start as NaN. An array without columns is left out. */
typedef struct call {
    const sample *sample; /* must outlive the call */
    gradients wanted;
    qs_batch batch;
} call;

call *call_new(const sample *s, gradients wanted);
void call_free(call *c);

/* Runs the batch, or takes its Jacobians if the sample is of those. */
qs_status call_try(const call *c, qs_simulator *simulator, qs_error *err);

/* Each fails the test with a message that starts with `where`. */
void call_run(const call *c, qs_simulator *simulator, const char *where);
/* The answers are the oracle's, and the guards and the data are as they were. */
void call_check(const call *c, const char *where);

/* Whether two calls on one sample wrote the same bits. */
bool calls_match(const call *a, const call *b);

/* Get and set an element of one of the call's arrays, in its precision. */
double call_get(const call *c, const void *array, size_t index);
void call_set(const call *c, const void *array, size_t index, double value);

#endif
