/* The memory cap, qs_options.max_memory, as it applies to one executor.
 *
 * This is the one place that knows the cap and counts bytes against it. An executor's memory is of
 * two kinds. Lasting memory, which is mostly plans, stays until it is released, and the executor
 * reports it here. Memory for rows is freed by the backend's `reset`, and takes the room that
 * qs_cap_room leaves for it. A worker creates the cap and lends it to its executor. */
#ifndef QS_DEVICE_CAP_H
#define QS_DEVICE_CAP_H

#include "qshard.h"

typedef struct qs_cap qs_cap;

/* `max_memory` is 0 for no cap. It is divided evenly among the `n_executors` that the simulator has
 * on the device, which is more than one where the list of devices repeats it. */
qs_status qs_cap_create(size_t max_memory, size_t n_executors, qs_cap **out, qs_error *err);
void qs_cap_destroy(qs_cap *cap);

/* Whether the user has set a cap. */
bool qs_cap_is_set(const qs_cap *cap);

/* This executor's part of `bytes` that all the simulator's executors on the device share. */
size_t qs_cap_share_of(const qs_cap *cap, size_t bytes);

/* Report lasting memory as it is allocated and freed. */
void qs_cap_add_lasting(qs_cap *cap, size_t bytes);
void qs_cap_remove_lasting(qs_cap *cap, size_t bytes);

/* Says that a CUDA graph of the caller's may use the lasting memory, so none of it may be freed. */
void qs_cap_freeze(qs_cap *cap);

/* Says that the device has lost all its memory, as it does when another library resets it. */
void qs_cap_clear(qs_cap *cap);

/* Whether releasing other plans is allowed, and could give a plan room that it lacks. */
bool qs_cap_may_release_plans(const qs_cap *cap);

/* Gives the bytes that a plan's rows may take, or fails if that is less than `one_row`. The plan
 * itself takes `plan_bytes`, and `is_counted` says whether those have been reported as lasting.
 *
 * Unless the cap is frozen, the room does not depend on the other plans, so that neither the chunks
 * nor the results' last bits do. An eighth of the cap is left for the other plans. If they need
 * more, this fails, and the worker can release them and try again. */
qs_status qs_cap_room(qs_cap *cap, size_t plan_bytes, bool is_counted, size_t one_row, size_t *room,
                      qs_error *err);

/* If the latest qs_cap_room found no room for one row, this gives the max_memory that would have
 * had room, and forgets it. Otherwise it gives 0. */
size_t qs_cap_take_needed(qs_cap *cap);

/* Refuses a row that needs more than the `allowed` bytes. `what` names that limit in the message.
 */
qs_status qs_check_one_row(size_t needed, size_t allowed, const char *what, qs_error *err);

#endif
