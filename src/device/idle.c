#include "device/idle.h"

#include <pthread.h>
#include <string.h>

/* This lock guards the list. It is never held while memory is freed, because a GPU may first have
 * work to finish. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static qs_idle_entry *first;

static void take_lock(void) {
    (void)pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    (void)pthread_mutex_unlock(&lock);
}

/* A forked child never touches its parent's workers, whose drivers it lacks. */
static void drop_lock_in_child(void) {
    first = NULL;
    freed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    drop_lock();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(take_lock, drop_lock, drop_lock_in_child);
}

static void remove_entry(qs_idle_entry *entry) {
    *(entry->previous ? &entry->previous->next : &first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    qs_account_subtract(entry->account, entry->bytes);
    entry->bytes = 0;
}

void qs_idle_offer(qs_idle_entry *entry, qs_executor *executor) {
    const size_t bytes = executor && !entry->offered ? entry->device->backend->held(executor) : 0;
    if (!bytes)
        return;
    entry->offered = true;
    take_lock();
    entry->executor = executor;
    entry->bytes = bytes;
    entry->previous = NULL;
    entry->next = first;
    if (first)
        first->previous = entry;
    first = entry;
    qs_account_add(entry->account, bytes);
    drop_lock();
}

void qs_idle_take(qs_idle_entry *entry) {
    if (!entry->offered)
        return;
    entry->offered = false;
    take_lock();
    while (entry->being_freed)
        (void)pthread_cond_wait(&freed, &lock);
    if (entry->bytes)
        remove_entry(entry);
    drop_lock();
}

/* Whether freeing the memory of `holder` could help `needy`. CUDA and OpenCL may see the same GPU,
 * and every device uses some of the host's memory. */
static bool competes_with(const qs_device *needy, const qs_device *holder) {
    static const uint8_t unknown[sizeof needy->uuid];
    return needy == holder || needy->is_host ||
           (memcmp(needy->uuid, unknown, sizeof unknown) != 0 &&
            memcmp(needy->uuid, holder->uuid, sizeof unknown) == 0);
}

static qs_idle_entry *find(const qs_account *account, const qs_device *device) {
    qs_idle_entry *entry = first;
    while (entry && ((account && entry->account != account) ||
                     (device && !competes_with(device, entry->device))))
        entry = entry->next;
    return entry;
}

size_t qs_idle_release(const qs_account *account, const qs_device *device) {
    size_t bytes = 0;
    take_lock();
    for (qs_idle_entry *entry = NULL; (entry = find(account, device));) {
        if (entry->being_freed) { /* another thread is freeing it; the caller needs it, so wait */
            bytes += entry->bytes;
            (void)pthread_cond_wait(&freed, &lock);
            continue;
        }
        entry->being_freed = true;
        drop_lock();
        entry->device->backend->reset(entry->executor);
        take_lock();
        bytes += entry->bytes;
        remove_entry(entry);
        entry->being_freed = false;
        (void)pthread_cond_broadcast(&freed);
    }
    drop_lock();
    return bytes;
}
