/* The stand-in for the driver catches each misuse that the other tests count on it to catch. */
#include "cuda/support/driver.h"
#include "gpu/driver.h"
#include "gpu/records.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1024 };

/* One driver object of every kind. Each of two GPUs has such a set. */
typedef struct kit {
    CUdeviceptr memory;
    CUstream stream, side;
    CUevent event;
    CUmodule module;
    CUfunction kernel;
} kit;

static kit kits[2];
static kit *const own = &kits[0], *const other = &kits[1];
static unsigned char *pinned;

static void load_kernel(int gpu) {
    enum { MAX_IMAGE = 16 << 20 };
    char *image = allocate(MAX_IMAGE, 1);
    FILE *file = fopen(FATBIN, "rb");
    expect(file && fread(image, 1, MAX_IMAGE, file) < MAX_IMAGE, "cannot read %s", FATBIN);
    (void)fclose(file);
    on(gpu, cuModuleLoadData, &kits[gpu].module, image);
    on(gpu, cuModuleGetFunction, &kits[gpu].kernel, kits[gpu].module, "qs_add_up");
    free(image);
}

static int make_kits(void **state) {
    (void)start_clean(state);
    for (int gpu = 0; gpu < 2; gpu++) {
        kit *k = &kits[gpu];
        on(gpu, cuMemAlloc, &k->memory, BYTES);
        k->stream = stream_new(gpu);
        k->side = stream_new(gpu);
        on(gpu, cuEventCreate, &k->event, CU_EVENT_DISABLE_TIMING);
        if (!k->module)
            load_kernel(gpu);
    }
    on(0, cuMemHostAlloc, (void **)&pinned, BYTES, CU_MEMHOSTALLOC_PORTABLE);
    return 0;
}

static int free_kits(void **state) {
    assert_string_equal(stand_in->counts().first_violation, "");
    stand_in->reset();
    for (int gpu = 0; gpu < 2; gpu++) {
        on(gpu, cuMemFree, kits[gpu].memory);
        on(gpu, cuStreamDestroy, kits[gpu].stream);
        on(gpu, cuStreamDestroy, kits[gpu].side);
        on(gpu, cuEventDestroy, kits[gpu].event);
    }
    on(0, cuMemFreeHost, pinned);
    return end_clean(state);
}

static void expect_violation_at(int line, const char *words) {
    const stand_in_counts now = stand_in->counts();
    if (now.violations != 1 || !mentions(now.first_violation, words))
        fail_at(__FILE__, line, "%zu violations, first \"%s\"", now.violations,
                now.first_violation);
    stand_in->reset();
}

#define expect_violation(words) expect_violation_at(__LINE__, words)

