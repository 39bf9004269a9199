/* Comparisons of the library with the oracle. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "support/call.h"

/* One call on one simulator. `where` names its devices in the message of a failure. */
void check_call(qs_simulator *simulator, const sample *s, gradients wanted, const char *where);

/* On every target and in both precisions, without gradients and with both. Frees the model. */
void check_everywhere(model *m, shape size);

/* Likewise, with each kind of gradient alone as well. */
void check_every_mode(model *m, shape size);

/* On every target that takes its precision, in every mode. Frees the sample. */
void check_sample(sample *s);

#endif
