/* The ways in which the CPU runs a mixed program: its two plans, tiles, threads, checkpoints and
 * linearity. Results cannot show which one a call took, so the linker sends each job here. Every
 * call is also compared with the oracle. */
#include "base/threads.h"
#include "cpu/mixed/job.h"
#include "support/channel.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/random_model.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* What the latest job on a call's rows was like. */
typedef struct sighting {
    qs_state_shape shape;
    size_t threads, in_flight, n_slots, n_checkpoints;
    size_t n_loops, n_ops, n_axial, n_sparse;
    bool stashes, linear, has_prefix;
    size_t n_coefficients; /* of a row, by linearity */
} sighting;

static sighting seen;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(qs_mixed_job_run) __real_qs_mixed_job_run, __wrap_qs_mixed_job_run;

bool __wrap_qs_mixed_job_run(const qs_mixed_job *job, qs_mixed_function *function,
                             const qs_mixed_task *common, void *memory, double *totals) {
    const qs_mixed_linear_plan *linear = common->linear;
    if (!linear || job->swept == &linear->prefix)
        seen = (sighting){.shape = job->plan->schedule.shape,
                          .threads = job->threads,
                          .in_flight = job->in_flight,
                          .n_slots = job->n_slots,
                          .n_checkpoints = qs_mixed_checkpoints(job->swept, 0),
                          .n_loops = job->plan->schedule.loops.count,
                          .n_ops = job->swept->ops.count,
                          .stashes = job->stashes,
                          .linear = linear,
                          .has_prefix = linear && !linear->stateless,
                          .n_coefficients = linear ? linear->n_low * linear->n_high : 0};
    for (size_t l = 0; l < job->plan->schedule.loops.count; l++) {
        seen.n_axial += job->plan->schedule.loops.items[l].is_axial;
        seen.n_sparse += job->plan->schedule.loops.items[l].is_sparse;
    }
    return __real_qs_mixed_job_run(job, function, common, memory, totals);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The CPU's instruction sets are the first targets. */
#define FOR_EACH_CPU(t)                                                                            \
    for (const target *(t) = target_first(); (t) && (t)->isa; (t) = target_next(t))

static int restore_settings(void **state) {
    (void)state;
    return unsetenv("QSHARD_LINEAR") | unsetenv("QSHARD_TILE_BITS");
}

static void set(const char *name, const char *value) {
    assert_int_equal(setenv(name, value, 1), 0);
}

static qs_simulator *cpu_simulator(const target *t, const model *m, qs_options options) {
    options.devices = "cpu";
    qs_simulator *simulator = simulator_with(&options, m);
    set("QSHARD_CPU_ISA", t->isa);
    return simulator;
}

/* Checks one call on a new simulator. */
static sighting watch(const target *t, const sample *s, gradients wanted, qs_options options) {
    qs_simulator *simulator = cpu_simulator(t, s->model, options);
    seen = (sighting){0};
    check_call(simulator, s, wanted, t->name);
    expect(seen.threads, "%s, %s: no job was seen", t->name, s->model->name);
    qs_simulator_destroy(simulator);
    return seen;
}

static const qs_options ONE_THREAD = {.max_workers = 1};

TEST(one_row_takes_the_wide_plan_and_many_take_the_narrow_one) {
    model *m = stock_noisy_layers(5, 3, CONSTANT, 0.01);
    sample *one = sample_new(m, (shape){.rows = 1}, QS_FLOAT32);
    sample *many = sample_new(m, (shape){.rows = 32, .period = 1}, QS_FLOAT32);
    set("QSHARD_LINEAR", "0");
    FOR_EACH_CPU(t) {
        expect(watch(t, one, BOTH_GRADS, ONE_THREAD).shape.wide, "%s: one row is narrow", t->name);
        const sighting narrow = watch(t, many, BOTH_GRADS, ONE_THREAD);
        expect(!narrow.shape.wide, "%s: many rows are wide", t->name);
        expect(3 * narrow.n_loops < 2 * narrow.n_ops, "%s: %zu ops take %zu loops", t->name,
               narrow.n_ops, narrow.n_loops);
        expect(narrow.n_axial >= 10 && narrow.stashes, "%s: %zu loops are axial, or none stashes",
               t->name, narrow.n_axial);
    }
    sample_free(one);
    sample_free(many);
    model_free(m);
}

static const flavour flavours[] = {
    {.name = "noise and CNOTs",
     .gates = WORDS("rx", "ry", "rz", "h", "cx", "cx", "cz", "swap"),
     .n_gates = 50,
     .channel_percent = 25,
     .repeat_percent = 20},
    {.name = "noise and matrices",
     .n_gates = 12,
     .channel_percent = 30,
     .unitary_percent = 30,
     .control_percent = 15,
     .max_controls = 1},
    {.name = "noisy starts",
     .n_gates = 12,
     .channel_percent = 25,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
};

/* The smallest tiles have two wires beside the parked ones, so most ops begin a pass. */
TEST(tiles_give_the_same_results) {
    size_t n_tiled = 0;
    set("QSHARD_TILE_BITS", "5");
    for (size_t number = 0; number < 2 * COUNT(flavours); number++) {
        model *m = random_model(&flavours[number / 2], number, 5, 0);
        sample *s =
            sample_new(m, (shape){.rows = 2, .period = 1, .per_row_weights = number % 3 == 2},
                       number % 2 ? QS_FLOAT32 : QS_FLOAT64);
        FOR_EACH_CPU(t) {
            n_tiled += qs_is_tiled(watch(t, s, BOTH_GRADS, ONE_THREAD).shape);
            n_tiled += qs_is_tiled(watch(t, s, NO_GRADS, ONE_THREAD).shape);
        }
        sample_free(s);
        model_free(m);
    }
    expect(n_tiled >= 2 * COUNT(flavours), "only %zu calls were tiled", n_tiled);
}

/* So few gates that the supports of the ket and of the bra are both small in the same loops. */
static model *shallow(unsigned seed) {
    static const char *const rotations[] = {"rx", "ry", "rz"};
    model *m = model_new(5, "shallow %u", seed);
    rng r = {seed};
    const angle x = model_input(m), w[] = {model_weight(m), model_weight(m)};
    const angle strengths[] = {model_constant(m, 0.1), model_constant(m, 1),
                               model_parameter(m, WEIGHT, 0.1, 0.3)};
    for (unsigned q = 0; q < m->n_wires; q++)
        model_rotate(m, rotations[rng_below(&r, 3)], x, q);
    for (unsigned i = 0; i < 7 + seed % 6; i++) {
        const wire_list pair = stock_wires(&r, m->n_wires, 2);
        model_couple(m, rng_below(&r, 3) ? "cx" : "cz", pair.at[0], pair.at[1]);
        model_rotate(m, rotations[rng_below(&r, 3)], i == 1 && seed % 2 ? x : w[i % 2],
                     pair.at[i % 2]);
        model_noise(m, rng_below(&r, 2) ? "amplitude_damping" : "depolarizing",
                    strengths[rng_below(&r, 4) ? 0 : 1 + seed / 2 % 2], pair.at[rng_below(&r, 2)]);
    }
    for (unsigned q = 0; q < m->n_wires; q++) {
        pauli_string string = {""};
        pauli_append(&string, "XYZZ"[rng_below(&r, 4)], q);
        model_output(m, 1, string.text);
    }
    return m;
}

TEST(sparse_loops_give_the_same_results) {
    size_t n_sparse[2] = {0};
    for (unsigned seed = 0; seed < 16; seed++) {
        model *m = shallow(seed);
        for (unsigned way = 0; way < 3; way++) {
            sample *s = sample_new(m, (shape){.rows = way == 1 ? 16 : 1, .period = 1},
                                   seed % 3 ? QS_FLOAT32 : QS_FLOAT64);
            set("QSHARD_LINEAR", way == 2 ? "1" : "0");
            FOR_EACH_CPU(t) {
                const sighting own = watch(t, s, BOTH_GRADS, ONE_THREAD);
                n_sparse[own.shape.wide] += own.n_sparse;
            }
            sample_free(s);
        }
        model_free(m);
    }
    expect(n_sparse[false] > 50 && n_sparse[true] > 50,
           "only %zu narrow and %zu wide loops are sparse", n_sparse[false], n_sparse[true]);
}

static void expect_close(const call *a, const call *b, qs_matrix of_a, qs_matrix of_b) {
    double largest = 0;
    for (size_t i = 0; i < of_a.rows * of_a.columns; i++) {
        expect_near(call_get(a, of_a.data, i), call_get(b, of_b.data, i), 1e-12);
        largest = fmax(largest, fabs(call_get(a, of_a.data, i)));
    }
    expect(largest > 1e-4, "the results are all but zero");
}

/* This state is too large for the oracle's gradients, so one thread without tiles stands in. */
TEST(threads_share_the_tiles_of_one_row) {
    model *m = stock_noisy_layers(8, 3, INPUT, 0.02);
    model_probs(m, wire_range(0, 8));
    sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT64);
    FOR_EACH_CPU(t) {
        call *calls[2];
        for (unsigned tiled = 0; tiled < 2; tiled++) {
            set("QSHARD_TILE_BITS", tiled ? "11" : "15");
            qs_simulator *simulator = cpu_simulator(t, m, (qs_options){.max_workers = 1 + tiled});
            calls[tiled] = call_new(s, BOTH_GRADS);
            call_run(calls[tiled], simulator, t->name);
            qs_simulator_destroy(simulator);
            expect(qs_is_tiled(seen.shape) == tiled && seen.threads == qs_max_threads(1 + tiled),
                   "%s: %zu threads take tiles of %u wires", t->name, seen.threads,
                   seen.shape.tile_wires);
        }
        const qs_batch *a = &calls[0]->batch, *b = &calls[1]->batch;
        expect_close(calls[0], calls[1], a->outputs, b->outputs);
        expect_close(calls[0], calls[1], a->input_grads, b->input_grads);
        expect_close(calls[0], calls[1], a->weight_grads, b->weight_grads);
        call_free(calls[0]);
        call_free(calls[1]);
    }
    sample_free(s);
    model_free(m);
}

/* The cap that a refused call asks for. */
static size_t least_cap(const target *t, const sample *s) {
    qs_simulator *simulator = cpu_simulator(t, s->model, (qs_options){.max_memory = 1});
    call *c = call_new(s, BOTH_GRADS);
    qs_failure failure = {0};
    c->batch.failure = &failure;
    expect_error(QS_ERR_MEMORY, call_try(c, simulator, err), "max_memory");
    call_free(c);
    qs_simulator_destroy(simulator);
    return failure.memory_needed;
}

TEST(a_tight_cap_takes_the_wide_plan_and_few_checkpoints) {
    model *m = stock_noisy_layers(5, 8, INPUT, 0.02);
    sample *s = sample_new(m, (shape){.rows = 16, .period = 1}, QS_FLOAT32);
    FOR_EACH_CPU(t) {
        const sighting roomy = watch(t, s, BOTH_GRADS, ONE_THREAD);
        expect(roomy.n_slots == roomy.n_checkpoints, "%s: only %zu slots", t->name, roomy.n_slots);
        const size_t cap = least_cap(t, s);
        const sighting tight = watch(t, s, BOTH_GRADS, (qs_options){.max_memory = cap});
        expect(tight.shape.wide && tight.threads == 1 && 4 * tight.n_slots < tight.n_checkpoints,
               "%s: %zu slots for %zu checkpoints", t->name, tight.n_slots, tight.n_checkpoints);
    }
    sample_free(s);
    model_free(m);
}

/* Without a stash, every axial op is undone. */
TEST(a_tight_cap_has_no_stash) {
    model *m = stock_noisy_layers(5, 3, CONSTANT, 0.02);
    sample *s = sample_new(m, (shape){.rows = 1}, QS_FLOAT64);
    FOR_EACH_CPU(t) {
        const sighting tight = watch(t, s, BOTH_GRADS, (qs_options){.max_memory = least_cap(t, s)});
        expect(tight.n_axial && !tight.stashes, "%s: no axial op is undone", t->name);
    }
    sample_free(s);
    model_free(m);
}

/* The heap also has the compiled program, which the cap does not count. The tightest cap shows how
 * much that is. */
TEST(the_heap_stays_within_any_cap) {
    model *m = stock_noisy_layers(5, 4, CONSTANT, 0.3);
    sample *s = sample_new(m, (shape){.rows = 100, .period = 1}, QS_FLOAT32);
    const target *t = target_first();
    const size_t least = least_cap(t, s);
    size_t uncounted = 0, n_linear = 0;
    for (size_t cap = least; cap < 12 * least; cap += cap / 4) {
        call *c = call_new(s, BOTH_GRADS);
        qs_simulator *simulator = cpu_simulator(t, m, (qs_options){.max_memory = cap});
        heap_watch(HEAP_NEVER_FAIL);
        call_run(c, simulator, t->name);
        const size_t held = heap_stop().live_bytes;
        uncounted = cap == least ? held - qs_min(held, cap) + least / 8 : uncounted;
        expect(held <= cap + uncounted, "%zu bytes are held under a cap of %zu", held, cap);
        n_linear += seen.linear;
        call_check(c, t->name);
        qs_simulator_destroy(simulator);
        call_free(c);
    }
    expect(n_linear, "no cap had room for linearity");
    sample_free(s);
    model_free(m);
}

TEST(many_rows_go_by_linearity_and_skip_the_digits_that_no_start_has) {
    model *m = stock_noisy_layers(5, 3, CONSTANT, 0.05);
    sample *few = sample_new(m, (shape){.rows = 2, .period = 1}, QS_FLOAT32);
    sample *many = sample_new(m, (shape){.rows = 20011, .period = 3}, QS_FLOAT32);
    FOR_EACH_CPU(t) {
        expect(!watch(t, few, BOTH_GRADS, ONE_THREAD).linear, "%s: two rows are linear", t->name);
        for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
            const sighting own = watch(t, many, wanted, (qs_options){0});
            expect(own.linear && own.n_coefficients == 243, "%s: a row has %zu coefficients",
                   t->name, own.n_coefficients);
        }
    }
    sample_free(few);
    sample_free(many);
    model_free(m);
}

