/* Calls on the memory of one card, the home, that only queue work: there and on other cards. */
#ifndef QS_SPLIT_QUEUED_CALL_H
#define QS_SPLIT_QUEUED_CALL_H

#include "split/exec_context.h"

typedef struct qs_gpu_call {
    const qs_program *program;
    const qs_batch *batch;
    const qs_device *home;
    const qs_cuda_place *place;
    bool capturing;
} qs_gpu_call;

/* The first of the chosen devices that cannot take a card's memory, or NULL. */
const qs_device *qs_queued_obstacle(const qs_choice *choice);

/* Refuses memory that would fault on the card, since that ends CUDA for the whole process. */
qs_status qs_queued_check_memory(const qs_gpu_call *call, qs_error *err);

qs_status qs_queued_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err);

qs_status qs_queued_scratch_bytes(qs_exec_context *exec, const qs_gpu_call *call, size_t *bytes,
                                  qs_error *err);

#endif
