/* Lists of devices, and what a simulator's report must say of them. */
#ifndef TESTS_ROSTER_H
#define TESTS_ROSTER_H

#include "qshard.h"

enum { ROSTER_SIZE = 64 };

/* The devices that a list should come to, in order. */
typedef struct roster {
    qs_device_info devices[ROSTER_SIZE];
    size_t count;
    char list[ROSTER_SIZE * 32]; /* their names, as qs_options takes them */
} roster;

void roster_add(roster *r, const qs_device_info *device);
void roster_add_backend(roster *r, const char *backend);

roster roster_of_cpus(size_t count);
/* Every device present, under each API that sees it. The cpu is first. */
roster roster_of_machine(void);

/* float64, if every device has it. */
qs_precision roster_precision(const roster *r);

typedef struct report {
    qs_shard *shards;   /* the caller frees these */
    qs_shard *failures; /* the entries after them */
    size_t n_shards, n_failures;
} report;

/* Fails the test unless the shards cover each of the rows once and in order. */
report report_take(qs_simulator *simulator, size_t rows, const char *where);

/* Also: no device failed, only the roster's ran, and each did if there were rows enough. */
void report_check(qs_simulator *simulator, const roster *r, size_t rows, const char *where);

#endif
