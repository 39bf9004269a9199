#include "support/device_list.h"

#include "support/expect.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void device_list_add(device_list *r, const qs_device_info *device) {
    expect(r->count < DEVICE_LIST_SIZE, "the test has no room for %s", device->name);
    const size_t used = strlen(r->list);
    (void)snprintf(r->list + used, sizeof r->list - used, used ? ",%.31s" : "%.31s", device->name);
    r->devices[r->count++] = *device;
}

void device_list_add_backend(device_list *r, const char *backend) {
    qs_device_info devices[DEVICE_LIST_SIZE];
    size_t count = 0;
    if (qs_backend_devices(backend, devices, DEVICE_LIST_SIZE, &count, NULL) != QS_OK)
        return;
    for (size_t i = 0; i < count && i < DEVICE_LIST_SIZE; i++)
        device_list_add(r, &devices[i]);
}

device_list device_list_of_cpus(size_t count) {
    device_list r = {.count = 0};
    for (size_t i = 0; i < count; i++)
        device_list_add_backend(&r, "cpu");
    assert_int_equal(r.count, count);
    return r;
}

device_list device_list_of_machine(void) {
    device_list r = device_list_of_cpus(1);
    FOR_EACH_TARGET(t) {
        if (!t->isa)
            device_list_add(&r, &t->device);
    }
    return r;
}

qs_precision device_list_precision(const device_list *r) {
    for (size_t i = 0; i < r->count; i++)
        if (!r->devices[i].float64)
            return QS_FLOAT32;
    return QS_FLOAT64;
}

report report_take(qs_simulator *simulator, size_t rows, const char *where) {
    const size_t count = qs_simulator_report(simulator, NULL, 0);
    report r = {.shards = allocate(count, sizeof *r.shards)};
    assert_int_equal(qs_simulator_report(simulator, r.shards, count), count);

    size_t next_row = 0;
    for (; r.n_shards < count && !r.shards[r.n_shards].failure[0]; r.n_shards++) {
        const qs_shard *shard = &r.shards[r.n_shards];
        expect(shard->first_row == next_row && shard->rows > 0 && isfinite(shard->seconds) &&
                   shard->seconds >= 0,
               "%s: after %zu of %zu rows, %s ran %zu from row %zu in %g seconds", where, next_row,
               rows, shard->device, shard->rows, shard->first_row, shard->seconds);
        next_row += shard->rows;
    }
    expect(next_row == rows, "%s: the shards cover %zu of %zu rows", where, next_row, rows);

    r.failures = r.shards + r.n_shards;
    r.n_failures = count - r.n_shards;
    for (const qs_shard *entry = r.failures; entry < r.failures + r.n_failures; entry++)
        expect(entry->failure[0] && entry->rows == 0, "%s: %s has %zu rows among the failures",
               where, entry->device, entry->rows);
    return r;
}

static size_t places_of(const device_list *r, const char *device) {
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++)
        count += strcmp(r->devices[i].name, device) == 0;
    return count;
}

static size_t shards_of(const report *r, const char *device) {
    size_t count = 0;
    for (size_t i = 0; i < r->n_shards; i++)
        count += strcmp(r->shards[i].device, device) == 0;
    return count;
}

void report_check(qs_simulator *simulator, const device_list *r, size_t rows, const char *where) {
    const report said = report_take(simulator, rows, where);
    expect(said.n_failures == 0, "%s: %s gave up: %s", where, said.failures->device,
           said.failures->failure);
    for (const qs_shard *shard = said.shards; shard < said.failures; shard++)
        expect(places_of(r, shard->device) > 0, "%s: %s ran rows", where, shard->device);
    /* The places of one device share a name, so only their shards can be counted. */
    for (size_t i = 0; rows >= r->count && i < r->count; i++) {
        const char *name = r->devices[i].name;
        expect(shards_of(&said, name) >= places_of(r, name), "%s: of %zu rows, %s has %zu shards",
               where, rows, name, shards_of(&said, name));
    }
    free(said.shards);
}