TEST(linearity_serves_every_entrance_with_and_without_tiles) {
    set("QSHARD_LINEAR", "1");
    for (unsigned number = 0; number < 6; number++) {
        const unsigned kind = number / 2;
        model *m = stock_noisy_entrance(kind);
        sample *s =
            sample_new(m, (shape){.rows = 37, .period = 2}, number % 2 ? QS_FLOAT32 : QS_FLOAT64);
        set("QSHARD_TILE_BITS", kind == 2 ? "5" : "15");
        FOR_EACH_CPU(t) {
            for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
                const sighting own = watch(t, s, wanted, (qs_options){0});
                expect(own.linear && own.has_prefix == (kind < 2), "%s, %s: the wrong method",
                       t->name, m->name);
            }
        }
        sample_free(s);
        model_free(m);
    }
}

TEST(shots_in_float32_take_one_plan_for_any_rows) {
    for (unsigned n_wires = 4; n_wires <= 5; n_wires++) {
        model *m = stock_noisy_layers(n_wires, 2, CONSTANT, 0.05);
        for (size_t rows = 1; rows <= 33; rows += 32) {
            sample *s = sample_unanswered(m, (shape){.rows = rows, .period = 1}, QS_FLOAT32);
            FOR_EACH_CPU(t) {
                qs_simulator *simulator = cpu_simulator(t, m, ONE_THREAD);
                shots_check(simulator, s, seeded(rows), 20, t->name);
                expect(seen.shape.wide == (n_wires == 5), "%s: the wrong plan", t->name);
                qs_simulator_destroy(simulator);
            }
            sample_free(s);
        }
        model_free(m);
    }
}

