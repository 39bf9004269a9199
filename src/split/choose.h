/* Turns the text of qs_options.devices into a list of devices. */
#ifndef QS_SPLIT_CHOOSE_H
#define QS_SPLIT_CHOOSE_H

#include "device/device.h"

typedef enum qs_choice_kind {
    QS_CHOSE_AUTO, /* the list has only the CPU, because looking for GPUs is slow and is put off */
    QS_CHOSE_ALL,
    QS_CHOSE_LIST,
    QS_CHOSE_SHARES
} qs_choice_kind;

typedef struct qs_choice {
    qs_choice_kind kind;
    const qs_device *devices[QS_MAX_CHOSEN];
    unsigned shares[QS_MAX_CHOSEN]; /* all 0 unless the kind is QS_CHOSE_SHARES */
    size_t count;
} qs_choice;

/* Gives a list of at least one device. If `text` is NULL, QSHARD_DEVICES or else "auto" is used. */
qs_status qs_choose_devices(const char *text, qs_choice *choice, qs_error *err);

/* Gives the GPUs that "auto" may use, which may be none. Under a launcher that starts a process for
 * each GPU (see rank.h), it gives only this process's GPU. */
qs_status qs_choose_gpus(qs_choice *choice, qs_error *err);

#endif
