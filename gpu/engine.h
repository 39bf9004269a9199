/* The device interface for any GPU driver. A backend adds its own `discover`, and an `open` that
 * calls qs_gpu_open with its driver. */
#ifndef QS_GPU_ENGINE_H
#define QS_GPU_ENGINE_H

#include "gpu/driver.h"

qs_status qs_gpu_open(const qs_gpu_driver *driver, const qs_device *device, qs_engine **out,
                      qs_error *err);
void qs_gpu_close(qs_engine *engine);
qs_status qs_gpu_plan(qs_engine *engine, const qs_program *program, qs_precision precision,
                      qs_plan **out, qs_error *err);
void qs_gpu_release(qs_engine *engine, qs_plan *plan);
qs_status qs_gpu_run(qs_engine *engine, const qs_plan *plan, const qs_slice *slice, qs_error *err);
qs_status qs_gpu_ceiling(qs_engine *engine, qs_precision precision, double *rate, qs_error *err);

#endif
