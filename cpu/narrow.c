/* Divides a chunk of a narrow circuit among threads. Each thread takes consecutive vectors of rows
 * through the SIMD body, with the states in its own cache. */
#include "base/threads.h"
#include "cpu/call.h"

#include <math.h>

static size_t vectors_of(const qs_cpu_call *call) {
    return qs_divide_up(call->chunk->rows, call->plan->body->lanes);
}

/* Each thread builds its own dense matrix, which costs about as much as ROWS_PER_COLUMN rows for
 * each column, and the columns fill at least one vector. So a thread needs that many rows to gain
 * from it. */
static bool matrix_pays(const qs_cpu_call *call) {
    enum { ROWS_PER_COLUMN = 8 };
    const size_t size = (size_t)1 << call->chunk->program->n_bits;
    return call->chunk->rows / call->threads >=
           ROWS_PER_COLUMN * qs_max(call->plan->body->lanes, size);
}

void qs_cpu_narrow_choose_threads(qs_cpu_call *call, size_t room) {
    const size_t worthwhile =
        vectors_of(call) / (size_t)ceil(QS_CPU_WORK_PER_THREAD / qs_slice_work(call->chunk));
    call->threads = qs_max(1, qs_min(qs_min(call->threads, worthwhile), room / call->thread_bytes));
    const size_t with_matrix = call->thread_bytes + call->plan->matrix_bytes;
    if (matrix_pays(call) && with_matrix <= room / call->threads)
        call->thread_bytes = with_matrix;
}

static void run_vectors(void *context, size_t part, size_t first_vector, size_t end_vector) {
    qs_cpu_call *call = context;
    const qs_cpu_plan *plan = call->plan;
    const size_t first = first_vector * plan->body->lanes, end = end_vector * plan->body->lanes;
    const qs_cpu_task task = {
        .program = call->chunk->program,
        .schedule = call->thread_bytes > plan->thread_bytes ? &plan->schedule
                                                            : &plan->schedule_without_matrix,
        .term_groups = &plan->term_groups,
        .shared_quaternions = (const double *)call->memory,
        .entries = call->entries,
        .slice = qs_slice_part(call->chunk, first, qs_min(end, call->chunk->rows) - first),
        .workspace = qs_cpu_call_workspace(call, part),
        .totals = qs_cpu_call_totals(call, part)};
    if (!plan->body->run(&task))
        call->not_finite = true;
}

void qs_cpu_narrow_run(qs_cpu_call *call) {
    qs_in_ranges(call->threads, vectors_of(call), run_vectors, call);
}
