#include "cuda/support/capture.h"

/* The strictest mode, and the one that PyTorch uses. */
void begin_capture(CUstream stream) {
    on(0, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUgraphExec end_capture(CUstream stream) {
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    on(0, cuStreamEndCapture, stream, &graph);
    on(0, cuGraphInstantiateWithFlags, &exec, graph, 0);
    on(0, cuGraphDestroy, graph);
    return exec;
}

/* Ends the capture before it fails the test, so that the next test can run. */
CUgraphExec capture(const gpu_call *c, qs_simulator *simulator, int calls, const char *where) {
    qs_error err = {""};
    qs_status status = QS_OK;
    begin_capture(c->place.stream);
    for (int i = 0; i < calls && status == QS_OK; i++)
        status = qs_simulator_run_cuda(simulator, &c->batch, &c->place, &err);
    if (status != QS_OK)
        print_error("%s: %s\n", where, err.message);
    CUgraphExec exec = end_capture(c->place.stream);
    assert_int_equal(status, QS_OK);
    return exec;
}

void check_replay(CUgraphExec exec, gpu_call *c, const sample *s, const char *where) {
    gpu_call_change(c, s);
    on(0, cuGraphLaunch, exec, c->place.stream);
    gpu_call_check(c, where);
}
