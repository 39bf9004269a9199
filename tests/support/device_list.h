/* Lists of devices, and what a simulator's report must say of them. */
#ifndef TESTS_DEVICE_LIST_H
#define TESTS_DEVICE_LIST_H

#include "qshard.h"

enum { DEVICE_LIST_SIZE = 64 };

/* The devices that a choice of devices should resolve to, in order. */
typedef struct device_list {
    qs_device_info devices[DEVICE_LIST_SIZE];
    size_t count;
    char list[DEVICE_LIST_SIZE * 32]; /* their names, as qs_options takes them */
} device_list;

void device_list_add(device_list *r, const qs_device_info *device);
void device_list_add_backend(device_list *r, const char *backend);

device_list device_list_of_cpus(size_t count);
/* Every device present, under each API that sees it. The cpu is first. */
device_list device_list_of_machine(void);

/* float64, if every device has it. */
qs_precision device_list_precision(const device_list *r);

typedef struct report {
    qs_shard *shards;   /* the caller frees these */
    qs_shard *failures; /* the entries after them */
    size_t n_shards, n_failures;
} report;

/* Fails the test unless the shards cover each of the rows once and in order. */
report report_take(qs_simulator *simulator, size_t rows, const char *where);

/* Does what report_take does, and checks that no device failed, that only those of the list ran,
 * and that each of them did if there were enough rows. */
void report_check(qs_simulator *simulator, const device_list *r, size_t rows, const char *where);

#endif
