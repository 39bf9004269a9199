#include "cuda/support/gpu_call.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_ELEMENTS = 65, SCRATCH_GUARD = 256, GUARD_BYTE = 0xff };
enum { N_READ = 3, N_ARRAYS = 6 };

typedef struct array {
    void *host; /* NULL if it is left out */
    size_t offset, bytes;
} array;

typedef struct layout {
    array arrays[N_ARRAYS]; /* those that are read come first */
    size_t guard, bytes;
} layout;

#define ARRAY(matrix)                                                                              \
    { (void *)(matrix).data, 0, (matrix).rows *(matrix).columns *element }

static layout lay_out(const qs_batch *b) {
    const size_t element = b->precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
    layout l = {.arrays = {ARRAY(b->inputs), ARRAY(b->weights), ARRAY(b->cotangents),
                           ARRAY(b->outputs), ARRAY(b->input_grads), ARRAY(b->weight_grads)},
                .guard = GUARD_ELEMENTS * element};
    l.bytes = l.guard;
    for (array *a = l.arrays; a < l.arrays + N_ARRAYS; a++) {
        a->offset = l.bytes;
        l.bytes += a->bytes + l.guard;
    }
    return l;
}

static int gpu_of(const gpu_call *c) {
    return (int)c->place.card;
}

static void *on_gpu(const gpu_call *c, array a) {
    return a.host ? as_pointer(c->buffer + a.offset) : NULL;
}

static CUdeviceptr allocate_on_gpu(const gpu_call *c, size_t bytes) {
    CUdeviceptr buffer = 0;
    if (c->pooled) {
        on(gpu_of(c), cuMemAllocAsync, &buffer, bytes, c->place.stream);
        on(gpu_of(c), cuStreamSynchronize, c->place.stream);
    } else {
        on(gpu_of(c), cuMemAlloc, &buffer, bytes);
    }
    return buffer;
}

static gpu_call *make(const sample *s, gradients wanted, int gpu, CUstream stream, bool pooled) {
    gpu_call *c = allocate(1, sizeof *c);
    c->pooled = pooled;
    c->host = call_new(s, wanted);
    c->place = (qs_cuda_place){.card = (unsigned)gpu, .stream = stream};
    const layout l = lay_out(&c->host->batch);
    c->bytes = l.bytes;
    c->image = allocate(c->bytes, 1);
    c->buffer = allocate_on_gpu(c, c->bytes);
    c->batch = c->host->batch;
    c->batch.inputs.data = on_gpu(c, l.arrays[0]);
    c->batch.weights.data = on_gpu(c, l.arrays[1]);
    c->batch.cotangents.data = on_gpu(c, l.arrays[2]);
    c->batch.outputs.data = on_gpu(c, l.arrays[3]);
    c->batch.input_grads.data = on_gpu(c, l.arrays[4]);
    c->batch.weight_grads.data = on_gpu(c, l.arrays[5]);
    gpu_call_send(c);
    return c;
}

gpu_call *gpu_call_new(const sample *s, gradients wanted, int gpu, CUstream stream) {
    return make(s, wanted, gpu, stream, false);
}

gpu_call *gpu_call_new_pooled(const sample *s, gradients wanted, int gpu, CUstream stream) {
    return make(s, wanted, gpu, stream, true);
}

void gpu_call_free(gpu_call *c) {
    on(gpu_of(c), cuStreamSynchronize, c->place.stream);
    on(gpu_of(c), cuMemFree, c->buffer);
    call_free(c->host);
    free(c->image);
    free(c);
}

void gpu_call_send(const gpu_call *c) {
    const layout l = lay_out(&c->host->batch);
    memset(c->image, GUARD_BYTE, c->bytes);
    for (const array *a = l.arrays; a < l.arrays + N_READ; a++)
        if (a->host)
            memcpy(c->image + a->offset, a->host, a->bytes);
    on(gpu_of(c), cuMemcpyHtoDAsync, c->buffer, c->image, c->bytes, c->place.stream);
}

void gpu_call_change(gpu_call *c, const sample *s) {
    const gradients wanted = c->host->wanted;
    call_free(c->host);
    c->host = call_new(s, wanted);
    assert_int_equal(lay_out(&c->host->batch).bytes, c->bytes);
    gpu_call_send(c);
}

void gpu_call_run(const gpu_call *c, qs_simulator *simulator, const char *where) {
    qs_error err = {""};
    const qs_status status = qs_simulator_run_cuda(simulator, &c->batch, &c->place, &err);
    expect(status == QS_OK, "%s: status %d: %s", where, status, err.message);
}

static bool is_untouched(const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != GUARD_BYTE)
            return false;
    return true;
}

static void download(const gpu_call *c, void *to, CUdeviceptr from, size_t bytes) {
    on(gpu_of(c), cuMemcpyDtoHAsync, to, from, bytes, c->place.stream);
    on(gpu_of(c), cuStreamSynchronize, c->place.stream);
}

void gpu_call_fetch(const gpu_call *c, const char *where) {
    const layout l = lay_out(&c->host->batch);
    download(c, c->image, c->buffer, c->bytes);
    for (const array *a = l.arrays; a < l.arrays + N_ARRAYS; a++) {
        const unsigned char *data = c->image + a->offset;
        expect(is_untouched(data - l.guard, l.guard) && is_untouched(data + a->bytes, l.guard),
               "%s: memory next to array %td was written", where, a - l.arrays);
        if (a->host)
            memcpy(a->host, data, a->bytes);
    }
}

void gpu_call_check(const gpu_call *c, const char *where) {
    gpu_call_fetch(c, where);
    call_check(c->host, where);
}

void gpu_call_lend(gpu_call *c, size_t bytes, size_t skew) {
    const size_t before = SCRATCH_GUARD + skew, total = before + bytes + SCRATCH_GUARD;
    unsigned char *filling = memset(allocate(total, 1), GUARD_BYTE, total);
    const CUdeviceptr buffer = allocate_on_gpu(c, total);
    on(gpu_of(c), cuMemcpyHtoDAsync, buffer, filling, total, c->place.stream);
    on(gpu_of(c), cuStreamSynchronize, c->place.stream);
    free(filling);
    c->place.scratch = as_pointer(buffer + before);
    c->place.scratch_bytes = bytes;
}

bool gpu_call_take_back(gpu_call *c, const char *where) {
    /* The driver aligns an allocation to the size of a guard. */
    const CUdeviceptr scratch = (uintptr_t)c->place.scratch;
    const size_t before = SCRATCH_GUARD + scratch % SCRATCH_GUARD, bytes = c->place.scratch_bytes;
    unsigned char *seen = allocate(before + bytes + SCRATCH_GUARD, 1);
    download(c, seen, scratch - before, before + bytes + SCRATCH_GUARD);
    expect(is_untouched(seen, before) && is_untouched(seen + before + bytes, SCRATCH_GUARD),
           "%s: memory next to the scratch was written", where);
    const bool written = !is_untouched(seen + before, bytes);
    free(seen);
    on(gpu_of(c), cuMemFree, scratch - before);
    c->place.scratch = NULL;
    c->place.scratch_bytes = 0;
    return written;
}
