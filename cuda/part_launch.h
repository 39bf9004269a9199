/* Queues the copies and kernels of one prepared part of a queued call, on the part's stream. The
 * order among the parts' streams is left to cuda/enqueue.c. */
#ifndef QS_CUDA_PART_LAUNCH_H
#define QS_CUDA_PART_LAUNCH_H

#include "cuda/part.h"

/* Queues the part's rows, chunk by chunk. If the call asks for the gradient of shared weights, its
 * sum over these rows goes to `sum`, which is an address on the part's GPU. */
qs_status qs_cuda_part_run(const qs_cuda_part *self, uint64_t sum, qs_error *err);

/* Adds `args.count` consecutive arrays of n_weights reals at `terms` to the array at `sum`. This is
 * a compensated sum, whose correction is the part's QS_CUDA_CORRECTION. */
qs_status qs_cuda_part_accumulate(const qs_cuda_part *self, uint64_t sum, uint64_t terms,
                                  qs_accumulate_arguments args, qs_error *err);

/* Copies from a remote part's memory to the source GPU. */
qs_status qs_cuda_part_send(const qs_cuda_part *self, uint64_t to, uint64_t from, size_t bytes,
                            qs_error *err);

/* Records one of the events of the part's stream state. */
qs_status qs_cuda_part_record(const qs_cuda_part *self, qs_cuda_event event, qs_error *err);

#endif
