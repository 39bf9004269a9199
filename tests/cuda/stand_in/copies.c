/* The stand-in's copies. A copy of pageable memory is deferred like any other, because the real
 * driver does not promise to do it sooner. */
#include "cuda/stand_in/gpus.h"
#include "cuda/stand_in/memory.h"
#include "cuda/stand_in/streams.h"

enum { ANYWHERE = NO_GPU - 1 };

/* `to_gpu` and `from_gpu` say where each address must be: on that GPU, on the host (NO_GPU) or
 * ANYWHERE. */
static CUresult describe(CUdeviceptr to_address, int to_gpu, CUdeviceptr from_address, int from_gpu,
                         size_t bytes, task *item) {
    location to, from;
    TRY(locate(to_address, bytes, &to));
    TRY(locate(from_address, bytes, &from));
    REQUIRE((to_gpu == ANYWHERE || to.gpu == to_gpu) &&
                (from_gpu == ANYWHERE || from.gpu == from_gpu) &&
                (to.gpu == current_gpu() || from.gpu == current_gpu()),
            CUDA_ERROR_INVALID_VALUE,
            "the memory is of another GPU or the host: from %d to %d, under the context of %d",
            from.gpu, to.gpu, current_gpu());
    /* Only a copy that names both contexts, and so both GPUs, can stage such memory. */
    REQUIRE(to_gpu != ANYWHERE || ((!to.pooled || to.gpu == current_gpu()) &&
                                   (!from.pooled || from.gpu == current_gpu())),
            CUDA_ERROR_INVALID_VALUE, "the memory is from a pool of another GPU");
    const bool with_host = to.gpu == NO_GPU || from.gpu == NO_GPU;
    *item = (task){.kind = COPY,
                   .memory = {to.memory, from.memory},
                   .copy = {to.data, from.data, bytes, with_host}};
    return CUDA_SUCCESS;
}

static bool is_pageable(const task *item) {
    return !item->memory[0] || !item->memory[1];
}

static CUresult copy(CUdeviceptr to_address, int to_gpu, CUdeviceptr from_address, int from_gpu,
                     size_t bytes, CUstream handle) {
    FIND(stream, on, stream_of(handle));
    if (bytes == 0)
        return CUDA_SUCCESS;
    task item;
    TRY(describe(to_address, to_gpu, from_address, from_gpu, bytes, &item));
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
    REQUIRE(c->Height == 1 && c->Depth == 1 && gpu_of_context(ctx) == current_gpu(),
            CUDA_ERROR_INVALID_VALUE, "the copy has the wrong shape or context");
    task item;
    TRY(describe(down ? (uintptr_t)c->dstHost : c->dstDevice, down ? NO_GPU : current_gpu(),
                 up ? (uintptr_t)c->srcHost : c->srcDevice, up ? NO_GPU : current_gpu(),
                 c->WidthInBytes, &item));
    REQUIRE(!is_pageable(&item), CUDA_ERROR_INVALID_VALUE, "a graph copies pageable memory");
    return graph_add(phGraphNode, hGraph, dependencies, numDependencies, item);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
    ENTER(0);
    return copy(dstDevice, current_gpu(), (uintptr_t)srcHost, NO_GPU, ByteCount, hStream);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
    ENTER(0);
    return copy((uintptr_t)dstHost, NO_GPU, srcDevice, current_gpu(), ByteCount, hStream);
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
    const int to = gpu_of_context(dstContext), from = gpu_of_context(srcContext);
    REQUIRE(to != NO_GPU && from != NO_GPU, CUDA_ERROR_INVALID_CONTEXT, "there is no such context");
    return copy(dstDevice, to, srcDevice, from, ByteCount, hStream);
}
