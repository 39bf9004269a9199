#include "cuda/support/outcome.h"

#include "support/device_list.h"
#include "support/expect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void expect_whole_report(qs_simulator *simulator, size_t rows, const char *where) {
    free(report_take(simulator, rows, where).shards);
}

static qs_shard *read_report(qs_simulator *simulator, size_t *count) {
    *count = qs_simulator_report(simulator, NULL, 0);
    qs_shard *shards = allocate(*count, sizeof *shards);
    assert_int_equal(qs_simulator_report(simulator, shards, *count), *count);
    return shards;
}

size_t rows_on(qs_simulator *simulator, const char *device) {
    size_t count = 0, rows = 0;
    qs_shard *shards = read_report(simulator, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(shards[i].device, device) == 0)
            rows += shards[i].rows;
    free(shards);
    return rows;
}

bool reports_failure(qs_simulator *simulator, const char *device, const char *word) {
    size_t count = 0;
    bool found = false;
    qs_shard *shards = read_report(simulator, &count);
    for (size_t i = 0; i < count; i++)
        found |= strcmp(shards[i].device, device) == 0 && mentions(shards[i].failure, word);
    free(shards);
    return found;
}

size_t size_needed(const qs_error *err) {
    size_t largest = 0;
    for (const char *at = err->message; *at; at++) {
        const size_t number = isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : 0;
        largest = number > largest ? number : largest;
    }
    return largest;
}
