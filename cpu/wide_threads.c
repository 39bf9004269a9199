/* Decides how threads divide a chunk of a wide circuit. Each thread takes whole rows where there
 * are enough rows and enough memory. Otherwise the rows run one at a time, and the threads divide
 * the tiles of each pass. */
#include "cpu/wide_sizes.h"

#include <math.h>

/* The rows in flight take at most this much memory, unless one row cannot keep all threads busy. */
enum { IN_FLIGHT_BYTES = 1 << 30 };

/* With this many rows for each thread, it costs little that some threads have one row more. */
enum { ROWS_PER_THREAD = 4 };

/* Limits `threads` to the number that the work is `worth`, but returns at least 1. */
static size_t worthwhile(size_t threads, double worth) {
    return (size_t)fmax(1, fmin((double)threads, worth));
}

void qs_cpu_wide_choose_threads(qs_cpu_call *call, size_t room) {
    const qs_cpu_plan *plan = call->plan;
    const size_t rows = call->chunk->rows;
    const double worth =
        qs_slice_work(call->chunk) / (double)plan->body->lanes / QS_CPU_WORK_PER_THREAD;
    const size_t by_row = worthwhile(qs_min(call->threads, rows), worth * (double)rows);
    const size_t by_tile = worthwhile(qs_min(qs_min(call->threads, tiles_of(call)),
                                             (room - plan->row_bytes) / plan->thread_bytes),
                                      worth / (double)plan->tiling.passes.count);
    const bool even = rows % call->threads == 0 || rows >= ROWS_PER_THREAD * call->threads;
    const size_t allowed = by_tile < call->threads ? room : qs_min(room, IN_FLIGHT_BYTES);
    const bool fits = by_row * (plan->row_bytes + plan->thread_bytes) <= allowed;
    call->rows_in_flight = fits && (even ? by_row >= by_tile : by_row > by_tile) ? by_row : 1;
    call->threads = call->rows_in_flight > 1 ? by_row : by_tile;
}
