/* Gives the circuit's wires their digits in a density matrix.
 *
 * A wire is live from its first use in the outputs' light cone until its last use before a reset or
 * the end. Only a live wire has a digit, and the digit of a wire that has died serves another. So
 * any number of measurements and resets may run on a few digits. */
#ifndef QS_COMPILE_MIXED_PLACEMENT_H
#define QS_COMPILE_MIXED_PLACEMENT_H

#include "circuit/circuit.h"
#include "compile/program.h"

enum { QS_NO_DIGIT = QS_MAX_WIRES };

/* The digit of each wire. A wire without one is |0>, if anything reads it. */
typedef struct qs_digit_map {
    uint8_t of[QS_MAX_WIRES];
} qs_digit_map;

/* A start or a gate call in the light cone. */
typedef struct qs_placed_call {
    const qs_amplitude_start *start; /* just one of these two is not NULL */
    const qs_gate_call *call;
    /* The call is a CNOT that only measures its control, as nothing reads one of the two copies. */
    bool only_dephases;
    uint32_t reused;    /* the set of digits that must be reset first */
    uint32_t last_used; /* the set of its wires that die with it */
    qs_digit_map digits;
} qs_placed_call;

typedef struct qs_placement {
    QS_ARRAY(qs_placed_call) calls; /* the readout errors come last */
    qs_digit_map digits;            /* at the end */
    uint32_t reused;                /* the set of digits that must be reset for the outputs */
    unsigned n_digits;              /* this may be more than a mixed program can have */
} qs_placement;

/* Fills a zeroed placement, whose `calls` the caller frees even after a failure. */
qs_status qs_place_mixed(const qs_circuit *circuit, qs_mode mode, qs_placement *out, qs_error *err);

/* The digits of a set of wires, without those that have none. */
static inline uint32_t qs_digit_set(const qs_digit_map *digits, uint32_t wires) {
    uint32_t set = 0;
    for (; wires; wires &= wires - 1)
        if (digits->of[qs_lowest_bit(wires)] != QS_NO_DIGIT)
            set |= 1U << digits->of[qs_lowest_bit(wires)];
    return set;
}

static inline qs_pauli qs_digit_pauli(const qs_digit_map *digits, qs_pauli pauli) {
    return (qs_pauli){qs_digit_set(digits, pauli.x), qs_digit_set(digits, pauli.z)};
}

#endif