static bool cancel(void *context, size_t rows_done, size_t rows) {
    (void)context;
    (void)rows_done;
    (void)rows;
    return false;
}

TEST(a_call_can_be_cancelled_within_a_row) {
    model *m = stock_noisy_layers(9, 3, CONSTANT, 0.01);
    sample *s = sample_unanswered(m, (shape){.rows = 1}, QS_FLOAT32);
    qs_simulator *simulator = cpu_simulator(target_first(), m, (qs_options){0});
    call *c = call_new(s, NO_GRADS);
    c->batch.progress = cancel;
    seen = (sighting){0};
    assert_int_equal(call_try(c, simulator, NULL), QS_ERR_CANCELLED);
    expect(seen.threads && isnan(call_get(c, c->batch.outputs.data, 0)), "the row ran to its end");
    call_free(c);
    qs_simulator_destroy(simulator);
    sample_free(s);
    model_free(m);
}

TEST(the_caller_keeps_its_subnormal_numbers) {
    model *m = stock_noisy_layers(2, 2, CONSTANT, 0.01);
    sample *s = sample_new(m, (shape){.rows = 1}, QS_FLOAT64);
    (void)watch(target_first(), s, BOTH_GRADS, ONE_THREAD);
    sample_free(s);
    model_free(m);
    volatile double least = DBL_MIN;
    assert_true(least / 2 > 0);
}