/* Checks that the call fails, and that the stand-in records a violation with these words. */
#define expect_refused(call, words)                                                                \
    (expect((call) != CUDA_SUCCESS, "%s succeeded", #call), expect_violation(words))

/* Writes the last float of BYTES, under the context of GPU 0. */
static CUresult launch(CUfunction kernel, CUdeviceptr scratch, CUstream stream) {
    CUdeviceptr none = 0;
    qs_sum_arguments arguments = {.to = BYTES / sizeof(float) - 1, .parts = 1};
    enum { SCRATCH = 6 };
    void *parameters[QS_GPU_BUFFERS + 1] = {[QS_GPU_BUFFERS] = &arguments};
    for (size_t i = 0; i < QS_GPU_BUFFERS; i++)
        parameters[i] = i == SCRATCH ? &scratch : &none;
    return try_on(0, cuLaunchKernel, kernel, 1, 1, 1, 256, 1, 1, 0, stream, parameters, NULL);
}

static void begin_capture(void) {
    on(0, cuStreamBeginCapture, own->stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static void end_spoilt_capture(void) {
    CUgraph graph = NULL;
    assert_int_equal(try_on(0, cuStreamEndCapture, own->stream, &graph),
                     CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

static CUgraphExec end_capture(void) {
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    on(0, cuStreamEndCapture, own->stream, &graph);
    expect_refused(try_on(1, cuGraphInstantiateWithFlags, &exec, graph, 0), "another GPU");
    on(0, cuGraphInstantiateWithFlags, &exec, graph, 0);
    on(0, cuGraphDestroy, graph);
    return exec;
}

TEST(what_belongs_to_another_gpu_is_refused) {
    const char *const words = "another GPU";
    CUfunction kernel = NULL;
    expect_refused(try_on(0, cuMemFree, other->memory), words);
    expect_refused(try_on(0, cuMemcpyHtoDAsync, other->memory, pinned, 8, own->stream), words);
    expect_refused(try_on(0, cuMemcpyDtoHAsync, pinned, other->memory, 8, own->stream), words);
    expect_refused(try_on(0, cuMemcpyAsync, other->memory, (uintptr_t)pinned, 8, NULL), words);
    expect_refused(try_on(0, cuMemcpyPeerAsync, own->memory, context_of(0), other->memory,
                          context_of(0), 8, own->stream),
                   words);
    expect_refused(try_on(0, cuStreamSynchronize, other->stream), words);
    expect_refused(try_on(0, cuEventRecord, other->event, own->stream), words);
    expect_refused(try_on(0, cuEventQuery, other->event), words);
    expect_refused(try_on(0, cuModuleGetFunction, &kernel, other->module, "qs_add_up"), words);
    expect_refused(launch(other->kernel, own->memory, own->stream), words);
    expect_refused(launch(own->kernel, other->memory, own->stream), words);
    expect_refused(launch(own->kernel, own->memory, other->stream), words);

    begin_capture();
    CUgraphExec exec = end_capture();
    expect_refused(try_on(1, cuGraphLaunch, exec, other->stream), words);
    on(0, cuGraphExecDestroy, exec);
}

TEST(contexts_must_be_pushed_and_popped) {
    CUcontext popped = NULL;
    expect_refused(cu.cuStreamSynchronize(own->stream), "no context");
    expect_refused(cu.cuCtxPopCurrent(&popped), "no context");
    push_gpu(0);
    assert_int_equal(stand_in->counts().pushed, 1);
    (void)pop_gpu(CUDA_SUCCESS);
    assert_int_equal(stand_in->counts().pushed, 0);
}

TEST(memory_must_be_there) {
    expect_refused(try_on(0, cuMemcpyHtoDAsync, own->memory + 1, pinned, BYTES, NULL), "the end");
    expect_refused(try_on(0, cuMemcpyDtoHAsync, pinned + 1, own->memory, BYTES, NULL), "the end");
    expect_refused(launch(own->kernel, own->memory + 4, NULL), "aligned");

    CUdeviceptr brief = 0;
    on(0, cuMemAlloc, &brief, BYTES);
    begin_capture();
    assert_int_equal(launch(own->kernel, brief, own->stream), CUDA_SUCCESS);
    CUgraphExec exec = end_capture();
    on(0, cuGraphLaunch, exec, own->stream);
    expect_refused(try_on(0, cuMemFree, brief), "still uses");
    expect_refused(try_on(0, cuMemFree, brief), "no such allocation");
    expect_refused(try_on(0, cuMemcpyDtoHAsync, pinned, brief, 8, NULL), "no allocation");
    expect_refused(try_on(0, cuGraphLaunch, exec, own->stream), "freed");
    on(0, cuGraphExecDestroy, exec);

    on(0, cuMemAlloc, &brief, BYTES - 4);
    assert_int_equal(launch(own->kernel, brief, NULL), CUDA_SUCCESS);
    on(0, cuStreamSynchronize, NULL);
    expect_refused(try_on(0, cuMemFree, brief), "next to");
}

TEST(objects_are_counted_until_they_are_freed) {
    const size_t before = stand_in->counts().objects;
    assert_int_equal(before, 2 * 4 + 1);
    CUstream stream = stream_new(2);
    begin_capture();
    CUgraphExec exec = end_capture();
    assert_int_equal(stand_in->counts().objects, before + 2);
    on(0, cuGraphExecDestroy, exec);
    on(2, cuStreamDestroy, stream);
    assert_int_equal(stand_in->counts().objects, before);
    expect_refused(try_on(2, cuStreamSynchronize, stream), "no such stream");
}

static void call_the_driver(void *result) {
    *(CUresult *)result = cu.cuCtxPushCurrent(context_of(1));
}

TEST(a_host_callback_may_not_call_the_driver) {
    CUresult result = CUDA_SUCCESS;
    on(0, cuLaunchHostFunc, own->stream, call_the_driver, &result);
    on(0, cuStreamSynchronize, own->stream);
    expect_refused(result, "callback");
}

#define expect_refused_in_capture(call, words)                                                     \
    (begin_capture(), expect_refused(call, words), end_spoilt_capture())

static void *wait_for_gpu(void *result) {
    *(CUresult *)result = try_on(0, cuCtxSynchronize, );
    return NULL;
}

static CUresult wait_on_another_thread(void) {
    CUresult result = CUDA_SUCCESS;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, wait_for_gpu, &result), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    return result;
}

TEST(a_capture_allows_only_queueing) {
    const char *const words = "during a capture";
    CUdeviceptr memory = 0;
    char pageable[8];
    expect_refused_in_capture(try_on(0, cuMemAlloc, &memory, 8), words);
    expect_refused_in_capture(try_on(0, cuMemFree, own->memory), words);
    expect_refused_in_capture(try_on(0, cuStreamSynchronize, own->side), words);
    expect_refused_in_capture(try_on(1, cuCtxSynchronize, ), words);
    expect_refused_in_capture(try_on(0, cuEventQuery, own->event), words);
    expect_refused_in_capture(try_on(0, cuMemcpyDtoHAsync, pageable, own->memory, 8, own->stream),
                              words);
    expect_refused_in_capture(try_on(0, cuMemcpyPeerAsync, own->memory, context_of(0),
                                     other->memory, context_of(1), 8, own->stream),
                              words);
    expect_refused_in_capture(wait_on_another_thread(), "another thread captures");
    on(0, cuEventRecord, own->event, own->side);
    expect_refused_in_capture(try_on(0, cuStreamWaitEvent, own->stream, own->event, 0), "outside");
    expect_refused(try_on(0, cuStreamBeginCapture, NULL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL),
                   "default stream");
}

/* GPU 1 fetches GPU 0's memory, inside the capture. */
static void fork_capture(void) {
    begin_capture();
    on(0, cuMemcpyHtoDAsync, own->memory, pinned, 1, own->stream);
    on(0, cuEventRecord, own->event, own->stream);
    on(1, cuStreamWaitEvent, other->stream, own->event, 0);
    on(1, cuMemcpyAsync, other->memory, own->memory, 1, other->stream);
    on(1, cuMemcpyDtoHAsync, pinned + 1, other->memory, 1, other->stream);
}

TEST(a_capture_may_fork_to_another_gpu_and_must_join) {
    CUgraph graph = NULL;
    fork_capture();
    expect_refused(try_on(0, cuStreamEndCapture, own->stream, &graph), "unjoined");
    expect_refused(try_on(0, cuStreamWaitEvent, own->stream, own->event, 0), "has ended");
    expect_refused(try_on(0, cuEventQuery, own->event), "in a capture");

    fork_capture();
    on(1, cuEventRecord, other->event, other->stream);
    on(0, cuStreamWaitEvent, own->stream, other->event, 0);
    CUgraphExec exec = end_capture();
    for (pinned[0] = 1; pinned[0] < 3; pinned[0]++) {
        on(0, cuGraphLaunch, exec, own->side);
        on(0, cuStreamSynchronize, own->side);
        assert_int_equal(pinned[1], pinned[0]);
    }
    on(0, cuGraphExecDestroy, exec);
}

TEST(work_runs_only_when_it_is_waited_for) {
    pinned[0] = 7;
    on(0, cuMemcpyHtoDAsync, own->memory, pinned, 1, own->stream);
    on(0, cuEventRecord, own->event, own->stream);
    on(0, cuMemcpyDtoHAsync, pinned + 1, own->memory, 1, own->side);
    on(0, cuStreamWaitEvent, own->side, own->event, 0);
    on(0, cuMemcpyDtoHAsync, pinned + 2, own->memory, 1, own->side);
    assert_int_equal(try_on(0, cuEventQuery, own->event), CUDA_ERROR_NOT_READY);
    assert_int_equal(stand_in->counts().queued, 3);
    assert_int_equal(total_counts().host_copies, 3);
    assert_int_equal(total_counts().busy_streams, 2);
    assert_int_equal(total_counts().waits, 0);

    on(0, cuEventRecord, own->event, own->side);
    on(0, cuMemcpyDtoHAsync, pinned + 3, own->memory, 1, NULL);
    on(0, cuCtxSynchronize, );
    assert_int_equal(pinned[2], 7);
    assert_int_not_equal(pinned[3], 7); /* it was queued last, and waited for nothing */
    assert_int_equal(try_on(0, cuEventQuery, own->event), CUDA_SUCCESS);
    assert_int_equal(total_counts().waits, 1);
}

TEST(kernels_in_one_scratch_must_be_ordered) {
    assert_int_equal(launch(own->kernel, own->memory, own->stream), CUDA_SUCCESS);
    assert_int_equal(launch(own->kernel, own->memory, own->side), CUDA_SUCCESS);
    on(0, cuCtxSynchronize, );
    expect_violation("one scratch");
}

TEST(faults_come_at_the_call_that_was_chosen) {
    push_gpu(1);
    stand_in->fail_call(1, 2, FAULT_ONCE);
    on(0, cuEventQuery, own->event);
    assert_int_equal(cu.cuEventQuery(other->event), CUDA_SUCCESS);
    assert_int_equal(cu.cuEventQuery(other->event), CUDA_ERROR_UNKNOWN);
    assert_int_equal(cu.cuEventQuery(other->event), CUDA_SUCCESS);

    pinned[0] = 7;
    assert_int_equal(cu.cuMemcpyDtoHAsync(pinned, other->memory, 1, NULL), CUDA_SUCCESS);
    stand_in->fail_call(1, 1, FAULT_STICKY);
    assert_int_equal(cu.cuStreamSynchronize(NULL), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(cu.cuEventQuery(other->event), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_int_equal(pinned[0], 7);
    on(0, cuEventQuery, own->event);
    assert_int_equal(stand_in->counts().faults, 2);
    (void)pop_gpu(CUDA_SUCCESS);

    CUdeviceptr memory = 0;
    stand_in->limit_memory(0, BYTES + 7);
    assert_int_equal(try_on(0, cuMemAlloc, &memory, 8), CUDA_ERROR_OUT_OF_MEMORY);
    on(0, cuMemAlloc, &memory, 7);
    on(0, cuMemFree, memory);
    assert_int_equal(stand_in->counts().gpus[0].peak_bytes, BYTES + 7);
}

#define kit_test(name) cmocka_unit_test_setup_teardown(name, make_kits, free_kits)

int main(void) {
    use_stand_in();
    const struct CMUnitTest tests[] = {
        kit_test(what_belongs_to_another_gpu_is_refused),
        kit_test(contexts_must_be_pushed_and_popped),
        kit_test(memory_must_be_there),
        kit_test(objects_are_counted_until_they_are_freed),
        kit_test(a_host_callback_may_not_call_the_driver),
        kit_test(a_capture_allows_only_queueing),
        kit_test(a_capture_may_fork_to_another_gpu_and_must_join),
        kit_test(work_runs_only_when_it_is_waited_for),
        kit_test(kernels_in_one_scratch_must_be_ordered),
        kit_test(faults_come_at_the_call_that_was_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
