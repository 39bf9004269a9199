#include "simulator/peak_rate.h"

#include "split/host_threads.h"

qs_status qs_peak_rate(qs_exec_context *exec, qs_precision precision, double *rate, qs_error *err) {
    qs_worker_set set;
    QS_TRY(qs_exec_usable_workers(exec, precision, &set, err));
    *rate = 0;
    for (size_t i = 0; i < set.count; i++) {
        qs_worker *worker = set.workers[i];
        double own = 0;
        qs_status status = qs_worker_open(worker);
        if (status == QS_OK)
            status = worker->device->backend->peak_rate(worker->executor, precision,
                                                        qs_host_threads(exec, &set, worker), &own,
                                                        &worker->error);
        QS_TRY(qs_worker_status(worker, status, err));
        *rate += own;
    }
    return QS_OK;
}
