/* None of the ways in which a device saves work mixes the small half of a tangent's state with the
 * large one, or loses it. The linker sends some of the library's inner functions here, which shows
 * that each way is really taken. */
#include "compile/compile.h"
#include "compile/linear.h"
#include "cpu/schedule/gate_group.h"
#include "gpu/runtime/shortcut.h"
#include "support/check.h"
#include "support/derivative.h"
#include "support/expect.h"
#include "support/stock.h"

#include <stdlib.h>

/* What a call has used. */
enum { REAL_STATE = 1, LINEAR_FORM = 2, GRID = 4, TWIN_BLOCK = 8, PHASE_TABLE = 16 };
static _Atomic unsigned used;
static bool bars_linear_form;

#define WRAP(function)                                                                             \
    __typeof__(function) real_##function __asm__("__real_" #function),                             \
        wrap_##function __asm__("__wrap_" #function)
WRAP(qs_compile);
WRAP(qs_linear_pays);
WRAP(qs_gpu_launch_shortcut);
WRAP(qs_gate_groups_add);

qs_status wrap_qs_compile(const qs_circuit *circuit, qs_mode mode, qs_program **out,
                          qs_error *err) {
    QS_TRY(real_qs_compile(circuit, mode, out, err));
    used |= (*out)->real ? REAL_STATE : 0;
    return QS_OK;
}

bool wrap_qs_linear_pays(const qs_program *program, qs_linear_rates rates, size_t rows) {
    const bool pays = !bars_linear_form && real_qs_linear_pays(program, rates, rows);
    used |= pays ? LINEAR_FORM : 0;
    return pays;
}

qs_status wrap_qs_gpu_launch_shortcut(const qs_pipeline_slot *slot, const qs_gpu_shortcut *shortcut,
                                      const qs_slice *chunk, qs_error *err) {
    used |= shortcut->kind == QS_INTERPOLATION ? GRID : 0;
    return real_qs_gpu_launch_shortcut(slot, shortcut, chunk, err);
}

/* The models that ask for a block of twins have no CNOTs, so only a twin flips several bits. */
qs_status wrap_qs_gate_groups_add(qs_gate_groups *groups, qs_op_list ops, size_t first,
                                  qs_error *err) {
    const size_t n_before = groups->list.count;
    QS_TRY(real_qs_gate_groups_add(groups, ops, first, err));
    for (size_t g = n_before; g < groups->list.count; g++) {
        const qs_gate_group *group = &groups->list.items[g];
        if (group->count > 1 && group->kind == QS_ROTATION_BLOCK)
            used |= qs_bit_count(ops.ops[groups->ops.items[group->first].op].x_mask) > 1
                        ? TWIN_BLOCK
                        : 0;
        used |= group->count > 1 && group->kind == QS_PHASE_TABLE ? PHASE_TABLE : 0;
    }
    return QS_OK;
}

typedef struct demands {
    unsigned on_cpu, on_gpu;
} demands;

/* Takes the third order, with tangents of very different sizes, and frees the model. */
static void check(model *m, column_choice columns, shape size, demands must_use) {
    const recipe how = {.order = 3,
                        .levels = {{.columns = columns, .size = 1e-20},
                                   {.columns = columns, .size = 1e20},
                                   {.columns = columns}}};
    const bool by_linearity = must_use.on_gpu & (LINEAR_FORM | GRID);
    assert_int_equal(setenv("QSHARD_LINEAR", by_linearity ? "1" : "0", 1), 0);
    bars_linear_form = must_use.on_gpu & GRID;
    derivative *d = derivative_new(m, how, size);
    FOR_EACH_TARGET(t) {
        const unsigned wanted = t->isa ? must_use.on_cpu : must_use.on_gpu;
        used = 0;
        derivative_check(d, m, t);
        expect((used & wanted) == wanted, "%s on %s used %#x, and not %#x", m->name, t->name, used,
               wanted);
    }
    derivative_free(d);
    model_free(m);
}

static const shape MANY = {.rows = 83, .period = 2};

/* The twins are before the matrix, in it, or on both sides. */
TEST(the_linear_form) {
    const demands linear = {LINEAR_FORM, LINEAR_FORM};
    check(stock_classifier(3, 4), THE_INPUTS, MANY, linear);
    check(stock_classifier(4, 2), THE_WEIGHTS, MANY, linear);
    check(stock_medley(4, THE_STATE), THE_INPUTS, MANY, linear);
    check(stock_medley(3, MIXED_OUTPUTS), THE_WEIGHTS, MANY, linear);
}

/* With many inputs, a GPU that has tensor cores interpolates on them. */
TEST(the_grid_of_inputs) {
    check(stock_classifier(2, 3), THE_WEIGHTS, MANY, (demands){0, GRID});
    check(stock_classifier(6, 1), THE_WEIGHTS, (shape){.rows = 301, .period = 2},
          (demands){0, GRID});
}

