/* A call of a tangent's simulator. The caller's batch is the outer one. The tangent circuit runs on
 * an inner batch, whose arrays kernel/tangent_math.h makes from the outer ones and reads back. */
#ifndef QS_SPLIT_TANGENT_CALL_H
#define QS_SPLIT_TANGENT_CALL_H

#include "tangent/tangent.h"

typedef struct qs_tangent_call {
    const qs_batch *outer;
    qs_batch inner;
    qs_tangent_view view;
    size_t bytes; /* of the inner arrays */
} qs_tangent_call;

/* Checks the shapes of the caller's batch, and gives the inner batch its shapes but no data. */
qs_status qs_tangent_call_begin(qs_tangent_call *call, const qs_tangent_circuit *tangent,
                                const qs_batch *batch, qs_error *err);

/* Puts the inner arrays into `bytes` of memory, on the host or on a GPU, at a multiple of 16. */
void qs_tangent_call_place(qs_tangent_call *call, void *memory);

/* Runs a batch in host memory. */
typedef qs_status qs_host_run(void *context, const qs_batch *batch, qs_error *err);

/* Does a call whose arrays are in host memory, with `run` for the inner batch and up to `threads`
 * threads for the rest. */
qs_status qs_tangent_call_run(qs_tangent_call *call, size_t threads, qs_host_run *run,
                              void *context, qs_error *err);

#endif
