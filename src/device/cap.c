#include "device/cap.h"

#include "base/error.h"
#include "base/integers.h"

#include <stdlib.h>

struct qs_cap {
    size_t max_memory, n_executors;
    size_t lasting;
    size_t needed; /* for qs_cap_take_needed */
    bool frozen;
};

qs_status qs_cap_create(size_t max_memory, size_t n_executors, qs_cap **out, qs_error *err) {
    *out = malloc(sizeof **out);
    if (!*out)
        return qs_fail_memory(err, "a simulator's devices");
    **out = (qs_cap){.max_memory = max_memory, .n_executors = n_executors};
    return QS_OK;
}

void qs_cap_destroy(qs_cap *cap) {
    free(cap);
}

bool qs_cap_is_set(const qs_cap *cap) {
    return cap->max_memory > 0;
}

size_t qs_cap_share_of(const qs_cap *cap, size_t bytes) {
    return bytes / cap->n_executors;
}

void qs_cap_add_lasting(qs_cap *cap, size_t bytes) {
    cap->lasting += bytes;
}

void qs_cap_remove_lasting(qs_cap *cap, size_t bytes) {
    cap->lasting -= bytes;
}

void qs_cap_freeze(qs_cap *cap) {
    cap->frozen = true;
}

void qs_cap_clear(qs_cap *cap) {
    cap->lasting = 0;
    cap->frozen = false;
}

bool qs_cap_may_release_plans(const qs_cap *cap) {
    return qs_cap_is_set(cap) && !cap->frozen;
}

qs_status qs_cap_room(qs_cap *cap, size_t plan_bytes, bool is_counted, size_t one_row, size_t *room,
                      qs_error *err) {
    const size_t allowed = qs_cap_is_set(cap) ? cap->max_memory : SIZE_MAX;
    const size_t share = qs_cap_share_of(cap, allowed);
    const size_t all_plans = cap->lasting + (is_counted ? 0 : plan_bytes);
    const size_t staying = cap->frozen ? all_plans : plan_bytes;
    const size_t needed = (staying + one_row) * cap->n_executors;
    cap->needed = needed > allowed ? needed : 0;
    QS_TRY(qs_check_one_row(needed, allowed, "max_memory", err));
    *room = qs_max(one_row, share - qs_max(staying, share / 8));
    if (all_plans > share - *room)
        return qs_fail(err, QS_ERR_MEMORY, "other programs hold %zu of max_memory's %zu bytes",
                       all_plans - plan_bytes, allowed);
    return QS_OK;
}

size_t qs_cap_take_needed(qs_cap *cap) {
    const size_t needed = cap->needed;
    cap->needed = 0;
    return needed;
}

qs_status qs_check_one_row(size_t needed, size_t allowed, const char *what, qs_error *err) {
    if (needed > allowed)
        return qs_fail(err, QS_ERR_MEMORY, "one row needs %zu bytes, and %s is %zu", needed, what,
                       allowed);
    return QS_OK;
}
