#include "cuda/support/card_call.h"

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

static int card_of(const card_call *c) {
    return (int)c->place.card;
}

static void *on_card(const card_call *c, array a) {
    return a.host ? as_pointer(c->block + a.offset) : NULL;
}

static CUdeviceptr allocate_on_card(const card_call *c, size_t bytes) {
    CUdeviceptr block = 0;
    if (c->pooled) {
        on(card_of(c), cuMemAllocAsync, &block, bytes, c->place.stream);
        on(card_of(c), cuStreamSynchronize, c->place.stream);
    } else {
        on(card_of(c), cuMemAlloc, &block, bytes);
    }
    return block;
}

static card_call *make(const sample *s, gradients wanted, int card, CUstream stream, bool pooled) {
    card_call *c = allocate(1, sizeof *c);
    c->pooled = pooled;
    c->host = call_new(s, wanted);
    c->place = (qs_cuda_place){.card = (unsigned)card, .stream = stream};
    const layout l = lay_out(&c->host->batch);
    c->bytes = l.bytes;
    c->image = allocate(c->bytes, 1);
    c->block = allocate_on_card(c, c->bytes);
    c->batch = c->host->batch;
    c->batch.inputs.data = on_card(c, l.arrays[0]);
    c->batch.weights.data = on_card(c, l.arrays[1]);
    c->batch.cotangents.data = on_card(c, l.arrays[2]);
    c->batch.outputs.data = on_card(c, l.arrays[3]);
    c->batch.input_grads.data = on_card(c, l.arrays[4]);
    c->batch.weight_grads.data = on_card(c, l.arrays[5]);
    card_call_send(c);
    return c;
}

card_call *card_call_new(const sample *s, gradients wanted, int card, CUstream stream) {
    return make(s, wanted, card, stream, false);
}

card_call *card_call_new_pooled(const sample *s, gradients wanted, int card, CUstream stream) {
    return make(s, wanted, card, stream, true);
}

void card_call_free(card_call *c) {
    on(card_of(c), cuStreamSynchronize, c->place.stream);
    on(card_of(c), cuMemFree, c->block);
    call_free(c->host);
    free(c->image);
    free(c);
}

void card_call_send(const card_call *c) {
    const layout l = lay_out(&c->host->batch);
    memset(c->image, GUARD_BYTE, c->bytes);
    for (const array *a = l.arrays; a < l.arrays + N_READ; a++)
        if (a->host)
            memcpy(c->image + a->offset, a->host, a->bytes);
    on(card_of(c), cuMemcpyHtoDAsync, c->block, c->image, c->bytes, c->place.stream);
}

void card_call_change(card_call *c, const sample *s) {
    const gradients wanted = c->host->wanted;
    call_free(c->host);
    c->host = call_new(s, wanted);
    assert_int_equal(lay_out(&c->host->batch).bytes, c->bytes);
    card_call_send(c);
}

void card_call_run(const card_call *c, qs_simulator *simulator, const char *where) {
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

static void download(const card_call *c, void *to, CUdeviceptr from, size_t bytes) {
    on(card_of(c), cuMemcpyDtoHAsync, to, from, bytes, c->place.stream);
    on(card_of(c), cuStreamSynchronize, c->place.stream);
}

void card_call_fetch(const card_call *c, const char *where) {
    const layout l = lay_out(&c->host->batch);
    download(c, c->image, c->block, c->bytes);
    for (const array *a = l.arrays; a < l.arrays + N_ARRAYS; a++) {
        const unsigned char *data = c->image + a->offset;
        expect(is_untouched(data - l.guard, l.guard) && is_untouched(data + a->bytes, l.guard),
               "%s: memory next to array %td was written", where, a - l.arrays);
        if (a->host)
            memcpy(a->host, data, a->bytes);
    }
}

void card_call_check(const card_call *c, const char *where) {
    card_call_fetch(c, where);
    call_check(c->host, where);
}

void card_call_lend(card_call *c, size_t bytes, size_t skew) {
    const size_t before = SCRATCH_GUARD + skew, total = before + bytes + SCRATCH_GUARD;
    unsigned char *filling = memset(allocate(total, 1), GUARD_BYTE, total);
    const CUdeviceptr block = allocate_on_card(c, total);
    on(card_of(c), cuMemcpyHtoDAsync, block, filling, total, c->place.stream);
    on(card_of(c), cuStreamSynchronize, c->place.stream);
    free(filling);
    c->place.scratch = as_pointer(block + before);
    c->place.scratch_bytes = bytes;
}

bool card_call_take_back(card_call *c, const char *where) {
    /* The driver aligns an allocation to the size of a guard. */
    const CUdeviceptr scratch = (uintptr_t)c->place.scratch;
    const size_t before = SCRATCH_GUARD + scratch % SCRATCH_GUARD, bytes = c->place.scratch_bytes;
    unsigned char *seen = allocate(before + bytes + SCRATCH_GUARD, 1);
    download(c, seen, scratch - before, before + bytes + SCRATCH_GUARD);
    expect(is_untouched(seen, before) && is_untouched(seen + before + bytes, SCRATCH_GUARD),
           "%s: memory next to the scratch was written", where);
    const bool written = !is_untouched(seen + before, bytes);
    free(seen);
    on(card_of(c), cuMemFree, scratch - before);
    c->place.scratch = NULL;
    c->place.scratch_bytes = 0;
    return written;
}
