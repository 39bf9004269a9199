/* Memory, copies and launches on one CUDA stream. */
#ifndef QS_CUDA_QUEUE_H
#define QS_CUDA_QUEUE_H

#include "gpu/driver.h"

extern const qs_gpu_driver qs_cuda_driver;

#endif
