/* Layers of rotations on every wire, against the oracle. Backends apply those in blocks, and a GPU
 * joins the diagonals of neighbouring blocks, across exchanges and phases. */
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <math.h>

enum { LAYERS = 5, N_WEIGHTS = 3 };

/* The constants give rotations whose Euler angles are undefined, or lie on a branch cut. */
static angle draw_angle(model *m, rng *r, const angle *weights, bool trained) {
    if (trained && rng_below(r, 3))
        return weights[rng_below(r, N_WEIGHTS)];
    return model_constant(m, M_PI / 2 * rng_below(r, 5));
}

/* Only the layers from `first_trained` on have weights, so the backward sweep may end midway. Sign
 * flips follow one layer, and trained phases another. */
static model *layered(unsigned n_wires, unsigned first_trained) {
    model *m = model_new(n_wires, "layers, trained from number %u", first_trained);
    rng r = {n_wires << 8 | first_trained};
    const angle x = model_input(m);
    const angle weights[N_WEIGHTS] = {model_weight(m), model_weight(m), model_weight(m)};
    for (unsigned w = 0; w < n_wires; w++)
        model_rotate(m, "rx", w % 3 ? x : model_constant(m, 1), w);
    for (unsigned layer = 0; layer < LAYERS; layer++) {
        const wire_list wires = stock_wires(&r, n_wires, n_wires);
        for (unsigned w = 0; w < n_wires; w++)
            model_couple(m, "cx", wires.at[w], wires.at[(w + 1) % n_wires]);
        for (unsigned w = 0; w < 3 * n_wires; w++)
            model_rotate(m, w % 3 == 1 ? "ry" : "rz",
                         draw_angle(m, &r, weights, layer >= first_trained), w / 3);
        if (layer == 1)
            model_couple(m, "cz", wires.at[0], wires.at[1]);
        if (layer == 3)
            model_step(m, (step){.gate = "cp", .wires = {0, 2}, .angles = {weights[0]}});
    }
    return m;
}

TEST(expectations_after_layers) {
    static const unsigned widths[] = {3, 4, 7, 8, 11, NARROW_WIRES, NARROW_WIRES + 1};
    for (size_t i = 0; i < COUNT(widths); i++) {
        model *m = layered(widths[i], i % 2 ? 0 : 2);
        model_output(m, 1, "Z0 Z2");
        model_output(m, 1, i % 3 ? "Z1" : "X1 Y2");
        check_every_mode(m, (shape){.rows = 2});
    }
}

TEST(the_state_after_layers_has_its_global_phase) {
    for (unsigned n_wires = 4; n_wires <= 8; n_wires += 2) {
        model *m = layered(n_wires, 0);
        model_state(m);
        check_everywhere(m, (shape){.rows = 2});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expectations_after_layers),
        cmocka_unit_test(the_state_after_layers_has_its_global_phase),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
