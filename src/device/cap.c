#include "device/cap.h"

#include "base/error.h"
#include "base/integers.h"

qs_status qs_check_one_row(size_t needed, size_t allowed, const char *what, qs_error *err) {
    if (needed > allowed)
        return qs_fail(err, QS_ERR_MEMORY, "one row needs %zu bytes, and %s is %zu", needed, what,
                       allowed);
    return QS_OK;
}

qs_status qs_cap_room(const qs_cap *cap, size_t own, bool present, size_t one_row, size_t *room,
                      qs_error *err) {
    const size_t allowed = cap->max_memory ? cap->max_memory : SIZE_MAX;
    const size_t share = allowed / cap->executors, all = cap->kept + (present ? 0 : own);
    const size_t staying = cap->frozen ? all : own;
    QS_TRY(qs_check_one_row((staying + one_row) * cap->executors, allowed, "max_memory", err));
    *room = qs_max(one_row, share - qs_max(staying, share / 8));
    if (all > share - *room)
        return qs_fail(err, QS_ERR_MEMORY, "other programs hold %zu of max_memory's %zu bytes",
                       all - own, allowed);
    return QS_OK;
}
