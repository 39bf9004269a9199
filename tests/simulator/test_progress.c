/* The progress callback: what it is told, on which thread, and how it stops a call. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct progress_log {
    pthread_t caller;
    size_t rows;
    bool cancel; /* whether to cancel at the first report */
    size_t reports, rows_done;
    const char *complaint;
} progress_log;

static bool note(void *context, size_t rows_done, size_t rows) {
    progress_log *d = context;
    if (!pthread_equal(pthread_self(), d->caller))
        d->complaint = "comes on another thread";
    else if (rows != d->rows || rows_done > rows)
        d->complaint = "has the wrong total";
    else if (rows_done < d->rows_done)
        d->complaint = "goes backwards";
    else if (d->cancel && d->reports > 0)
        d->complaint = "comes after the call was cancelled";
    d->reports++;
    d->rows_done = rows_done;
    return !d->cancel;
}

static size_t count_rows_written(const call *c) {
    const float *outputs = c->batch.outputs.data;
    size_t count = 0;
    for (size_t row = 0; row < c->batch.outputs.rows; row++)
        count += !isnan(outputs[row * c->batch.outputs.columns]);
    return count;
}

typedef struct outcome {
    size_t reports, rows_written;
} outcome;

/* Makes a call with a callback, and checks what must hold of every such call. */
static outcome follow(qs_simulator *simulator, const model *m, size_t rows, bool cancel,
                      const char *where) {
    sample *s = sample_new(m, (shape){.rows = rows, .period = 3}, QS_FLOAT32);
    call *c = call_new(s, BOTH_GRADS);
    progress_log d = {.caller = pthread_self(), .rows = rows, .cancel = cancel};
    c->batch.progress = note;
    c->batch.progress_context = &d;
    if (cancel) {
        qs_error err = {""};
        const qs_status status = qs_simulator_run(simulator, &c->batch, &err);
        expect(status == QS_ERR_CANCELLED && mentions(err.message, "cancel"),
               "%s, %zu rows: status %d: \"%s\"", where, rows, status, err.message);
    } else {
        call_run(c, simulator, where);
        call_check(c, where);
        expect(d.reports > 0 && d.rows_done == rows, "%s: %zu reports end at %zu of %zu rows",
               where, d.reports, d.rows_done, rows);
    }
    expect(!d.complaint, "%s, %zu rows: a report %s", where, rows, d.complaint);
    const outcome result = {d.reports, count_rows_written(c)};
    call_free(c);
    sample_free(s);
    return result;
}

static void check_progress(const char *devices) {
    model *m = stock_laborious();
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = devices}, m);
    /* Reports come by the clock, so the batch grows until it lasts for a few of them. It must do so
     * twice, because a small call lasts that long if it has to open a device. */
    size_t rows = 1;
    for (unsigned long_calls = 0; long_calls < 2;) {
        long_calls = follow(simulator, m, rows, false, devices).reports < 3 ? 0 : long_calls + 1;
        rows *= long_calls ? 1 : 4;
        expect(rows <= LABORIOUS_MAX_ROWS, "%s: a long call has too few reports", devices);
    }

    /* The first call of a new simulator knows nothing of its devices' speeds. */
    qs_simulator *fresh = simulator_with(&(qs_options){.devices = devices}, m);
    qs_simulator *simulators[] = {simulator, fresh};
    const size_t many = rows < 4096 ? 65536 : 16 * rows;
    for (size_t i = 0; i < COUNT(simulators); i++) {
        const size_t written = follow(simulators[i], m, many, true, devices).rows_written;
        expect(written < many, "%s: a cancelled call ran all of its %zu rows", devices, many);
        free(report_take(simulators[i], simulators[i] == fresh ? 0 : rows, devices).shards);
        follow(simulators[i], m, 37, false, devices);
        qs_simulator_destroy(simulators[i]);
    }
    model_free(m);
}

TEST(a_call_on_one_device_reports_and_can_be_cancelled) {
    const device_list machine = device_list_of_machine();
    for (size_t i = 0; i < machine.count; i++)
        check_progress(machine.devices[i].name);
}

TEST(a_call_on_several_devices_reports_and_can_be_cancelled) {
    check_progress("cpu,cpu,cpu");
    check_progress("cpu=2,cpu=1");
    check_progress("auto");
    const device_list machine = device_list_of_machine();
    if (machine.count > 1)
        check_progress(machine.list);
}

TEST(the_cpu_can_be_cancelled_within_a_wide_row) {
    model *m = model_new(NARROW_WIRES + 1, "one wide row");
    for (unsigned wire = 0; wire < m->n_wires; wire++)
        model_fixed(m, "h", wire);
    model_rotate(m, "rz", model_weight(m), 0);
    stock_probe(m, &(rng){0});
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "cpu"}, m);
    assert_int_equal(follow(simulator, m, 1, true, "cpu").rows_written, 0);
    assert_int_equal(follow(simulator, m, 1, false, "cpu").rows_written, 1);
    qs_simulator_destroy(simulator);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_on_one_device_reports_and_can_be_cancelled),
        cmocka_unit_test(a_call_on_several_devices_reports_and_can_be_cancelled),
        cmocka_unit_test(the_cpu_can_be_cancelled_within_a_wide_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
