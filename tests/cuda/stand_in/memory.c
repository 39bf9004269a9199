#include "cuda/stand_in/memory.h"

#include "cuda/stand_in/gpus.h"
#include "cuda/stand_in/work.h"

#include <string.h>

enum { ALIGNMENT = 256, GUARD = ALIGNMENT, GUARD_BYTE = 0xff };

/* No process has addresses this high, so the host faults if it follows one. */
#define FIRST_GPU_ADDRESS (1ULL << 60)

typedef struct allocation {
    object head;
    bool pinned, portable, pooled;
    CUdeviceptr address;
    unsigned char *data; /* between guards */
    size_t bytes;
} allocation;

/* Each GPU has its own range of addresses, and a count of the bytes that it has handed out. */
#define GPU_RANGE (1ULL << 50)
static CUdeviceptr given_out[N_GPUS];

static size_t round_up(size_t bytes) {
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static allocation *allocation_new(size_t bytes) {
    const size_t total = GUARD + round_up(bytes) + GUARD;
    unsigned char *buffer = aligned_alloc(ALIGNMENT, total);
    if (!buffer)
        give_up("the host lacks %zu bytes", total);
    memset(buffer, GUARD_BYTE, total);
    if (machine.skips_kernels)
        memset(buffer + GUARD, 0, bytes);
    allocation *made = object_new(MEMORY, sizeof *made);
    made->data = buffer + GUARD;
    made->bytes = bytes;
    if (bytes == 1)
        object_make_lasting(&made->head);
    else
        current_counts()->allocations++;
    return made;
}

/* An address just past the end counts as inside: a kernel may be given one that it does not use. */
static allocation *allocation_at(CUdeviceptr address) {
    for (object *o = objects; o; o = o->next) {
        allocation *a = (allocation *)o;
        if (o->kind == MEMORY && address >= a->address && address - a->address <= a->bytes)
            return a;
    }
    return NULL;
}

CUresult locate(CUdeviceptr address, size_t bytes, location *out) {
    const allocation *a = allocation_at(address);
    if (!a) {
        REQUIRE(address && address < FIRST_GPU_ADDRESS, CUDA_ERROR_INVALID_VALUE,
                "an address is in no allocation");
        *out = (location){.gpu = NO_GPU, .data = as_pointer(address), .bytes = bytes};
        return CUDA_SUCCESS;
    }
    const size_t offset = address - a->address;
    REQUIRE(bytes <= a->bytes - offset, CUDA_ERROR_INVALID_VALUE,
            "%zu bytes from byte %zu pass the end of an allocation of %zu", bytes, offset,
            a->bytes);
    REQUIRE(!a->pinned || a->portable || a->head.gpu == current_gpu(), CUDA_ERROR_INVALID_VALUE,
            "the memory was pinned for another GPU");
    *out = (location){.memory = a->head.id,
                      .gpu = a->pinned ? NO_GPU : a->head.gpu,
                      .pooled = a->pooled,
                      .data = a->data + offset,
                      .bytes = a->bytes - offset};
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *dptr, size_t bytesize, bool pooled) {
    REQUIRE(bytesize > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
    gpu_counts *counts = current_counts();
    const size_t limit = machine.gpus[current_gpu()].memory_limit;
    if (bytesize > GPU_BYTES || counts->bytes + bytesize > (limit ? limit : GPU_BYTES)) {
        counts->refused_allocations++;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    allocation *made = allocation_new(bytesize);
    made->pooled = pooled;
    *dptr = made->address =
        FIRST_GPU_ADDRESS + (unsigned)current_gpu() * GPU_RANGE + given_out[current_gpu()];
    given_out[current_gpu()] += round_up(bytesize) + GUARD;
    counts->bytes += made->head.lasting ? 0 : bytesize;
    if (counts->bytes > counts->peak_bytes)
        counts->peak_bytes = counts->bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    ENTER(NO_CAPTURE);
    return allocate(dptr, bytesize, false);
}

/* The memory is there at once. Enabling peer access does not open it to other GPUs. */
CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
    ENTER(NO_CAPTURE);
    (void)hStream;
    return allocate(dptr, bytesize, true);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    ENTER(NO_CAPTURE);
    REQUIRE(bytesize > 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
    allocation *made = allocation_new(bytesize);
    made->pinned = true;
    made->portable = Flags & CU_MEMHOSTALLOC_PORTABLE;
    made->address = (uintptr_t)made->data;
    machine.counts.pinned_bytes += bytesize;
    *pp = made->data;
    return CUDA_SUCCESS;
}

static bool guards_are_whole(const allocation *a) {
    const unsigned char *before = a->data - GUARD, *after = a->data + a->bytes;
    for (size_t i = 0; i < GUARD; i++)
        if (before[i] != GUARD_BYTE || after[i] != GUARD_BYTE)
            return false;
    return true;
}

static void allocation_free(allocation *a) {
    if (a->pinned)
        machine.counts.pinned_bytes -= a->bytes;
    else if (!a->head.lasting)
        machine.counts.gpus[a->head.gpu].bytes -= a->bytes;
    free(a->data - GUARD);
    object_free(&a->head);
}

void memory_drop_all(int gpu_number) {
    for (object *o = objects, *next = NULL; o; o = next) {
        next = o->next;
        if (o->kind == MEMORY && o->gpu == gpu_number)
            allocation_free((allocation *)o);
    }
    given_out[gpu_number] = 0;
}

static CUresult release(CUdeviceptr address, bool pinned) {
    allocation *a = allocation_at(address);
    REQUIRE(a && a->address == address && a->pinned == pinned, CUDA_ERROR_INVALID_VALUE,
            "there is no such allocation");
    REQUIRE(a->portable || a->head.gpu == current_gpu(), CUDA_ERROR_INVALID_VALUE,
            "the allocation is of another GPU");
    const bool in_use = work_finish_using(a->head.id), whole = guards_are_whole(a);
    allocation_free(a);
    REQUIRE(!in_use, CUDA_ERROR_ILLEGAL_STATE, "queued work still uses the memory");
    REQUIRE(whole, CUDA_ERROR_ILLEGAL_STATE, "memory next to the allocation was written");
    return caller.fault;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    ENTER(ALWAYS_ACTS | NO_CAPTURE | BLOCKS);
    return release(dptr, false);
}

CUresult cuMemFreeHost(void *p) {
    ENTER(ALWAYS_ACTS | NO_CAPTURE | BLOCKS);
    return release((uintptr_t)p, true);
}

static CUresult describe(const allocation *a, CUpointer_attribute attribute, void *answer) {
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
        const CUmemorytype type = a && a->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        *(unsigned *)answer = a ? type : 0;
    } else if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
        *(int *)answer = a ? a->head.gpu : CU_DEVICE_INVALID;
    } else if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID) {
        *(unsigned long long *)answer = a ? a->head.id : 0;
    } else if (attribute == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE) {
        *(bool *)answer = a && !a->pinned && !a->pooled;
    } else {
        REQUIRE(attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED, CUDA_ERROR_NOT_SUPPORTED,
                "the stand-in lacks the attribute %d", (int)attribute);
        *(bool *)answer = false; /* cuda.h promises a boolean, and no more bytes than that */
    }
    return CUDA_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
    ENTER(NO_CONTEXT | OWN_FAULT);
    TRY(inject(caller.n_pushed ? current_gpu() : NO_GPU));
    const allocation *a = allocation_at(ptr);
    for (unsigned i = 0; i < numAttributes; i++)
        TRY(describe(a && ptr - a->address < a->bytes ? a : NULL, attributes[i], data[i]));
    return CUDA_SUCCESS;
}
