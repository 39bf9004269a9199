#include "cuda/stand_in/gpus.h"

#include "cuda/stand_in/memory.h"
#include "cuda/stand_in/streams.h"

#include <stdio.h>
#include <string.h>

enum { DEVICE_UNAVAILABLE = 46 }; /* which the oldest toolkits do not name */

CUresult cuInit(unsigned Flags) {
    ENTER(ANY_TIME | NO_CONTEXT);
    REQUIRE(Flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags are not 0");
    machine.initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    ENTER(ANY_TIME | NO_CONTEXT);
    *driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    ENTER(ANY_TIME | NO_CONTEXT | OWN_FAULT);
    switch ((int)error) {
    case CUDA_ERROR_UNKNOWN:
        *pStr = "CUDA_ERROR_UNKNOWN";
        return CUDA_SUCCESS;
    case CUDA_ERROR_OUT_OF_MEMORY:
        *pStr = "CUDA_ERROR_OUT_OF_MEMORY";
        return CUDA_SUCCESS;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
        *pStr = "CUDA_ERROR_ILLEGAL_ADDRESS";
        return CUDA_SUCCESS;
    case DEVICE_UNAVAILABLE:
        *pStr = "CUDA_ERROR_DEVICE_UNAVAILABLE";
        return CUDA_SUCCESS;
    default:
        *pStr = "a violation";
        return CUDA_SUCCESS;
    }
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    ENTER(ANY_TIME | NO_CONTEXT | OWN_FAULT);
    (void)error;
    *pStr = machine.counts.violations ? machine.counts.first_violation : "as the test asked";
    return CUDA_SUCCESS;
}

static CUresult check_gpu(int number) {
    REQUIRE(number >= 0 && number < N_GPUS, CUDA_ERROR_INVALID_DEVICE, "there is no GPU %d",
            number);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(NO_CONTEXT);
    *count = N_GPUS;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(NO_CONTEXT);
    *device = ordinal;
    return check_gpu(ordinal);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    ENTER(NO_CONTEXT);
    (void)snprintf(name, (size_t)len, "Stand-in %d", dev);
    return check_gpu(dev);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    ENTER(NO_CONTEXT);
    memset(uuid->bytes, 'a' + dev, sizeof uuid->bytes);
    return check_gpu(dev);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    ENTER(NO_CONTEXT);
    *bytes = GPU_BYTES;
    return check_gpu(dev);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    ENTER(NO_CONTEXT);
    TRY(check_gpu(dev));
    const gpu_traits traits = machine.gpus[dev].traits;
    const int architecture = traits.architecture ? traits.architecture : 990;
    if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) {
        *pi = architecture / 10;
    } else if (attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) {
        *pi = 2;
    } else if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) {
        *pi = traits.exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
    } else {
        REQUIRE(attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CUDA_ERROR_NOT_SUPPORTED,
                "the stand-in lacks the attribute %d", (int)attrib);
        *pi = architecture % 10;
    }
    return CUDA_SUCCESS;
}

static CUcontext context_of(int number) {
    return (CUcontext)&machine.gpus[number];
}

int gpu_of_context(CUcontext context) {
    for (int i = 0; i < N_GPUS; i++)
        if (context == context_of(i) && machine.gpus[i].retained)
            return i;
    return NO_GPU;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    ENTER(NO_CONTEXT | OWN_FAULT);
    TRY(check_gpu(dev));
    TRY(inject(dev));
    if (machine.gpus[dev].traits.taken)
        return (CUresult)DEVICE_UNAVAILABLE;
    machine.gpus[dev].retained = true;
    machine.gpus[dev].was_reset = false;
    *pctx = context_of(dev);
    return CUDA_SUCCESS;
}

/* As with the real driver, the context keeps its handle, and its addresses are given out again. */
CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    ENTER(NO_CONTEXT | NO_CAPTURE);
    TRY(check_gpu(dev));
    (void)work_finish_gpu(dev);
    memory_drop_all(dev);
    for (object *o = objects, *next = NULL; o; o = next) {
        next = o->next;
        if (o->gpu != dev)
            continue;
        if (o->kind == GRAPH || o->kind == EXECUTABLE)
            free(((graph *)o)->tasks.items);
        object_free(o);
    }
    for (int i = 0; i < N_GPUS; i++)
        machine.counts.peers[i] &= i == dev ? 0 : ~(1U << dev);
    machine.gpus[dev].was_reset = true;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags) {
    ENTER(0);
    const int peer = gpu_of_context(peerContext);
    REQUIRE(peer != NO_GPU && peer != current_gpu() && !machine.gpus[peer].was_reset,
            CUDA_ERROR_INVALID_CONTEXT, "the peer is not another GPU's context");
    REQUIRE(Flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags are not 0");
    unsigned *peers = &machine.counts.peers[current_gpu()];
    if (peer / 2 != current_gpu() / 2)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (*peers >> peer & 1)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    *peers |= 1U << peer;
    return CUDA_SUCCESS;
}

/* The stack of contexts lives on the host, so it still works after a GPU has failed. */
static CUresult inject_on_host(int number) {
    const CUresult fault = inject(number);
    return machine.gpus[number].dead ? CUDA_SUCCESS : fault;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    ENTER(NO_CONTEXT | OWN_FAULT);
    const int number = gpu_of_context(ctx);
    REQUIRE(number != NO_GPU, CUDA_ERROR_INVALID_CONTEXT, "there is no such context");
    REQUIRE(caller.n_pushed < MAX_PUSHED, CUDA_ERROR_INVALID_VALUE, "too many are pushed");
    TRY(inject_on_host(number));
    caller.pushed[caller.n_pushed++] = number;
    machine.counts.pushed++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    ENTER(OWN_FAULT | AFTER_RESET);
    const int number = current_gpu();
    caller.n_pushed--;
    machine.counts.pushed--;
    if (pctx)
        *pctx = context_of(number);
    return inject_on_host(number);
}
