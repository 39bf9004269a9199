#include "support/shots.h"

#include "support/call.h"
#include "support/expect.h"
#include "support/oracle_shots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 65, GUARD_BYTE = 0xa5 };

uint64_t *shots_take(qs_simulator *simulator, const sample *s, qs_shots shots, size_t n_shots,
                     const char *where) {
    const size_t count = s->outputs.rows * n_shots, total = GUARD + count + GUARD;
    uint64_t guard[GUARD], *block = allocate(total, sizeof *block);
    memset(guard, GUARD_BYTE, sizeof guard);
    memset(block, GUARD_BYTE, total * sizeof *block);
    call *c = call_new(s, NO_GRADS);
    call shooting = *c;
    shooting.batch.outputs = (qs_matrix){block + GUARD, s->outputs.rows, n_shots};
    shooting.batch.shots = &shots;
    call_run(&shooting, simulator, where);
    call_free(c);
    expect(memcmp(block, guard, sizeof guard) == 0 &&
               memcmp(block + GUARD + count, guard, sizeof guard) == 0,
           "%s: memory next to the outcomes was written", where);
    return memmove(block, block + GUARD, count * sizeof *block);
}

void shots_compare(const sample *s, const uint64_t *actual, const uint64_t *expected,
                   size_t n_shots, const char *where) {
    const model *m = s->model;
    const size_t count = s->outputs.rows * n_shots;
    /* In float32 about one bit in a million is drawn within rounding of its threshold. */
    size_t allowance = s->precision == QS_FLOAT32 ? 1 + count * m->n_wires / 100000 : 0;
    for (size_t i = 0; i < count; i++) {
        if (actual[i] == expected[i])
            continue;
        expect(allowance > 0 && actual[i] >> m->n_wires == 0,
               "%s, %s, %s on %u wires: shot %zu of %zu in row %zu is %#" PRIx64 ", not %#" PRIx64,
               where, precision_name(s->precision), m->name, m->n_wires, i % n_shots, n_shots,
               i / n_shots, actual[i], expected[i]);
        allowance--;
    }
}

void shots_check(qs_simulator *simulator, const sample *s, qs_shots shots, size_t n_shots,
                 const char *where) {
    uint64_t *actual = shots_take(simulator, s, shots, n_shots, where);
    uint64_t *expected = oracle_shots(s, shots, n_shots);
    shots_compare(s, actual, expected, n_shots, where);
    free(expected);
    free(actual);
}
