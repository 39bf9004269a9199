#ifndef QS_RUN_CHOOSE_H
#define QS_RUN_CHOOSE_H

#include "run/device.h"

enum { QS_MAX_CHOSEN = 128 };

typedef struct qs_choice {
    const qs_device *devices[QS_MAX_CHOSEN];
    size_t count;
    bool all; /* the user named no device, so one that cannot take a call may sit it out */
} qs_choice;

/* Resolves qs_options.devices to at least one device. */
qs_status qs_choose_devices(const char *list, qs_choice *choice, qs_error *err);

#endif
