/* Fixed shares: the rows that each device gets, and the same bits from the same call. */
#include "support/call.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct division {
    device_list devices_used;
    const unsigned *shares;
    double total;
    char list[DEVICE_LIST_SIZE * 40];
} division;

static division divide(device_list devices_used, const unsigned *shares) {
    division d = {.devices_used = devices_used, .shares = shares};
    for (size_t i = 0, used = 0; i < devices_used.count; i++, used = strlen(d.list)) {
        (void)snprintf(d.list + used, sizeof d.list - used, "%s%s=%u", i ? "," : "",
                       devices_used.devices[i].name, shares[i]);
        d.total += shares[i];
    }
    return d;
}

/* Lists the cpu twice, and then every other device, with shares of 3, 1, 2, 3, 1 and so on. */
static division divide_machine(void) {
    static unsigned shares[DEVICE_LIST_SIZE];
    const device_list machine = device_list_of_machine();
    device_list devices_used = device_list_of_cpus(1);
    for (size_t i = 0; i < machine.count; i++)
        device_list_add(&devices_used, &machine.devices[i]);
    for (unsigned i = 0; i < DEVICE_LIST_SIZE; i++)
        shares[i] = (i + 2) % 3 + 1;
    return divide(devices_used, shares);
}

static double rows_due(const division *d, size_t member, size_t rows) {
    return (double)rows * d->shares[member] / d->total;
}

static void check_proportion(qs_simulator *simulator, const division *d, size_t rows) {
    const size_t count = d->devices_used.count;
    report_check(simulator, &d->devices_used, rows, d->list);
    if (rows < count)
        return;
    /* A device that is due less than a row still gets one, which the others pay for. */
    double slack = 1;
    for (size_t i = 0; i < count; i++)
        slack += rows_due(d, i, rows) < 1;

    const report said = report_take(simulator, rows, d->list);
    expect(said.n_shards == count, "%s: %zu rows make %zu shards", d->list, rows, said.n_shards);
    for (size_t i = 0; i < count; i++) {
        const qs_shard *shard = &said.shards[i];
        expect(strcmp(shard->device, d->devices_used.devices[i].name) == 0 &&
                   fabs((double)shard->rows - rows_due(d, i, rows)) <= slack,
               "%s: of %zu rows, shard %zu has %zu on %s, and is due %g", d->list, rows, i,
               shard->rows, shard->device, rows_due(d, i, rows));
    }
    free(said.shards);
}

static void check_division(division d) {
    const size_t count = d.devices_used.count;
    const size_t sizes[] = {0, 1, count - 1, count, count + 1, 12, 100, 1031, 20011};
    model *m = stock_classifier(3, 2);
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = d.list}, m);
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        const shape size = {.rows = sizes[i / 2], .period = 13, .per_row_weights = i % 2};
        sample *s = sample_new(m, size, device_list_precision(&d.devices_used));
        call *c = call_new(s, BOTH_GRADS);
        call_run(c, simulator, d.list);
        call_check(c, d.list);
        check_proportion(simulator, &d, size.rows);
        call_free(c);
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
    model_free(m);
}

TEST(rows_follow_the_shares_in_the_order_of_the_list) {
    check_division(divide(device_list_of_cpus(1), (unsigned[]){5}));
    check_division(divide(device_list_of_cpus(2), (unsigned[]){3, 1}));
    check_division(divide(device_list_of_cpus(5), (unsigned[]){2, 7, 1, 7, 4}));
    check_division(divide_machine());
}

TEST(the_smallest_share_still_gets_a_row) {
    check_division(divide(device_list_of_cpus(2), (unsigned[]){1000000, 1}));
    check_division(divide(device_list_of_cpus(4), (unsigned[]){1, 1, 1000000, 1}));
}

static bool carry_on(void *context, size_t rows_done, size_t rows) {
    (void)context;
    return rows_done <= rows;
}

/* A simulator that has measured its devices, or that reports progress, could cut its rows into
 * other chunks than a new one does. Its results must have the same bits all the same. */
static void check_repeats_of(const char *devices, const sample *s) {
    const qs_options options = {.devices = devices};
    call *first = call_new(s, BOTH_GRADS);
    qs_simulator *simulator = simulator_with(&options, s->model);
    call_run(first, simulator, devices);
    call_check(first, devices);
    for (unsigned repeat = 0; repeat < 3; repeat++) {
        if (repeat == 2) {
            qs_simulator_destroy(simulator);
            simulator = simulator_with(&options, s->model);
        }
        call *again = call_new(s, BOTH_GRADS);
        again->batch.progress = repeat > 0 ? carry_on : NULL;
        call_run(again, simulator, devices);
        expect(calls_match(first, again), "%s, %s, %zu rows: repeat %u has other bits", devices,
               precision_name(s->precision), s->outputs.rows, repeat);
        call_free(again);
    }
    qs_simulator_destroy(simulator);
    call_free(first);
}

/* Sums are kept in float64, so only float64 results would show a change in their order. */
static void check_repeats(const char *devices, qs_precision finest) {
    static const size_t sizes[] = {5, 1031, 100003};
    model *m = stock_classifier(3, 2);
    for (qs_precision precision = finest; precision <= QS_FLOAT32; precision++) {
        for (size_t i = 0; i < COUNT(sizes); i++) {
            sample *s = sample_new(m, (shape){.rows = sizes[i], .period = 13}, precision);
            check_repeats_of(devices, s);
            sample_free(s);
        }
    }
    model_free(m);
}

TEST(one_device_repeats_bit_for_bit) {
    const device_list machine = device_list_of_machine();
    for (const qs_device_info *d = machine.devices; d < machine.devices + machine.count; d++)
        check_repeats(d->name, d->float64 ? QS_FLOAT64 : QS_FLOAT32);
}

TEST(fixed_shares_repeat_bit_for_bit) {
    const division d = divide_machine();
    check_repeats(d.list, device_list_precision(&d.devices_used));
}

TEST(bad_shares_are_refused) {
    static const char *const lists[] = {
        "cpu=0",
        "cpu=1,cpu=0",
        "cpu=-1",
        "cpu=",
        "cpu=x",
        "cpu=2x",
        "cpu=1.5",
        "cpu=1e3",
        "cpu=1=2",
        "cpu==1",
        "=1",
        "cpu=1000001",
        "cpu=1,cpu",
        "cpu,cpu=1",
        "all=2",
        "auto=1",
        "auto,cpu",
        "cpu,auto",
        "cpu,all",
        "cpu=4294967297",
        "cpu=18446744073709551617",
    };
    model *m = stock_classifier(1, 1);
    qs_circuit *circuit = model_circuit(m);
    for (size_t i = 0; i < COUNT(lists); i++) {
        qs_simulator *made = NULL;
        qs_error err = {""};
        const qs_status status =
            qs_simulator_create(circuit, &(qs_options){.devices = lists[i]}, &made, &err);
        expect(status == QS_ERR_ARGUMENT && err.message[0] && !made,
               "the list \"%s\" gives status %d: \"%s\"", lists[i], status, err.message);
    }
    qs_circuit_destroy(circuit);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_follow_the_shares_in_the_order_of_the_list),
        cmocka_unit_test(the_smallest_share_still_gets_a_row),
        cmocka_unit_test(one_device_repeats_bit_for_bit),
        cmocka_unit_test(fixed_shares_repeat_bit_for_bit),
        cmocka_unit_test(bad_shares_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
