#include "split/choose.h"

#include "base/error.h"
#include "base/integers.h"
#include "split/rank.h"
#include "split/registry.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t"
#define VARIABLE "QSHARD_DEVICES"

enum { MAX_SHARE = 1000000 };
enum { SHOWN = 60 }; /* the most characters of one entry that a message quotes */

static qs_status add(qs_choice *choice, const qs_device *device, qs_error *err) {
    if (choice->count == QS_MAX_CHOSEN)
        return qs_fail(err, QS_ERR_LIMIT, "the list of devices is too long; it may name %d at most",
                       QS_MAX_CHOSEN);
    choice->devices[choice->count++] = device;
    return QS_OK;
}

static qs_status add_all(qs_choice *choice, qs_error *err) {
    choice->kind = QS_CHOSE_ALL;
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
        return qs_fail(
            err, QS_ERR_ARGUMENT,
            "\"%.*s\" is not a device; give \"auto\" or \"all\" alone, or a list such as "
            "\"cpu,cuda:0,opencl\"",
            shown, entry);

    const qs_device *devices = NULL;
    unsigned count = 1;
    qs_error reason;
    if (numbered)
        QS_TRY(
            qs_registry_device(backend, strtoul(entry + name_length + 1, NULL, 10), &devices, err));
    else if (qs_registry_devices(backend, &devices, &count, &reason) != QS_OK)
        return qs_fail(err, QS_ERR_DEVICE, "device %.*s is missing: %s", shown, entry,
                       reason.message);
    for (unsigned i = 0; i < count; i++)
        QS_TRY(add(choice, &devices[i], err));
    return QS_OK;
}

/* Takes the spaces off both ends of the `length` characters at `text`. */
static const char *trim(const char *text, size_t *length) {
    for (; *length && strchr(SPACES, *text); --*length)
        text++;
    while (*length && strchr(SPACES, text[*length - 1]))
        --*length;
    return text;
}

static qs_status read_share(const char *text, size_t length, unsigned *share, qs_error *err) {
    text = trim(text, &length);
    const unsigned long value = strspn(text, "0123456789") == length ? strtoul(text, NULL, 10) : 0;
    if (value < 1 || value > MAX_SHARE)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the share \"%.*s\" is not a whole number from 1 to %d, as in "
                       "\"cuda:0=3,cpu=1\"",
                       (int)qs_min(length, SHOWN), text, MAX_SHARE);
    *share = (unsigned)value;
    return QS_OK;
}

static qs_status add_list(qs_choice *choice, const char *list, qs_error *err) {
    choice->kind = strchr(list, '=') ? QS_CHOSE_SHARES : QS_CHOSE_LIST;
    for (const char *entry = list;; entry++) {
        const size_t extent = strcspn(entry, ","), before_share = strcspn(entry, ",=");
        size_t length = before_share;
        const char *name = trim(entry, &length);
        if (!length)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "the list of devices \"%.200s\" has an empty entry; give \"auto\", "
                           "\"all\", or a list such as \"cpu,cuda:0\"",
                           list);
        unsigned share = 0;
        if (before_share < extent)
            QS_TRY(read_share(entry + before_share + 1, extent - before_share - 1, &share, err));
        else if (choice->kind == QS_CHOSE_SHARES)
            return qs_fail(err, QS_ERR_ARGUMENT,
                           "in the list \"%.200s\", \"%.*s\" has no share; give one to every "
                           "device or to none",
                           list, (int)qs_min(length, SHOWN), name);
        size_t added = choice->count;
        QS_TRY(add_entry(choice, name, length, err));
        while (added < choice->count)
            choice->shares[added++] = share;
        entry += extent;
        if (!*entry)
            return QS_OK;
    }
}

static bool is_word(const char *text, const char *word) {
    size_t length = strlen(text);
    text = trim(text, &length);
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static qs_status choose(qs_choice *choice, const char *text, qs_error *err) {
    *choice = (qs_choice){0};
    if (is_word(text, "all"))
        return add_all(choice, err);
    if (!is_word(text, "auto"))
        return add_list(choice, text, err);
    choice->kind = QS_CHOSE_AUTO;
    return add_entry(choice, "cpu", strlen("cpu"), err);
}

qs_status qs_choose_devices(const char *text, qs_choice *choice, qs_error *err) {
    if (text)
        return choose(choice, text, err);
    text = getenv(VARIABLE);
    const qs_status status = choose(choice, text && *text ? text : "auto", err);
    if (status != QS_OK)
        qs_error_prefix(err, VARIABLE);
    return status;
}

qs_status qs_choose_gpus(qs_choice *choice, qs_error *err) {
    QS_TRY(choose(choice, "all", err));
    size_t kept = 0;
    for (size_t i = 0; i < choice->count; i++)
        if (!choice->devices[i]->is_host)
            choice->devices[kept++] = choice->devices[i];
    choice->count = kept;

    /* A launcher starts a process for each GPU. The local rank counts among the GPUs of the first
     * backend that has any. */
    unsigned long rank = 0;
    if (!kept || !qs_local_rank(&rank))
        return QS_OK;
    size_t gpus = 1;
    while (gpus < kept && choice->devices[gpus]->backend == choice->devices[0]->backend)
        gpus++;
    choice->devices[0] = choice->devices[rank % gpus];
    choice->count = 1;
    return QS_OK;
}