/* Layers of rotations by curved angles, so that the twins of every degree are there. */
static model *layers(const char *rotation, const char *coupling, node_kind kind) {
    enum { WIRES = 4 };
    model *m = model_new(WIRES, "layers of %s and %s", rotation, coupling);
    const angle first = model_parameter(m, kind, -2, 2), second = model_parameter(m, kind, -2, 2);
    const angle curved = model_unary(m, QS_SIN, model_binary(m, QS_MULTIPLY, first, second));
    for (unsigned layer = 0; layer < 3; layer++) {
        for (unsigned wire = 0; wire < WIRES; wire++) {
            const angle scale = model_constant(m, 0.7 + 0.3 * wire - 0.4 * layer);
            model_rotate(m, "ry", model_constant(m, 0.5 + wire + layer), wire);
            model_rotate(m, rotation, model_binary(m, QS_MULTIPLY, curved, scale), wire);
        }
        for (unsigned a = 0; a < WIRES; a++)
            for (unsigned b = 0; b < a; b++)
                model_step(m, (step){.gate = coupling,
                                     .wires = {a, b},
                                     .angles = {model_constant(m, 0.8 + a + b)}});
    }
    stock_probe(m, &(rng){1});
    return m;
}

TEST(real_states) {
    for (node_kind kind = INPUT; kind <= WEIGHT; kind++) {
        model *m = layers("ry", "cz", kind);
        if (kind == INPUT)
            model_probs(m, wire_range(1, 2));
        check(m, THE_PARAMETERS, MANY, (demands){REAL_STATE, REAL_STATE});
    }
}

/* A single row takes the CPU's wide plan. */
TEST(rotation_blocks_and_phase_tables) {
    const demands groups = {TWIN_BLOCK | PHASE_TABLE, 0};
    check(layers("ry", "cp", WEIGHT), THE_PARAMETERS, MANY, groups);
    check(layers("rx", "cp", INPUT), THE_PARAMETERS, MANY, groups);
    check(layers("rz", "cp", WEIGHT), THE_PARAMETERS, (shape){.rows = 1}, (demands){0});
}

TEST(a_state_of_several_tiles) {
    model *m = stock_generic(NARROW_WIRES, "a wide state");
    model_output(m, 1, "X0 Z11");
    model_probs(m, (wire_list){{11, 0}, 2});
    const level both = {.columns = THE_PARAMETERS};
    derivative *d =
        derivative_new(m, (recipe){2, {both, both}, 1}, (shape){.rows = 2, .period = 1});
    FOR_EACH_TARGET(t) {
        derivative_check(d, m, t);
    }
    derivative_free(d);
    model_free(m);
}

/* Once the model's own inputs have changed, only the kept states can give the right outputs. */
static void check_kept(qs_simulator *simulator, const sample *s, const target *t) {
    call *forward = call_new(s, NO_GRADS), *backward = call_new(s, BOTH_GRADS);
    size_t row_bytes = 0;
    expect_ok(qs_simulator_kept_bytes(simulator, &forward->batch, false, &row_bytes, err));
    expect(row_bytes, "%s keeps no states", t->name);
    qs_kept_states kept = {aligned_alloc(16, s->outputs.rows * row_bytes), .row_bytes = row_bytes};
    forward->batch.kept = backward->batch.kept = &kept;
    call_run(forward, simulator, t->name);
    call_check(forward, t->name);
    kept.filled = true;
    call_run(backward, simulator, t->name);
    call_check(backward, t->name);
    call_set(backward, backward->batch.inputs.data, 0, s->inputs.at[0] + 1);
    call_run(backward, simulator, t->name);
    expect_near(call_get(backward, backward->batch.outputs.data, 0), s->outputs.at[0],
                s->outputs.tolerance[0]);
    free(kept.data);
    call_free(backward);
    call_free(forward);
}

/* On host memory, only the CPU keeps states, and only wide ones. */
TEST(kept_states) {
    model *m = stock_reuploading(NARROW_WIRES - 1, 2);
    model_output(m, 1, "Z0 X5");
    model_probs(m, wire_range(0, NARROW_WIRES - 1));
    const level inputs = {.columns = THE_INPUTS, .size = 1e-5};
    derivative *d =
        derivative_new(m, (recipe){2, {inputs, inputs}, 1}, (shape){.rows = 2, .period = 1});
    assert_int_equal(setenv("QSHARD_LINEAR", "0", 1), 0);
    FOR_EACH_TARGET(t) {
        if (!t->isa)
            continue;
        qs_simulator *simulator = derivative_simulator(d, simulator_on(t, m));
        check_kept(simulator, d->samples[QS_FLOAT32], t);
        check_kept(simulator, d->samples[QS_FLOAT64], t);
        qs_simulator_destroy(simulator);
    }
    derivative_free(d);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_linear_form),
        cmocka_unit_test(the_grid_of_inputs),
        cmocka_unit_test(real_states),
        cmocka_unit_test(rotation_blocks_and_phase_tables),
        cmocka_unit_test(a_state_of_several_tiles),
        cmocka_unit_test(kept_states),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
