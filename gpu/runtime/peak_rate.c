#include "base/clock.h"
#include "gpu/runtime/executor.h"

#include <math.h>

qs_status qs_gpu_peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err) {
    enum { LONG_RUNS = 4 };
    static const double long_seconds = 0.01;
    (void)threads;
    qs_pipeline_slot *slot = qs_gpu_executor_of(executor)->slots;
    qs_gpu_module module = {.precision = precision,
                            .register_bits = QS_GPU_MANY_REGISTER_BITS,
                            .group_bits = slot->limits.group_bits};
    qs_status loaded = QS_OK;
    while ((loaded = slot->driver->load(slot->queue, module, err)) == QS_ERR_LIMIT)
        module.group_bits--;
    QS_TRY(loaded);
    const size_t groups = (size_t)QS_GPU_GROUPS_PER_UNIT * slot->limits.compute_units;
    const size_t items = groups << module.group_bits;

    /* The runs double in length until a launch's own cost no longer shows. */
    qs_peak_rate_arguments args = {.repeats = 1};
    *rate = 0;
    for (int long_runs = 0; long_runs < LONG_RUNS;) {
        const double start = qs_seconds();
        QS_TRY(qs_pipeline_slot_launch(slot, module, QS_KERNEL_PEAK_RATE, groups, &args,
                                       sizeof args, err));
        QS_TRY(slot->driver->wait(slot->queue, err));
        const double seconds = qs_seconds() - start;
        const double count =
            (double)items * args.repeats * QS_PEAK_RATE_STEPS * QS_PEAK_RATE_CHAINS;
        *rate = fmax(*rate, count / seconds);
        if (seconds < long_seconds)
            args.repeats *= 2;
        else
            long_runs++;
    }
    return QS_OK;
}
