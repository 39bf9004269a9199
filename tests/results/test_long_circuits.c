/* Circuits and expressions far longer than users bring. */
#include "support/check.h"
#include "support/device_list.h"
#include "support/expect.h"
#include "support/oracle.h"
#include "support/stock.h"
#include "support/target.h"

enum { X, W }; /* the first nodes of each model here */

static model *begin(unsigned n_wires, const char *name) {
    model *m = model_new(n_wires, "%s", name);
    model_input(m);
    model_weight(m);
    model_rotate(m, "ry", X, 0);
    model_rotate(m, "rx", W, n_wires - 1);
    stock_scramble(m, &(rng){1});
    return m;
}

/* A block, a rotation about Z on all wires, and the block's inverse. The block keeps the parity of
 * the wires, so it cancels whatever its length, though no two neighbours do. */
static model *sandwich(size_t block_length) {
    enum { WIRES = 10 };
    static const char *const gates[] = {"rxx", "rz", "ryy", "cp", "rzz"};
    model *m = begin(WIRES, "a block and its inverse");
    step middle = {.angles = {model_weight(m)}};
    rng r = {2};
    const size_t first = m->n_steps;
    for (size_t i = 0; i < block_length; i++) {
        const wire_list wires = stock_wires(&r, WIRES, 2);
        const angle a =
            model_binary(m, QS_ADD, i % 2 ? X : W, model_constant(m, rng_between(&r, -3, 3)));
        model_step(m, (step){.gate = gates[i % COUNT(gates)],
                             .wires = {wires.at[0], wires.at[1]},
                             .angles = {a}});
    }
    for (unsigned wire = 0; wire < WIRES; wire++)
        pauli_append(&middle.paulis, 'Z', wire);
    model_step(m, middle);
    for (size_t i = block_length; i-- > 0;) {
        step undoing = m->steps[first + i];
        undoing.inverse = true;
        model_step(m, undoing);
    }
    stock_probe(m, &(rng){3});
    return m;
}

TEST(a_gradient_of_100000_gates_fits_in_256_mib) {
    const device_list machine = device_list_of_machine();
    model *brief = sandwich(0), *lengthy = sandwich(50000);
    sample *s = sample_new(brief, (shape){.rows = 1}, QS_FLOAT64);
    for (const qs_device_info *d = machine.devices; d < machine.devices + machine.count; d++) {
        if (!d->float64)
            continue;
        qs_simulator *simulator =
            simulator_with(&(qs_options){.devices = d->name, .max_memory = 256 << 20}, lengthy);
        check_call(simulator, s, BOTH_GRADS, d->name);
        qs_simulator_destroy(simulator);
    }
    sample_free(s);
    model_free(lengthy);
    model_free(brief);
}

/* With one small angle throughout, as in a time evolution, all gates round the same way. */
static model *long_ring(unsigned n_wires, bool one_angle) {
    static const char *const gates[] = {"ry", "rzz", "rx", "cx", "h", "crz", "rxx"};
    model *m = begin(n_wires, one_angle ? "10,000 gates of one angle" : "10,000 random gates");
    const angle small = model_binary(m, QS_MULTIPLY, W, model_constant(m, 0.05));
    rng r = {n_wires};
    for (unsigned i = 0; i < 10000; i++) {
        const angle a = one_angle
                            ? small
                            : model_binary(m, QS_ADD, X, model_constant(m, rng_between(&r, -3, 3)));
        model_step(m, (step){.gate = gates[i % (one_angle ? 3 : COUNT(gates))],
                             .wires = {i / 3 % n_wires, (i / 3 + 1) % n_wires},
                             .angles = {a}});
    }
    stock_probe(m, &r);
    return m;
}

TEST(float32_is_within_1e_4_after_10000_gates) {
    static const unsigned widths[] = {2, 4, 10};
    for (size_t i = 0; i < 2 * COUNT(widths); i++) {
        model *m = long_ring(widths[i / 2], i % 2);
        sample *s = sample_unanswered(m, (shape){.rows = 3, .per_row_weights = true}, QS_FLOAT32);
        for (size_t row = 0; row < s->outputs.rows; row++) {
            double parameters[2];
            sample_parameters(s, row, parameters);
            oracle_outputs(m, parameters, s->outputs.at + row * m->n_outputs);
        }
        for (size_t k = 0; k < s->outputs.rows * m->n_outputs; k++)
            s->outputs.tolerance[k] = 1e-4;
        FOR_EACH_TARGET(t) {
            qs_simulator *simulator = simulator_on(t, m);
            check_call(simulator, s, NO_GRADS, t->name);
            qs_simulator_destroy(simulator);
        }
        sample_free(s);
        model_free(m);
    }
}

/* x + 0.625, in so many rounds of five operators, each on the result of the last. */
static model *nested(unsigned n_rounds) {
    model *m = begin(2, "nested operators");
    const angle nudge = model_constant(m, 0.625 / n_rounds);
    angle a = X;
    for (unsigned i = 0; i < n_rounds; i++) {
        for (int twice = 0; twice < 2; twice++)
            a = model_binary(m, QS_ADD, model_unary(m, QS_NEGATE, a), W);
        a = model_binary(m, QS_ADD, a, nudge);
    }
    model_rotate(m, "ry", a, 1);
    stock_probe(m, &(rng){4});
    return m;
}

TEST(an_expression_is_over_100000_operators_deep) {
    model *shallow = nested(1), *deep = nested(5 << 12);
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        sample *s = sample_new(shallow, (shape){.rows = 3}, precision);
        s->model = deep;
        check_sample(s);
    }
    model_free(deep);
    model_free(shallow);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gradient_of_100000_gates_fits_in_256_mib),
        cmocka_unit_test(float32_is_within_1e_4_after_10000_gates),
        cmocka_unit_test(an_expression_is_over_100000_operators_deep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
