#include "cuda/stand_in/cards.h"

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

static CUresult check_card(int number) {
    REQUIRE(number >= 0 && number < N_CARDS, CUDA_ERROR_INVALID_DEVICE, "there is no card %d",
            number);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(NO_CONTEXT);
    *count = N_CARDS;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(NO_CONTEXT);
    *device = ordinal;
    return check_card(ordinal);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
    ENTER(NO_CONTEXT);
    (void)snprintf(name, (size_t)len, "Stand-in %d", dev);
    return check_card(dev);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    ENTER(NO_CONTEXT);
    memset(uuid->bytes, 'a' + dev, sizeof uuid->bytes);
    return check_card(dev);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
    ENTER(NO_CONTEXT);
    *bytes = CARD_BYTES;
    return check_card(dev);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    ENTER(NO_CONTEXT);
    TRY(check_card(dev));
    const card_traits traits = machine.cards[dev].traits;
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
    return (CUcontext)&machine.cards[number];
}

int card_of_context(CUcontext context) {
    for (int i = 0; i < N_CARDS; i++)
        if (context == context_of(i) && machine.cards[i].retained)
            return i;
    return NO_CARD;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    ENTER(NO_CONTEXT | OWN_FAULT);
    TRY(check_card(dev));
    TRY(inject(dev));
    if (machine.cards[dev].traits.taken)
        return (CUresult)DEVICE_UNAVAILABLE;
    machine.cards[dev].retained = true;
    machine.cards[dev].was_reset = false;
    *pctx = context_of(dev);
    return CUDA_SUCCESS;
}

/* As with the real driver, the context keeps its handle, and its addresses are given out again. */
CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
    ENTER(NO_CONTEXT | NO_CAPTURE);
    TRY(check_card(dev));
    (void)work_finish_card(dev);
    memory_drop_all(dev);
    for (object *o = objects, *next = NULL; o; o = next) {
        next = o->next;
        if (o->card != dev)
            continue;
        if (o->kind == GRAPH || o->kind == EXECUTABLE)
            free(((graph *)o)->tasks.items);
        object_free(o);
    }
    for (int i = 0; i < N_CARDS; i++)
        machine.counts.peers[i] &= i == dev ? 0 : ~(1U << dev);
    machine.cards[dev].was_reset = true;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags) {
    ENTER(0);
    const int peer = card_of_context(peerContext);
    REQUIRE(peer != NO_CARD && peer != current_card() && !machine.cards[peer].was_reset,
            CUDA_ERROR_INVALID_CONTEXT, "the peer is not another card's context");
    REQUIRE(Flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags are not 0");
    unsigned *peers = &machine.counts.peers[current_card()];
    if (peer / 2 != current_card() / 2)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (*peers >> peer & 1)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    *peers |= 1U << peer;
    return CUDA_SUCCESS;
}

/* The stack of contexts is the host's own, and works on after a card has failed. */
static CUresult inject_on_host(int number) {
    const CUresult fault = inject(number);
    return machine.cards[number].dead ? CUDA_SUCCESS : fault;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    ENTER(NO_CONTEXT | OWN_FAULT);
    const int number = card_of_context(ctx);
    REQUIRE(number != NO_CARD, CUDA_ERROR_INVALID_CONTEXT, "there is no such context");
    REQUIRE(caller.n_pushed < MAX_PUSHED, CUDA_ERROR_INVALID_VALUE, "too many are pushed");
    TRY(inject_on_host(number));
    caller.pushed[caller.n_pushed++] = number;
    machine.counts.pushed++;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    ENTER(OWN_FAULT | AFTER_RESET);
    const int number = current_card();
    caller.n_pushed--;
    machine.counts.pushed--;
    if (pctx)
        *pctx = context_of(number);
    return inject_on_host(number);
}
