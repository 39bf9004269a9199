/* Where the suite runs: on each device present, and on the cpu with each of its instruction sets.
 */
#ifndef TESTS_TARGET_H
#define TESTS_TARGET_H

#include "support/model.h"

typedef struct target {
    char name[48]; /* "cpu (avx2)", "cuda:0" */
    qs_device_info device;
    const char *isa; /* NULL but for the cpu */
} target;

/* The targets in turn, then NULL. Fails the test if a backend that QSHARD_TEST_BACKENDS lists, as
 * in "cpu,opencl", has no device. */
const target *target_first(void);
const target *target_next(const target *t);

#define FOR_EACH_TARGET(t) for (const target *(t) = target_first(); (t); (t) = target_next(t))

static inline bool target_takes(const target *t, qs_precision precision) {
    return precision == QS_FLOAT32 || t->device.float64;
}

bool device_is_pocl(const qs_device_info *device);

/* Asks the processor, not the library. */
bool cpu_has_isa(const char *isa);

/* The target's instruction set is chosen through the environment, so make the simulator's first
 * call before you ask for another simulator. */
qs_simulator *simulator_on(const target *t, const model *m);

/* Leaves the instruction set to the library. */
qs_simulator *simulator_with(const qs_options *options, const model *m);

#endif
