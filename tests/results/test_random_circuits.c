/* Seeded random circuits of every width. Each flavour leans on one thing that a compiler fuses,
 * merges or skips. */
#include "support/check.h"
#include "support/expect.h"
#include "support/random_model.h"

static const flavour flavours[] = {
    {.name = "all gates", .n_gates = 40, .control_percent = 25, .max_controls = 2},
    {.name = "runs of one-qubit gates",
     .gates = WORDS("rx", "ry", "rz", "rx", "ry", "rz", "p", "u2", "u3", "h", "x", "y", "z", "s",
                    "tdg", "sx", "id", "gphase", "cz"),
     .n_gates = 70,
     .repeat_percent = 88},
    {.name = "mostly diagonal",
     .gates = WORDS("rz", "p", "z", "s", "t", "cz", "cp", "crz", "rzz", "rzz", "[Z]", "[Z]",
                    "gphase", "cx", "ry"),
     .n_gates = 50,
     .control_percent = 20,
     .max_controls = 2,
     .repeat_percent = 20},
    {.name = "mostly permutations",
     .gates = WORDS("x", "x", "cx", "cx", "cx", "cx", "swap", "swap", "ccx", "cswap", "y", "ry",
                    "rz", "crx"),
     .n_gates = 60,
     .control_percent = 15,
     .max_controls = 1},
    {.name = "Pauli rotations",
     .gates = WORDS("[XYZ]", "[IXYZ]", "[X]", "[Y]", "rxx", "ryy", "cx"),
     .n_gates = 14,
     .control_percent = 25,
     .max_controls = 2,
     .repeat_percent = 20},
    {.name = "many controls", .n_gates = 30, .control_percent = 90, .max_controls = NARROW_WIRES},
    {.name = "the same controls again",
     .gates =
         WORDS("rx", "ry", "rz", "p", "u3", "h", "x", "y", "t", "sx", "gphase", "crx", "cu", "cx"),
     .n_gates = 45,
     .control_percent = 100,
     .max_controls = 2,
     .repeat_percent = 80},
    {.name = "straight on zero",
     .n_gates = 16,
     .control_percent = 20,
     .max_controls = 2,
     .from_zero = true},
    {.name = "nearly a product state",
     .gates = WORDS("rx", "ry", "ry", "rz", "p", "u3", "h", "x", "s", "gphase", "swap", "cx"),
     .n_gates = 24,
     .repeat_percent = 30,
     .from_zero = true},
    {.name = "idle wires",
     .n_gates = 25,
     .control_percent = 25,
     .max_controls = 2,
     .from_zero = true,
     .idle_wires = true},
    {.name = "no gates", .from_zero = true},
    {.name = "deep",
     .gates = WORDS("rx", "ry", "rz", "rx", "ry", "p", "crx", "rzz", "cx", "cx"),
     .n_gates = 360,
     .from_zero = true,
     .deep = true},
    {.name = "all gates into the state",
     .n_gates = 30,
     .unitary_percent = 15,
     .control_percent = 20,
     .max_controls = 2,
     .outputs = WHOLE_STATE,
     .from_zero = true},
    {.name = "a product state and its phase",
     .gates = WORDS("rx", "ry", "rz", "p", "u2", "u3", "h", "y", "z", "t", "sx", "gphase", "[IZ]",
                    "swap"),
     .n_gates = 30,
     .repeat_percent = 60,
     .outputs = WHOLE_STATE,
     .from_zero = true,
     .idle_wires = true},
    {.name = "permutations into probabilities",
     .gates = WORDS("x", "cx", "cx", "cx", "swap", "ccx", "y", "ry", "rz"),
     .n_gates = 30,
     .unitary_percent = 8,
     .outputs = LISTS_AND_STRINGS},
    {.name = "starts into probabilities",
     .n_gates = 20,
     .unitary_percent = 15,
     .control_percent = 25,
     .max_controls = 2,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
    {.name = "starts and permutations into the state",
     .gates = WORDS("x", "cx", "cx", "swap", "swap", "cswap", "rx", "p"),
     .n_gates = 14,
     .unitary_percent = 10,
     .outputs = WHOLE_STATE,
     .starts = true,
     .from_zero = true},
};

/* The state is the flavour. */
static void every_width(void **state) {
    const flavour *f = *state;
    for (unsigned n_wires = 1; n_wires <= NARROW_WIRES; n_wires++) {
        const bool wide = n_wires > 8;
        const unsigned n_seeds = f->deep || wide ? 1 : f->outputs == A_PROBE ? 4 : 2;
        for (unsigned seed = 0; seed < n_seeds; seed++) {
            const shape size = {.rows = wide ? 3 : 19,
                                .period = wide || f->deep ? 2 : 3,
                                .per_row_weights = (n_wires + seed + f->n_gates) % 2};
            check_every_mode(random_model(f, (size_t)(f - flavours), n_wires, seed), size);
        }
    }
}

int main(void) {
    struct CMUnitTest tests[COUNT(flavours)];
    for (size_t i = 0; i < COUNT(flavours); i++)
        tests[i] = (struct CMUnitTest){.name = flavours[i].name,
                                       .test_func = every_width,
                                       .initial_state = (void *)&flavours[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
