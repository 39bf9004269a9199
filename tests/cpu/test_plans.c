/* Which of its two plans the CPU takes for a narrow circuit, and how much of the state a plan's
 * loops visit. Results cannot show either, so the linker sends the functions that run a chunk here.
 * Every call is also compared with the oracle. */
#include "cpu/call.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/shots.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdlib.h>
#include <string.h>

/* What the plan of the latest chunk was like. */
typedef struct sighting {
    bool wide;
    size_t lanes;
    size_t n_term_groups;
    size_t term_visits; /* of all term groups together */
    size_t op_visits;   /* the most of a single op under conditions */
} sighting;

static sighting seen;

static void look_at(const qs_cpu_call *cpu_call) {
    const qs_cpu_plan *plan = cpu_call->plan;
    const qs_op *ops = plan->wide ? plan->tiling.ops.items : cpu_call->chunk->program->ops.items;
    seen = (sighting){.wide = plan->wide,
                      .lanes = plan->body->lanes,
                      .n_term_groups = plan->term_groups.list.count};
    for (size_t g = 0; g < seen.n_term_groups; g++)
        seen.term_visits += plan->term_groups.list.items[g].walk.count;
    for (size_t i = 0; i < plan->groups.ops.count; i++)
        if (ops[plan->groups.ops.items[i].op].n_conditions)
            seen.op_visits = qs_max(seen.op_visits, plan->groups.ops.items[i].walk.count);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(qs_cpu_narrow_run) __real_qs_cpu_narrow_run, __wrap_qs_cpu_narrow_run;
__typeof__(qs_cpu_wide_run) __real_qs_cpu_wide_run, __wrap_qs_cpu_wide_run;

void __wrap_qs_cpu_narrow_run(qs_cpu_call *cpu_call) {
    look_at(cpu_call);
    __real_qs_cpu_narrow_run(cpu_call);
}

void __wrap_qs_cpu_wide_run(qs_cpu_call *cpu_call) {
    look_at(cpu_call);
    __real_qs_cpu_wide_run(cpu_call);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum { MANY_ROWS = 32 }; /* whole vectors, with every instruction set */

/* One row and many rows of a model, in one precision. */
typedef struct batches {
    sample *one, *many;
} batches;

typedef void plan_check(const target *t, batches rows);

/* With every instruction set and in both precisions. Frees the model. */
static void on_each_cpu(model *m, plan_check *check) {
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        const batches rows = {sample_new(m, (shape){.rows = 1}, precision),
                              sample_new(m, (shape){.rows = MANY_ROWS, .period = 1}, precision)};
        FOR_EACH_TARGET(t) {
            if (t->isa)
                check(t, rows);
        }
        sample_free(rows.one);
        sample_free(rows.many);
    }
    model_free(m);
}

static qs_simulator *one_thread(const target *t, const model *m, size_t max_memory) {
    qs_simulator *simulator = simulator_with(
        &(qs_options){.devices = "cpu", .max_workers = 1, .max_memory = max_memory}, m);
    assert_int_equal(setenv("QSHARD_CPU_ISA", t->isa, 1), 0);
    return simulator;
}

static sighting watch(qs_simulator *simulator, const sample *s, const target *t) {
    seen = (sighting){0};
    check_call(simulator, s, BOTH_GRADS, t->name);
    expect(seen.lanes, "%s: no chunk was seen", t->name);
    return seen;
}

static model *layers(unsigned n_wires) {
    model *m = stock_generic(n_wires, "two scrambles");
    rng r = {n_wires};
    stock_scramble(m, &r);
    stock_probe(m, &r);
    return m;
}

/* With only two lanes, the wide plan gains nothing. */
static void check_choice(const target *t, batches rows) {
    const model *m = rows.one->model;
    qs_simulator *simulator = one_thread(t, m, 0);
    for (int round = 0; round < 2; round++) {
        const sighting one = watch(simulator, rows.one, t);
        expect(one.wide == (m->n_wires >= QS_MIN_TILE_BITS && one.lanes > 2),
               "%s, %u wires, %zu lanes: one row takes the wrong plan", t->name, m->n_wires,
               one.lanes);
        expect(!watch(simulator, rows.many, t).wide, "%s, %u wires: many rows take the wide plan",
               t->name, m->n_wires);
    }
    qs_simulator_destroy(simulator);
}

TEST(one_row_takes_the_wide_plan_and_many_take_the_narrow_one) {
    static const unsigned widths[] = {QS_MIN_TILE_BITS - 1, 9, NARROW_WIRES};
    for (size_t i = 0; i < COUNT(widths); i++)
        on_each_cpu(layers(widths[i]), check_choice);
}

static void check_three_rows(const target *t, batches rows) {
    qs_simulator *simulator = one_thread(t, rows.one->model, 0);
    const size_t lanes = watch(simulator, rows.one, t).lanes;
    if (lanes == 8) {
        sample *s =
            sample_new(rows.one->model, (shape){.rows = 3, .period = 1}, rows.one->precision);
        expect(watch(simulator, s, t).wide, "%s: three rows take the narrow plan", t->name);
        sample_free(s);
    }
    qs_simulator_destroy(simulator);
}

/* Excitations leave lanes of the wide plan idle, but most of a molecule's work is its terms. */
TEST(few_rows_of_a_molecule_take_the_wide_plan) {
    enum { OCCUPIED = 4, DOUBLE_EXCITATION = 1 };
    model *m = model_new(NARROW_WIRES, "a molecule");
    rng r = {NARROW_WIRES};
    const angle a = model_weight(m);
    for (unsigned wire = 0; wire < OCCUPIED; wire++)
        model_step(m, (step){.gate = "x", .wires = {wire}});
    for (unsigned i = 0; i < 90; i++) {
        const wire_list from = stock_wires(&r, OCCUPIED, 2);
        const wire_list to = stock_wires(&r, NARROW_WIRES - OCCUPIED, 2);
        model_step(
            m, (step){.excitation = &textbook_excitations[DOUBLE_EXCITATION],
                      .wires = {from.at[0], from.at[1], OCCUPIED + to.at[0], OCCUPIED + to.at[1]},
                      .angles = {a}});
    }
    model_output(m, 1, "Z0");
    for (int i = 0; i < 90; i++)
        model_plus(m, 0.1, stock_paulis(&r, NARROW_WIRES, "XZ").text);
    on_each_cpu(m, check_three_rows);
}

static void check_shots(const target *t, batches rows) {
    qs_simulator *simulator = one_thread(t, rows.one->model, 0);
    shots_check(simulator, rows.one, seeded(1), 20, t->name);
    expect(seen.wide == (rows.one->precision == QS_FLOAT64 && seen.lanes > 2),
           "%s, %s: one row's shots take the wrong plan", t->name,
           precision_name(rows.one->precision));
    shots_check(simulator, rows.many, seeded(1), 20, t->name);
    assert_false(seen.wide);
    qs_simulator_destroy(simulator);
}

/* In float32, the rounding of another plan would turn a few shots. */
TEST(only_in_float64_does_the_plan_for_shots_depend_on_the_rows) {
    on_each_cpu(layers(NARROW_WIRES), check_shots);
}

/* The cap that the refusal of a cap of one byte asks for. */
static size_t least_cap(const target *t, const sample *s) {
    static const char words[] = "one row needs ";
    qs_simulator *simulator = one_thread(t, s->model, 1);
    call *c = call_new(s, BOTH_GRADS);
    qs_error err = {""};
    assert_int_equal(call_try(c, simulator, &err), QS_ERR_MEMORY);
    call_free(c);
    qs_simulator_destroy(simulator);
    const char *at = strstr(err.message, words);
    expect(at, "%s: \"%s\"", t->name, err.message);
    return strtoull(at + strlen(words), NULL, 10);
}

/* Runs `s` before and after a call of `other`, and returns whether it took the wide plan. */
static bool check_repeat(const target *t, size_t cap, const sample *s, const sample *other) {
    qs_simulator *simulator = one_thread(t, s->model, cap);
    call *before = call_new(s, BOTH_GRADS), *after = call_new(s, BOTH_GRADS);
    call_run(before, simulator, t->name);
    (void)watch(simulator, other, t);
    check_call(simulator, s, NO_GRADS, t->name);
    call_run(after, simulator, t->name);
    call_check(after, t->name);
    expect(calls_match(before, after), "%s: under a cap of %zu the bits change", t->name, cap);
    call_free(before);
    call_free(after);
    qs_simulator_destroy(simulator);
    return seen.wide;
}

static void check_caps(const target *t, batches rows) {
    const size_t least = least_cap(t, rows.one);
    assert_int_equal(least_cap(t, rows.many), least);
    assert_false(check_repeat(t, least, rows.one, rows.many));
    for (size_t cap = least; cap < 2 * least; cap += least / 8) {
        (void)check_repeat(t, cap, rows.one, rows.many);
        assert_false(check_repeat(t, cap, rows.many, rows.one));
    }
    const bool wide = check_repeat(t, 8 * least, rows.one, rows.many);
    expect(wide == (seen.lanes > 2), "%s: a roomy cap changes the plan", t->name);
}

TEST(the_least_cap_serves_any_rows_and_no_cap_lets_other_calls_change_the_bits) {
    on_each_cpu(layers(9), check_caps);
}

enum { WIRES = 11, CONTROLS = 3, X_MASKS = 2 };

static void check_visits(const target *t, batches rows) {
    qs_simulator *simulator = one_thread(t, rows.one->model, 0);
    const sighting both[] = {watch(simulator, rows.one, t), watch(simulator, rows.many, t)};
    qs_simulator_destroy(simulator);
    expect(both[0].wide || both[0].lanes == 2, "%s: the wide plan is not seen", t->name);
    for (const sighting *s = both; s < both + COUNT(both); s++) {
        const size_t pairs = ((size_t)1 << WIRES) / (s->wide ? s->lanes : 1) / 2;
        assert_int_equal(s->op_visits, pairs >> CONTROLS);
        assert_int_equal(s->n_term_groups, X_MASKS);
        assert_int_equal(s->term_visits, X_MASKS * pairs);
    }
}

/* Wire q is on bit q, so the controls and the X masks have no lane bits. */
TEST(conditions_save_visits_and_terms_with_one_x_mask_share_them) {
    model *m = model_new(WIRES, "a gate under three controls");
    for (unsigned wire = 0; wire < WIRES; wire++)
        model_rotate(m, "ry", model_constant(m, 1 + 0.1 * wire), wire);
    model_step(m, (step){.gate = "rx",
                         .wires = {5},
                         .angles = {model_weight(m)},
                         .controls = {{6, 1}, {8, 0}, {10, 1}},
                         .n_controls = CONTROLS});
    model_output(m, 1, "Z5");
    for (unsigned wire = 0; wire < WIRES; wire++) {
        pauli_string single = {"X5"}, both = {"Y5 X6"};
        pauli_append(&single, 'Z', wire == 5 ? 0 : wire);
        pauli_append(&both, 'Z', wire == 5 || wire == 6 ? 1 : wire);
        model_plus(m, 0.3, single.text);
        model_plus(m, -0.2, both.text);
    }
    on_each_cpu(m, check_visits);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row_takes_the_wide_plan_and_many_take_the_narrow_one),
        cmocka_unit_test(few_rows_of_a_molecule_take_the_wide_plan),
        cmocka_unit_test(only_in_float64_does_the_plan_for_shots_depend_on_the_rows),
        cmocka_unit_test(the_least_cap_serves_any_rows_and_no_cap_lets_other_calls_change_the_bits),
        cmocka_unit_test(conditions_save_visits_and_terms_with_one_x_mask_share_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
