/* Checks of a call's report and of its error message. */
#ifndef TESTS_OUTCOME_H
#define TESTS_OUTCOME_H

#include "qshard.h"

/* The shards of the last call hold each of its rows once, in order, and only failures follow. */
void expect_whole_report(qs_simulator *simulator, size_t rows, const char *where);

size_t rows_on(qs_simulator *simulator, const char *device);

/* Whether the report says that the device failed, with the word. */
bool reports_failure(qs_simulator *simulator, const char *device, const char *word);

/* The size that a refusal asks for, which is the largest number in it. */
size_t size_needed(const qs_error *err);

#endif
