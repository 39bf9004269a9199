/* From what users write to a list of devices. */
#ifndef QS_SPLIT_CHOOSE_H
#define QS_SPLIT_CHOOSE_H

#include "device/device.h"

typedef enum qs_choice_kind {
    QS_CHOSE_AUTO, /* it has only the CPU: looking for GPUs takes time, and is put off */
    QS_CHOSE_ALL,
    QS_CHOSE_LIST,
    QS_CHOSE_SHARES
} qs_choice_kind;

typedef struct qs_choice {
    qs_choice_kind kind;
    const qs_device *devices[QS_MAX_CHOSEN];
    unsigned shares[QS_MAX_CHOSEN];
    size_t count;
} qs_choice;

/* Resolves qs_options.devices to at least one device. */
qs_status qs_choose_devices(const char *text, qs_choice *choice, qs_error *err);

/* The GPUs that "auto" may use. There may be none. */
qs_status qs_choose_gpus(qs_choice *choice, qs_error *err);

#endif
