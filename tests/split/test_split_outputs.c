/* Starts, unitaries and each kind of result, with rows split over devices and cut into chunks. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The rows' states, in float32 and without gradients, take more than the cap. */
enum { WIRES = 8, ROWS = 601, CAP = 1 << 20 };

typedef void split_check(qs_simulator *simulator, const sample *s, const char *where);

/* Runs `check` under each way of splitting the rows, and then frees the sample. */
static void for_each_split(sample *s, split_check *check) {
    const device_list machine = device_list_of_machine();
    char shares[DEVICE_LIST_SIZE * 40] = "cpu=2";
    for (size_t i = 0; i < machine.count; i++) {
        const size_t used = strlen(shares);
        (void)snprintf(shares + used, sizeof shares - used, ",%.31s=%zu", machine.devices[i].name,
                       i + 1);
    }
    const qs_options choices[] = {{.devices = "cpu,cpu"},
                                  {.devices = "auto"},
                                  {.devices = machine.list},
                                  {.devices = shares},
                                  {.devices = "cpu", .max_memory = CAP},
                                  {.devices = machine.list, .max_memory = CAP}};
    for (size_t i = 0; i < COUNT(choices); i++) {
        qs_simulator *simulator = simulator_with(&choices[i], s->model);
        check(simulator, s, choices[i].devices);
        const report said = report_take(simulator, s->outputs.rows, choices[i].devices);
        expect(said.n_failures == 0, "%s: %s", choices[i].devices, said.failures->failure);
        free(said.shards);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
}

/* Per-row weights in the best precision that all devices have, and shared ones in float32. */
static void check_splits(model *m, size_t rows, sample *(*make)(const model *, shape, qs_precision),
                         split_check *check) {
    const device_list machine = device_list_of_machine();
    for_each_split(make(m, (shape){rows, 7, true}, device_list_precision(&machine)), check);
    for_each_split(make(m, (shape){rows, 7, false}, QS_FLOAT32), check);
    model_free(m);
}

static void check_values(qs_simulator *simulator, const sample *s, const char *where) {
    check_call(simulator, s, s->of_jacobians ? INPUT_GRADS : NO_GRADS, where);
    check_call(simulator, s, BOTH_GRADS, where);
}

TEST(probabilities_and_expectations_are_the_oracles) {
    check_splits(stock_medley(WIRES, MIXED_OUTPUTS), ROWS, sample_new, check_values);
}

TEST(states_are_the_oracles) {
    check_splits(stock_medley(WIRES, THE_STATE), ROWS / 3, sample_new, check_values);
}

TEST(jacobians_are_the_oracles) {
    check_splits(stock_medley(WIRES, MIXED_OUTPUTS), ROWS / 7, sample_of_jacobians, check_values);
}

static void check_shots(qs_simulator *simulator, const sample *s, const char *where) {
    shots_check(simulator, s, (qs_shots){.seeded = true, .seed = 5, .first_row = 1000}, 37, where);
}

TEST(shots_are_the_oracles) {
    check_splits(stock_medley(WIRES, NO_OUTPUTS), ROWS, sample_unanswered, check_shots);
}

static void check_same_shots(const char *device, const sample *s) {
    enum { SHOTS = 400 };
    char twice[80];
    (void)snprintf(twice, sizeof twice, "%s=3,%s=1", device, device);
    const qs_options choices[] = {{.devices = device},
                                  {.devices = device, .max_workers = 1},
                                  {.devices = device, .max_memory = CAP},
                                  {.devices = twice}};
    uint64_t *runs[COUNT(choices)];
    for (size_t i = 0; i < COUNT(choices); i++) {
        qs_simulator *simulator = simulator_with(&choices[i], s->model);
        runs[i] = shots_take(simulator, s, seeded(5), SHOTS, device);
        expect(memcmp(runs[i], runs[0], s->outputs.rows * SHOTS * sizeof **runs) == 0,
               "%s, %u wires: choice %zu changes the outcomes", device, s->model->n_wires, i);
        qs_simulator_destroy(simulator);
    }
    for (size_t i = 0; i < COUNT(choices); i++)
        free(runs[i]);
}

TEST(one_device_gives_the_same_float32_shots_however_it_works) {
    const device_list machine = device_list_of_machine();
    for (int wide = 0; wide < 2; wide++) {
        model *m = stock_medley(wide ? 14 : WIRES, NO_OUTPUTS);
        sample *s = sample_unanswered(m, (shape){.rows = wide ? 11 : ROWS}, QS_FLOAT32);
        for (size_t i = 0; i < machine.count; i++)
            check_same_shots(machine.devices[i].name, s);
        sample_free(s);
        model_free(m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probabilities_and_expectations_are_the_oracles),
        cmocka_unit_test(states_are_the_oracles),
        cmocka_unit_test(jacobians_are_the_oracles),
        cmocka_unit_test(shots_are_the_oracles),
        cmocka_unit_test(one_device_gives_the_same_float32_shots_however_it_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
