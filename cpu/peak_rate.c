#include "cpu/peak_rate.h"

#include "base/clock.h"
#include "base/threads.h"
#include "cpu/executor.h"

#include <math.h>

typedef struct measurement {
    const qs_cpu_body *body;
    double per_thread; /* the multiply-adds that each thread does */
} measurement;

static void measure_part(void *context, size_t part) {
    enum { REPEATS = 1 << 22 };
    measurement *self = context;
    const double count = self->body->multiply_add(REPEATS);
    if (part == 0)
        self->per_thread = count;
}

qs_status qs_cpu_peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err) {
    enum { TRIES = 8 };
    (void)err;
    measurement self = {.body = ((const qs_cpu_executor *)executor)->isa->bodies[precision]};
    *rate = 0;
    for (int i = 0; i < TRIES; i++) {
        const double began = qs_seconds();
        qs_in_parallel(threads, measure_part, &self);
        *rate = fmax(*rate, self.per_thread * (double)threads / (qs_seconds() - began));
    }
    return QS_OK;
}
