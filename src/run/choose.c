#include "run/choose.h"

#include "base/error.h"
#include "base/integers.h"
#include "run/registry.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t"
#define VARIABLE "QSHARD_DEVICES"

enum { SHOWN = 60 }; /* the most characters of one entry that a message quotes */

static qs_status add(qs_choice *choice, const qs_device *device, qs_error *err) {
    if (choice->count == QS_MAX_CHOSEN)
        return qs_fail(err, QS_ERR_LIMIT, "the list of devices is too long; it may name %d at most",
                       QS_MAX_CHOSEN);
    choice->devices[choice->count++] = device;
    return QS_OK;
}

static qs_status add_all(qs_choice *choice, qs_error *err) {
    choice->all = true;
    for (size_t backend = 0; qs_backend_name(backend); backend++) {
        const qs_device *devices = NULL;
        unsigned count = 0;
        (void)qs_registry_devices(backend, &devices, &count, NULL);
        for (unsigned i = 0; i < count; i++)
            if (qs_registry_in_all(backend, &devices[i]))
                QS_TRY(add(choice, &devices[i], err));
    }
    return QS_OK;
}

/* Adds what the `length` characters at `entry` name: "cuda", or "cuda:1". */
static qs_status add_entry(qs_choice *choice, const char *entry, size_t length, qs_error *err) {
    const int shown = (int)qs_min(length, SHOWN);
    const size_t name_length = qs_min(length, strcspn(entry, ":"));
    const bool numbered = name_length < length;
    const size_t digits = numbered ? strspn(entry + name_length + 1, "0123456789") : 0;
    size_t backend = 0;
    if (!qs_registry_find(entry, name_length, &backend) ||
        (numbered && (!digits || name_length + 1 + digits != length)))
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "\"%.*s\" is not a device; give \"all\" alone, or a list such as "
                       "\"cpu,cuda:0,opencl\"",
                       shown, entry);

    const qs_device *devices = NULL;
    unsigned count = 0;
    qs_error reason;
    const qs_status status = qs_registry_devices(backend, &devices, &count, &reason);
    if (status != QS_OK)
        return qs_fail(err, status, "device %.*s is missing: %s", shown, entry, reason.message);
    if (!numbered) {
        for (unsigned i = 0; i < count; i++)
            QS_TRY(add(choice, &devices[i], err));
        return QS_OK;
    }
    const unsigned long index = strtoul(entry + name_length + 1, NULL, 10);
    if (index >= count)
        return qs_fail(err, QS_ERR_DEVICE,
                       "device %.*s is missing: %s has %u device%s, numbered from 0", shown, entry,
                       qs_backend_name(backend), count, count == 1 ? "" : "s");
    return add(choice, &devices[index], err);
}

static qs_status add_list(qs_choice *choice, const char *list, qs_error *err) {
    for (const char *entry = list;; entry++) {
        const bool first = entry == list;
        entry += strspn(entry, SPACES);
        const size_t extent = strcspn(entry, ",");
        size_t length = extent;
        while (length && strchr(SPACES, entry[length - 1]))
            length--;
        const bool last = !entry[extent];
        if (!length)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "the list of devices \"%.200s\" has an empty entry; give \"all\", or a "
                           "list such as \"cpu,cuda:0\"",
                           list);
        if (first && last && length == strlen("all") && memcmp(entry, "all", length) == 0)
            return add_all(choice, err);
        QS_TRY(add_entry(choice, entry, length, err));
        if (last)
            return QS_OK;
        entry += extent;
    }
}

qs_status qs_choose_devices(const char *list, qs_choice *choice, qs_error *err) {
    *choice = (qs_choice){0};
    if (list)
        return add_list(choice, list, err);
    list = getenv(VARIABLE);
    if (!list || !*list)
        return add_all(choice, err);
    const qs_status status = add_list(choice, list, err);
    if (status != QS_OK)
        qs_error_prefix(err, VARIABLE);
    return status;
}
