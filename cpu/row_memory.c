#include "cpu/row_memory.h"

#include "base/memory.h"
#include "device/idle.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

static atomic_size_t held_bytes; /* the memory for rows of all executors in the process */

void qs_cpu_free_rows(qs_executor *opaque) {
    qs_cpu_executor *executor = (qs_cpu_executor *)opaque;
    free(executor->memory);
    held_bytes -= executor->capacity;
    executor->memory = NULL;
    executor->capacity = 0;
}

size_t qs_cpu_held_bytes(qs_executor *executor) {
    return ((qs_cpu_executor *)executor)->capacity;
}

void qs_cpu_expect_call(qs_cpu_executor *executor, const qs_slice *whole, size_t one_row_bytes) {
    const size_t spare = qs_cap_share_of(executor->cap, executor->device->info.memory / 2);
    executor->room = qs_min(executor->room, qs_max(one_row_bytes, spare));
    const qs_arrays arrays = qs_slice_arrays(whole);
    executor->result_bytes = arrays.total - arrays.offsets[QS_OUTPUTS];
}

/* Returns whether the process can take `bytes` more without being killed for lack of memory. If
 * memory is tight, it first frees the idle states of all simulators. The call's results count
 * towards being tight, because a caller's new arrays take no memory until they are written. */
static bool find_room(qs_cpu_executor *executor, size_t bytes) {
    enum { WORTH_ASKING = 16 << 20, MARGIN = 64 << 20 };
    const size_t wanted = bytes + executor->result_bytes;
    executor->result_bytes = 0;
    if (wanted < WORTH_ASKING)
        return true;
    qs_memory_left left = qs_memory_left_now();
    if (wanted + MARGIN > left.easily && qs_idle_release(NULL, executor->device))
        left = qs_memory_left_now();
    return bytes <= left.at_most;
}

qs_status qs_cpu_reserve_rows(qs_cpu_executor *executor, size_t bytes, qs_error *err) {
    enum { HUGE_PAGE = 2 << 20 };
    if (bytes <= executor->capacity) {
        (void)find_room(executor, 0);
        return QS_OK;
    }
    qs_cpu_free_rows((qs_executor *)executor);
    const bool has_room = find_room(executor, bytes);
    /* The operating system does not yet count the states that other calls have allocated but not
     * written, so they are counted here. */
    const size_t others = atomic_fetch_add(&held_bytes, bytes);
    if (has_room && others + bytes <= executor->device->info.memory)
        executor->memory = aligned_alloc(QS_CPU_ALIGNMENT, bytes);
    if (!executor->memory) {
        held_bytes -= bytes;
        return qs_fail(err, QS_ERR_MEMORY,
                       "not enough host memory for %zu bytes of states, beside the %zu that other "
                       "calls are using",
                       bytes, others);
    }
    executor->capacity = bytes;
    /* Ask for huge pages. A tile is scattered over the state, so with small pages most of its
     * vectors would miss the TLB. */
    const size_t skipped = -(uintptr_t)executor->memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        (void)madvise(executor->memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE,
                      MADV_HUGEPAGE);
    return QS_OK;
}
