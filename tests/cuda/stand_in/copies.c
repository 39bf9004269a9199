/* A copy of pageable memory is as late as any other: the driver promises no more. */
#include "cuda/stand_in/cards.h"
#include "cuda/stand_in/memory.h"
#include "cuda/stand_in/streams.h"

enum { ANYWHERE = NO_CARD - 1 };

/* Each side is to be on the card given, on NO_CARD or ANYWHERE. */
static CUresult describe(CUdeviceptr to_address, int to_card, CUdeviceptr from_address,
                         int from_card, size_t bytes, task *item) {
    location to, from;
    TRY(locate(to_address, bytes, &to));
    TRY(locate(from_address, bytes, &from));
    REQUIRE((to_card == ANYWHERE || to.card == to_card) &&
                (from_card == ANYWHERE || from.card == from_card) &&
                (to.card == current_card() || from.card == current_card()),
            CUDA_ERROR_INVALID_VALUE,
            "the memory is of another card or the host: from %d to %d, under the context of %d",
            from.card, to.card, current_card());
    /* Only a copy that names both contexts, and so both cards, can stage such memory. */
    REQUIRE(to_card != ANYWHERE || ((!to.pooled || to.card == current_card()) &&
                                    (!from.pooled || from.card == current_card())),
            CUDA_ERROR_INVALID_VALUE, "the memory is from a pool of another card");
    const bool with_host = to.card == NO_CARD || from.card == NO_CARD;
    *item = (task){.kind = COPY,
                   .memory = {to.memory, from.memory},
                   .copy = {to.data, from.data, bytes, with_host}};
    return CUDA_SUCCESS;
}

static bool is_pageable(const task *item) {
    return !item->memory[0] || !item->memory[1];
}

static CUresult copy(CUdeviceptr to_address, int to_card, CUdeviceptr from_address, int from_card,
                     size_t bytes, CUstream handle) {
    FIND(stream, on, stream_of(handle));
    if (bytes == 0)
        return CUDA_SUCCESS;
    task item;
    TRY(describe(to_address, to_card, from_address, from_card, bytes, &item));
    REQUIRE(!(is_pageable(&item) && on->capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "pageable memory is copied during a capture");
    current_counts()->waits += is_pageable(&item);
    return stream_add(on, item);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_MEMCPY3D *copyParams, CUcontext ctx) {
    ENTER(0);
    const CUDA_MEMCPY3D *c = copyParams;
    const bool up = c->srcMemoryType == CU_MEMORYTYPE_HOST,
               down = c->dstMemoryType == CU_MEMORYTYPE_HOST;
    REQUIRE(c->Height == 1 && c->Depth == 1 && card_of_context(ctx) == current_card(),
            CUDA_ERROR_INVALID_VALUE, "the copy has the wrong shape or context");
    task item;
    TRY(describe(down ? (uintptr_t)c->dstHost : c->dstDevice, down ? NO_CARD : current_card(),
                 up ? (uintptr_t)c->srcHost : c->srcDevice, up ? NO_CARD : current_card(),
                 c->WidthInBytes, &item));
    REQUIRE(!is_pageable(&item), CUDA_ERROR_INVALID_VALUE, "a graph copies pageable memory");
    return graph_add(phGraphNode, hGraph, dependencies, numDependencies, item);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    ENTER(0);
    return copy(dstDevice, current_card(), (uintptr_t)srcHost, NO_CARD, ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    ENTER(0);
    return copy((uintptr_t)dstHost, NO_CARD, srcDevice, current_card(), ByteCount, hStream);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
    ENTER(0);
    return copy(dst, ANYWHERE, src, ANYWHERE, ByteCount, hStream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream) {
    ENTER(0);
    FIND(stream, on, stream_of(hStream));
    REQUIRE(!on->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "called during a capture");
    const int to = card_of_context(dstContext), from = card_of_context(srcContext);
    REQUIRE(to != NO_CARD && from != NO_CARD, CUDA_ERROR_INVALID_CONTEXT,
            "there is no such context");
    return copy(dstDevice, to, srcDevice, from, ByteCount, hStream);
}
