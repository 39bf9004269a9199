/* The derivative of each output of each row. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <stdlib.h>

static void check_jacobians(const model *m, shape size) {
    check_sample(sample_of_jacobians(m, size, QS_FLOAT64));
    check_sample(sample_of_jacobians(m, size, QS_FLOAT32));
}

TEST(of_probabilities_and_expectations_at_every_width) {
    for (size_t i = 0; i < N_WIDTHS; i++) {
        model *m = stock_medley(stock_widths[i], MIXED_OUTPUTS);
        check_jacobians(m, (shape){m->n_wires > 8 ? 2 : 19, 3, i % 2});
        model_free(m);
    }
}

TEST(of_the_state) {
    for (unsigned n_wires = 1; n_wires <= 6; n_wires++) {
        model *m = stock_medley(n_wires, THE_STATE);
        check_jacobians(m, (shape){.rows = 3, .per_row_weights = n_wires % 2});
        model_free(m);
    }
}

TEST(of_no_rows_and_of_one) {
    model *m = stock_classifier(2, 1);
    for (size_t i = 0; i < 4; i++)
        check_jacobians(m, (shape){.rows = i / 2, .per_row_weights = i % 2});
    model_free(m);
}

/* With one output a Jacobian has a gradient's shape, but shared weights still get no sum. */
TEST(of_one_output_with_inputs_alone_or_weights_alone) {
    for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
        model *m = model_new(1, "one rotation");
        model_rotate(m, "ry", model_parameter(m, kind, -3, 3), 0);
        model_output(m, 1, "Z0");
        sample *s = sample_of_jacobians(m, (shape){.rows = 5}, QS_FLOAT32);
        FOR_EACH_TARGET(t) {
            qs_simulator *simulator = simulator_on(t, m);
            check_call(simulator, s, BOTH_GRADS, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
}

/* Runs `check` on each device alone and on two splits, both without a cap and with one that forces
 * many chunks. */
static void for_each_choice(void (*check)(qs_simulator *, const sample *, const char *)) {
    const device_list machine = device_list_of_machine();
    const char *lists[DEVICE_LIST_SIZE + 2] = {machine.list, "cpu=1,cpu=2"};
    for (size_t i = 0; i < machine.count; i++)
        lists[2 + i] = machine.devices[i].name;
    model *m = stock_medley(3, MIXED_OUTPUTS);
    for (int capped = 0; capped < 2; capped++) {
        sample *s = sample_of_jacobians(m, (shape){2003, 7, capped}, QS_FLOAT32);
        for (size_t i = 0; i < 2 + machine.count; i++) {
            const qs_options options = {.devices = lists[i], .max_memory = capped ? 1 << 19 : 0};
            qs_simulator *simulator = simulator_with(&options, m);
            check(simulator, s, lists[i]);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
    }
    model_free(m);
}

typedef struct diary {
    size_t rows, rows_done;
    bool cancel, confused;
} diary;

static bool note(void *context, size_t rows_done, size_t rows) {
    diary *d = context;
    d->confused |= rows != d->rows || rows_done > rows || rows_done < d->rows_done;
    d->rows_done = rows_done;
    return !d->cancel;
}

static void check_progress(qs_simulator *simulator, const sample *s, const char *where) {
    call *c = call_new(s, BOTH_GRADS);
    diary d = {.rows = s->outputs.rows};
    c->batch.progress = note;
    c->batch.progress_context = &d;
    call_run(c, simulator, where);
    call_check(c, where);
    expect(!d.confused && d.rows_done == d.rows, "%s: progress ends at %zu of %zu rows%s", where,
           d.rows_done, d.rows, d.confused ? ", and had wrong counts" : "");
    free(report_take(simulator, d.rows, where).shards);

    d.cancel = true;
    expect_error(QS_ERR_CANCELLED, call_try(c, simulator, err), "cancel");
    free(report_take(simulator, d.rows, where).shards);
    call_free(c);
}

TEST(progress_and_the_report_count_the_callers_rows) {
    for_each_choice(check_progress);
}

static void check_errors(qs_simulator *simulator, const sample *s, const char *where) {
    call *c = call_new(s, BOTH_GRADS);
    const void *inputs = c->batch.inputs.data;
    const size_t first = 1717 * s->inputs.columns;
    call_set(c, inputs, first + 1, NAN);
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "row 1717", "column 1", "inputs");
    call_set(c, inputs, first, 0);
    call_set(c, inputs, first + 1, 0);
    expect_error(QS_ERR_ARGUMENT, call_try(c, simulator, err), "row 1717", "zero");
    call_free(c);
    check_call(simulator, s, WEIGHT_GRADS, where);
}

TEST(an_error_names_the_callers_row) {
    for_each_choice(check_errors);
}

TEST(jacobians_and_gradients_take_turns_on_one_simulator) {
    model *m = stock_medley(4, MIXED_OUTPUTS);
    const shape size = {.rows = 37, .period = 3};
    sample *samples[] = {sample_new(m, size, QS_FLOAT32), sample_of_jacobians(m, size, QS_FLOAT32)};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (size_t turn = 0; turn < 4; turn++)
            check_call(simulator, samples[turn % 2], BOTH_GRADS, t->name);
        qs_simulator_destroy(simulator);
    }
    sample_free(samples[0]);
    sample_free(samples[1]);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_probabilities_and_expectations_at_every_width),
        cmocka_unit_test(of_the_state),
        cmocka_unit_test(of_no_rows_and_of_one),
        cmocka_unit_test(of_one_output_with_inputs_alone_or_weights_alone),
        cmocka_unit_test(progress_and_the_report_count_the_callers_rows),
        cmocka_unit_test(an_error_names_the_callers_row),
        cmocka_unit_test(jacobians_and_gradients_take_turns_on_one_simulator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
