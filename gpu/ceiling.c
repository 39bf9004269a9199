#include "base/clock.h"
#include "gpu/engine.h"

#include <math.h>

qs_status qs_gpu_ceiling(qs_engine *engine, qs_precision precision, size_t threads, double *rate,
                         qs_error *err) {
    enum { LONG_RUNS = 4 };
    static const double long_seconds = 0.01;
    (void)threads;
    qs_gpu_frame *frame = qs_gpu_engine_of(engine)->frames;
    qs_gpu_module module = {.precision = precision,
                            .slot_bits = QS_GPU_MANY_SLOTS,
                            .group_bits = frame->limits.group_bits};
    qs_status loaded = QS_OK;
    while ((loaded = frame->driver->load(frame->queue, module, err)) == QS_ERR_LIMIT)
        module.group_bits--;
    QS_TRY(loaded);
    const size_t groups = (size_t)QS_GPU_GROUPS_PER_UNIT * frame->limits.compute_units;
    const size_t items = groups << module.group_bits;

    /* The runs double in length until a launch's own cost no longer shows. */
    qs_ceiling_arguments args = {.repeats = 1};
    *rate = 0;
    for (int long_runs = 0; long_runs < LONG_RUNS;) {
        const double start = qs_seconds();
        QS_TRY(
            qs_gpu_frame_launch(frame, module, QS_KERNEL_CEILING, groups, &args, sizeof args, err));
        QS_TRY(frame->driver->wait(frame->queue, err));
        const double seconds = qs_seconds() - start;
        const double count = (double)items * args.repeats * QS_CEILING_STEPS * QS_CEILING_CHAINS;
        *rate = fmax(*rate, count / seconds);
        if (seconds < long_seconds)
            args.repeats *= 2;
        else
            long_runs++;
    }
    return QS_OK;
}
