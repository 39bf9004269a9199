#include "cuda/support/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77, MAX_GPUS = 64 };

driver_api cu;
const stand_in_controls *stand_in;

static stand_in_counts at_start;

static bool load(void *library, const char *name, void *member) {
    const void *address = dlsym(library, name);
    memcpy(member, (const void *)&address, sizeof address);
    return address;
}

static bool load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return false;
    stand_in = dlsym(library, STAND_IN_SYMBOL);
    bool whole = true;
    /* By way of a second macro, the name is the one that cuda.h maps it to. */
#define NAME(function) #function
#define LOAD(function) whole &= load(library, NAME(function), (void *)&cu.function);
    DRIVER_FUNCTIONS(LOAD)
    return whole;
}

void use_stand_in(void) {
    if (load_driver() && stand_in)
        return;
    (void)fputs("libcuda.so.1 is not the stand-in: run this through ctest\n", stderr);
    exit(EXIT_FAILURE);
}

static bool is_demanded(const char *backend) {
    const char *list = getenv("QSHARD_TEST_BACKENDS");
    return list && strstr(list, backend);
}

void use_driver(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "real") != 0) {
        use_stand_in();
    } else if (!load_driver() || count_gpus() == 0) {
        (void)puts("[  SKIPPED ] there is no CUDA driver with a GPU");
        exit(is_demanded("cuda") ? EXIT_FAILURE : EXIT_SKIPPED);
    }
}

void need_opencl(void) {
    qs_error err = {""};
    size_t count = 0;
    if (qs_backend_devices("opencl", NULL, 0, &count, &err) == QS_OK)
        return;
    expect(!stand_in && !is_demanded("opencl"), "%s", err.message);
    skip();
}

int count_gpus(void) {
    int count = 0;
    return cu.cuInit(0) == CUDA_SUCCESS && cu.cuDeviceGetCount(&count) == CUDA_SUCCESS ? count : 0;
}

void expect_success_at(const char *file, int line, const char *function, CUresult result) {
    if (result != CUDA_SUCCESS)
        fail_at(file, line, "%s failed with %d. %s", function, (int)result,
                stand_in ? stand_in->counts().first_violation : "");
}

#define CALL(function, ...)                                                                        \
    expect_success_at(__FILE__, __LINE__, #function, cu.function(__VA_ARGS__))

static CUcontext contexts[MAX_GPUS];

CUcontext context_of(int gpu) {
    if (!contexts[gpu]) {
        CUdevice device = 0;
        CALL(cuInit, 0);
        CALL(cuDeviceGet, &device, gpu);
        CALL(cuDevicePrimaryCtxRetain, &contexts[gpu], device);
    }
    return contexts[gpu];
}

void reset_gpu(int gpu) {
    CUdevice device = 0;
    CALL(cuDeviceGet, &device, gpu);
    CALL(cuDevicePrimaryCtxReset, device);
    contexts[gpu] = NULL;
}

void push_gpu(int gpu) {
    CALL(cuCtxPushCurrent, context_of(gpu));
}

CUresult pop_gpu(CUresult passed_on) {
    CUcontext popped = NULL;
    CALL(cuCtxPopCurrent, &popped);
    return passed_on;
}

CUstream stream_new(int gpu) {
    CUstream stream = NULL;
    on(gpu, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

gpu_counts total_counts(void) {
    const stand_in_counts now = stand_in->counts();
    gpu_counts total = {0};
    for (const gpu_counts *gpu = now.gpus; gpu < now.gpus + N_GPUS; gpu++) {
        total.calls += gpu->calls;
        total.kernel_launches += gpu->kernel_launches;
        total.graph_launches += gpu->graph_launches;
        total.host_copies += gpu->host_copies;
        total.waits += gpu->waits;
        total.allocations += gpu->allocations;
        total.refused_allocations += gpu->refused_allocations;
        total.busy_streams += gpu->busy_streams;
        total.rows += gpu->rows;
        total.bytes += gpu->bytes;
        total.peak_bytes += gpu->peak_bytes;
    }
    return total;
}

void expect_clean(const char *where) {
    const stand_in_counts now = stand_in->counts();
    expect(now.violations == 0, "%s: %zu violations, first %s", where, now.violations,
           now.first_violation);
    expect(now.objects == at_start.objects, "%s: %zu objects are left unfreed", where,
           now.objects - at_start.objects);
    expect(now.pushed == at_start.pushed, "%s: a context is left pushed", where);
    expect(now.queued == 0, "%s: %zu copies and kernels are left queued", where, now.queued);
}

int start_clean(void **state) {
    (void)state;
    if (stand_in) {
        stand_in->reset();
        at_start = stand_in->counts();
    }
    return 0;
}

int end_clean(void **state) {
    (void)state;
    if (stand_in)
        expect_clean("after the test");
    return 0;
}
