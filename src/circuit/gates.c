#include "circuit/gates.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

/* clang-format off */
#define BY(kind, angle) {QS_STEP_##kind, angle, 1}
#define BY_HALF(kind, angle) {QS_STEP_##kind, angle, 0.5}
#define BY_MINUS(kind, angle) {QS_STEP_##kind, angle, -1}
#define FIXED(kind, half_turns) {QS_STEP_##kind, QS_FIXED_ANGLE, (half_turns) * M_PI}
#define PLAIN(kind) FIXED(kind, 0)

#define Y_STEPS FIXED(RY, 1), FIXED(PHASE, 0.5)
#define H_STEPS FIXED(RZ, 1), FIXED(RY, 0.5), FIXED(PHASE, 0.5)
#define U_STEPS BY(RZ, 2), BY(RY, 0), BY(RZ, 1), BY_HALF(PHASE, 1), BY_HALF(PHASE, 2)

/* A gate's name begins with a "c" for each of its controls. Python's drawings rely on that. */
static const qs_gate gates[] = {
    /* name, angles, controls, targets, steps */
    {"rx",     1, 0, 1, {BY(RX, 0)}},
    {"ry",     1, 0, 1, {BY(RY, 0)}},
    {"rz",     1, 0, 1, {BY(RZ, 0)}},
    {"id",     0, 0, 1, {PLAIN(END)}},
    {"x",      0, 0, 1, {PLAIN(FLIP)}},
    {"y",      0, 0, 1, {Y_STEPS}},
    {"z",      0, 0, 1, {FIXED(PHASE_ONE, 1)}},
    {"h",      0, 0, 1, {H_STEPS}},
    {"s",      0, 0, 1, {FIXED(PHASE_ONE, 0.5)}},
    {"sdg",    0, 0, 1, {FIXED(PHASE_ONE, -0.5)}},
    {"t",      0, 0, 1, {FIXED(PHASE_ONE, 0.25)}},
    {"tdg",    0, 0, 1, {FIXED(PHASE_ONE, -0.25)}},
    {"sx",     0, 0, 1, {FIXED(RX, 0.5), FIXED(PHASE, 0.25)}},
    {"sxdg",   0, 0, 1, {FIXED(RX, -0.5), FIXED(PHASE, -0.25)}},
    {"p",      1, 0, 1, {BY(PHASE_ONE, 0)}},
    {"phase",  1, 0, 1, {BY(PHASE_ONE, 0)}},
    {"u1",     1, 0, 1, {BY(PHASE_ONE, 0)}},
    {"u2",     2, 0, 1, {BY(RZ, 1), FIXED(RY, 0.5), BY(RZ, 0), BY_HALF(PHASE, 0), BY_HALF(PHASE, 1)}},
    {"u3",     3, 0, 1, {U_STEPS}},
    {"cx",     0, 1, 1, {PLAIN(FLIP)}},
    {"CX",     0, 1, 1, {PLAIN(FLIP)}},
    {"cy",     0, 1, 1, {Y_STEPS}},
    {"cz",     0, 1, 1, {FIXED(PHASE_ONE, 1)}},
    {"ch",     0, 1, 1, {H_STEPS}},
    {"cp",     1, 1, 1, {BY(PHASE_ONE, 0)}},
    {"cphase", 1, 1, 1, {BY(PHASE_ONE, 0)}},
    {"crx",    1, 1, 1, {BY(RX, 0)}},
    {"cry",    1, 1, 1, {BY(RY, 0)}},
    {"crz",    1, 1, 1, {BY(RZ, 0)}},
    {"cu",     4, 1, 1, {U_STEPS, BY(PHASE, 3)}},
    {"ccx",    0, 2, 1, {PLAIN(FLIP)}},
    {"swap",   0, 0, 2, {PLAIN(SWAP)}},
    {"cswap",  0, 1, 2, {PLAIN(SWAP)}},
    {"rxx",    1, 0, 2, {BY(RX, 0)}},
    {"ryy",    1, 0, 2, {BY(RY, 0)}},
    {"rzz",    1, 0, 2, {BY(RZ, 0)}},
    {"gphase", 1, 0, 0, {BY(PHASE, 0)}},
    /* These four are PennyLane's, whose two single excitations turn in opposite directions. */
    {"single_excitation",           1, 0, 2, {BY(EXCITATION, 0)}},
    {"double_excitation",           1, 0, 4, {BY(EXCITATION, 0)}},
    {"fermionic_single_excitation", 1, 0, 2, {BY_MINUS(FERMIONIC, 0)}},
    {"fermionic_double_excitation", 1, 0, 4, {BY(FERMIONIC, 0)}},
};

const qs_gate qs_pauli_rotation = {"pauli_rotation", 1, 0, 0, {BY(PAULI, 0)}};
const qs_gate qs_basis_bit = {"basis_state", 1, 0, 1, {{QS_STEP_RY, 0, M_PI}}};
const qs_gate qs_deferred_measure = {"measure", 0, 0, 2, {PLAIN(FLIP)}};
const qs_gate qs_deferred_reset = {"reset", 0, 0, 2, {PLAIN(FLIP)}};
const qs_gate qs_deferred_copy = {"copy", 0, 0, 2, {PLAIN(FLIP)}};

#define UNITARY(targets) {"unitary", 0, 0, targets, {PLAIN(MATRIX)}}
const qs_gate qs_unitaries[] = {UNITARY(1), UNITARY(2), UNITARY(3), UNITARY(4), UNITARY(5),
                                UNITARY(6), UNITARY(7), UNITARY(8), UNITARY(9), UNITARY(10)};
/* clang-format on */

const qs_gate *qs_gate_find(const char *name) {
    for (size_t i = 0; i < QS_COUNT(gates); i++)
        if (strcmp(gates[i].name, name) == 0)
            return &gates[i];
    return NULL;
}
