/* The states and other memory for rows that workers keep between calls.
 *
 * A worker keeps that memory so that its next call need not allocate. While no call uses the
 * worker, it is on a list for the whole process, and any thread that is short of memory can have
 * the memory freed. */
#ifndef QS_DEVICE_IDLE_H
#define QS_DEVICE_IDLE_H

#include "device/account.h"
#include "device/device.h"

/* A worker's place on the list. It starts as all zero but for its device and account. */
typedef struct qs_idle_entry {
    const qs_device *device;
    qs_account *account;
    bool offered; /* since the last qs_idle_take; only the worker's own thread reads this */

    /* These are read and written under the list's lock. */
    qs_executor *executor;
    size_t bytes; /* above 0 while the entry is on the list */
    bool being_freed;
    struct qs_idle_entry *previous, *next;
} qs_idle_entry;

/* Lets other threads free the executor's memory for rows. The executor may be NULL. The caller must
 * not use the executor again before it calls qs_idle_take. Offering twice does no harm. */
void qs_idle_offer(qs_idle_entry *entry, qs_executor *executor);

/* Withdraws the offer, if there is one. It waits if another thread is freeing the memory. */
void qs_idle_take(qs_idle_entry *entry);

/* Frees the idle memory of one account, or for NULL of all accounts. With a device, it frees only
 * memory that this device competes for. Returns the bytes freed. */
size_t qs_idle_release(const qs_account *account, const qs_device *device);

#endif
