/* Keeping to max_memory. */
#ifndef QS_DEVICE_CAP_H
#define QS_DEVICE_CAP_H

#include "qshard.h"

/* What one engine may hold on its device. */
typedef struct qs_cap {
    size_t max_memory; /* as in qs_options, for all engines on the device together */
    size_t executors;
    size_t kept; /* of this engine's share, what `reset` does not free: mostly plans */
    bool frozen; /* a caller's graph may use that, so none of it can go */
} qs_cap;

/* Gives the bytes that a plan's rows may take, of which one takes `one_row`. The plan itself takes
 * `own`, which is in `kept` if it is `present`.
 *
 * Unless the cap is frozen, the room does not depend on other plans, so neither do chunks and bits.
 * An eighth is left for them; if they need more this fails, and the caller can release them. */
qs_status qs_cap_room(const qs_cap *cap, size_t own, bool present, size_t one_row, size_t *room,
                      qs_error *err);

/* Refuses a row that needs more than the `allowed` bytes that are `what`. */
qs_status qs_check_one_row(size_t needed, size_t allowed, const char *what, qs_error *err);

#endif
