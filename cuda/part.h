/* One executor's part of a queued call, and the memory that the part works in.
 *
 * The first part of a call is the source part. It runs on the source GPU, directly on the caller's
 * arrays. Every other part is remote: it copies each chunk's inputs to its own memory, and copies
 * the results back.
 *
 * A part's memory is the buffer of its executor's stream state or, for the source part, the
 * caller's scratch if there is any. It holds, in this order:
 *   1. if the call asks for the gradient of shared weights, arrays of n_weights reals for adding
 *      that gradient up;
 *   2. for a remote part, one chunk's arrays, as qs_slice_arrays places them;
 *   3. the kernels' scratch.
 * The first and the third begin at multiples of QS_CUDA_ALIGNMENT. In a tangent's call, the source
 * part has its front (cuda/tangent.h) before all these. */
#ifndef QS_CUDA_PART_H
#define QS_CUDA_PART_H

#include "cuda/stream_state.h"

enum { QS_CUDA_ALIGNMENT = 256 };

/* The arrays for adding up the gradient of shared weights. */
enum {
    QS_CUDA_CORRECTION, /* the rounding error of the compensated sum */
    QS_CUDA_CHUNK_SUM,  /* the gradient of the latest chunk, if that is not the first */
    /* A remote part has one array here, for its own sum. The source part has one for each remote
     * part, and its own sum goes directly to the caller's array. */
    QS_CUDA_PART_SUMS
};

typedef struct qs_cuda_part {
    const qs_queued_call *call;
    const qs_part *assigned; /* the device and the rows */
    qs_gpu_executor *executor;
    qs_gpu_plan *plan;
    bool on_source;       /* whether this is the source part */
    bool uses_own_memory; /* false if it works in the caller's scratch */
    size_t
        weight_bytes; /* of one array for the shared weights' gradient; 0 without that gradient */
    size_t front_bytes;
    size_t sums_bytes; /* of all those arrays */
    /* Apart from the kernels' scratch, a chunk needs fixed_bytes + rows * row_bytes. That includes
     * the padding for both alignments. */
    size_t fixed_bytes, row_bytes;

    /* qs_cuda_part_prepare sets the remaining members. */
    qs_cuda_stream_state *stream_state;
    const qs_gpu_code *code; /* the plan's, or that of one of its shortcuts */
    uint64_t front, memory;  /* the addresses of the front, and of the rest of the memory */
    size_t chunk_rows;       /* the most rows that a chunk can have in that memory */
    CUstream stream; /* the caller's for the source part, and the stream state's otherwise */
} qs_cuda_part;

/* Describes call->parts[index]. This does not call the driver. */
qs_cuda_part qs_cuda_part_of(const qs_queued_call *call, size_t index);

/* Gets all that the part needs: streams, events, kernels, the plan's constant data and memory. It
 * queues none of the call's work, so a failure leaves the caller's stream untouched. */
qs_status qs_cuda_part_prepare(qs_cuda_part *self, qs_error *err);

/* The address of one of the arrays for adding up the gradient, such as QS_CUDA_CHUNK_SUM. */
static inline uint64_t qs_cuda_part_sum(const qs_cuda_part *self, size_t index) {
    return self->memory + index * self->weight_bytes;
}

/* Implements `scratch_bytes` of qs_streams. */
size_t qs_cuda_scratch_bytes(const qs_queued_call *call);

#endif
