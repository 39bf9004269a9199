/* Calls on a card's memory with devices that need it on the host: it goes there piece by piece. */
#ifndef QS_SPLIT_STAGED_CALL_H
#define QS_SPLIT_STAGED_CALL_H

#include "split/queued_call.h"

qs_status qs_staged_run(qs_exec_context *exec, const qs_gpu_call *call, qs_error *err);

#endif
