/* Measures a device's peak rate, in multiply-adds per second, by timing a kernel that does nothing
 * but independent chains of multiply-adds. */
#include "base/clock.h"
#include "gpu/runtime/executor.h"

#include <math.h>

qs_status qs_gpu_peak_rate(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err) {
    enum { LONG_LAUNCHES = 4 };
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
    const size_t work_items = groups << module.group_bits;

    /* Each launch is twice as long as the last, until the overhead of launching is negligible. The
     * result is the best rate of any launch. */
    qs_peak_rate_arguments args = {.repeats = 1};
    *rate = 0;
    for (int long_launches = 0; long_launches < LONG_LAUNCHES;) {
        const double began = qs_seconds();
        QS_TRY(qs_pipeline_slot_launch(slot, module, QS_KERNEL_PEAK_RATE, groups, &args,
                                       sizeof args, err));
        QS_TRY(slot->driver->wait(slot->queue, err));
        const double seconds = qs_seconds() - began;
        const double multiply_adds =
            (double)work_items * args.repeats * QS_PEAK_RATE_STEPS * QS_PEAK_RATE_CHAINS;
        *rate = fmax(*rate, multiply_adds / seconds);
        if (seconds < long_seconds)
            args.repeats *= 2;
        else
            long_launches++;
    }
    return QS_OK;
}