TEST(each_allocation_may_fail) {
    model *m = stock_noisy_entrance(1);
    sample *s = sample_new(m, (shape){.rows = 17, .period = 1}, QS_FLOAT32);
    const target *t = target_first();
    set("QSHARD_LINEAR", "1");
    size_t refusals = 0;
    for (size_t failing = 0, count = 1; failing < count; failing++) {
        qs_simulator *simulator = cpu_simulator(t, m, ONE_THREAD);
        call *c = call_new(s, BOTH_GRADS);
        heap_watch(failing);
        const qs_status status = call_try(c, simulator, NULL);
        qs_simulator_destroy(simulator);
        const heap_report heap = heap_stop();
        count = qs_max(count, heap.allocations + (heap.allocations > failing));
        expect(!heap.live_blocks && (status == QS_OK || status == QS_ERR_MEMORY),
               "allocation %zu fails: status %d, and %zu bytes leak", failing, status,
               heap.live_bytes);
        if (status == QS_OK)
            call_check(c, t->name);
        refusals += status != QS_OK;
        call_free(c);
    }
    expect(refusals > 10, "only %zu calls were refused", refusals);
    sample_free(s);
    model_free(m);
}

#define WITH_SETTINGS(test) cmocka_unit_test_teardown(test, restore_settings)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_SETTINGS(one_row_takes_the_wide_plan_and_many_take_the_narrow_one),
        WITH_SETTINGS(tiles_give_the_same_results),
        WITH_SETTINGS(sparse_loops_give_the_same_results),
        WITH_SETTINGS(threads_share_the_tiles_of_one_row),
        WITH_SETTINGS(a_tight_cap_takes_the_wide_plan_and_few_checkpoints),
        WITH_SETTINGS(a_tight_cap_has_no_stash),
        WITH_SETTINGS(the_heap_stays_within_any_cap),
        WITH_SETTINGS(many_rows_go_by_linearity_and_skip_the_digits_that_no_start_has),
        WITH_SETTINGS(linearity_serves_every_entrance_with_and_without_tiles),
        WITH_SETTINGS(shots_in_float32_take_one_plan_for_any_rows),
        WITH_SETTINGS(a_call_can_be_cancelled_within_a_row),
        WITH_SETTINGS(the_caller_keeps_its_subnormal_numbers),
        WITH_SETTINGS(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
