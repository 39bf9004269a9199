#include "recipe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A circuit being built. After the first failure, later additions do nothing. */
typedef struct builder {
    const bench_recipe *recipe;
    qs_circuit *circuit;
    unsigned wires[QS_MAX_WIRES]; /* all of them, in order */
    qs_status status;
    qs_error err;
} builder;

#define ADD(b, function, ...)                                                                      \
    ((b)->status = (b)->status ? (b)->status : function((b)->circuit, __VA_ARGS__, &(b)->err))

/* Returns zeroed memory. If there is none, records the failure and returns NULL. */
static void *allocate(builder *b, size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        b->status = QS_ERR_MEMORY;
        b->err = (qs_error){"no memory for the circuit"};
    }
    return memory;
}

static void add_start(builder *b) {
    const unsigned n = b->recipe->wires;
    const size_t count = b->recipe->amplitudes ? (size_t)1 << n : n;
    qs_angle *inputs = allocate(b, count, sizeof *inputs);
    ADD(b, qs_circuit_inputs, count, inputs);
    if (b->recipe->amplitudes)
        ADD(b, qs_circuit_amplitudes, inputs, NULL, count, b->wires, n);
    for (unsigned wire = 0; !b->recipe->amplitudes && wire < n; wire++)
        ADD(b, qs_circuit_gate, "rx", &inputs[wire], 1, &wire, 1, NULL);
    free(inputs);
}

/* Adds the Fourier transform's matrix, which has no zero entry. */
static void add_unitary(builder *b) {
    enum { MOST = 16 }; /* no recipe has a matrix on more than 4 wires */
    const size_t size = (size_t)1 << b->recipe->unitary_wires;
    double matrix[2 * MOST * MOST];
    for (size_t i = 0; i < size * size; i++) {
        const size_t turns = i / size * (i % size);
        matrix[2 * i] = cos(2 * M_PI * (double)turns / (double)size) / sqrt((double)size);
        matrix[2 * i + 1] = sin(2 * M_PI * (double)turns / (double)size) / sqrt((double)size);
    }
    ADD(b, qs_circuit_unitary, matrix, b->wires, b->recipe->unitary_wires, NULL);
}

static void add_gates(builder *b) {
    const unsigned n = b->recipe->wires;
    for (size_t i = 0; i < b->recipe->gates; i++) {
        const size_t layer = i / n / 3, kind = i / n % 3;
        const unsigned wires[] = {(unsigned)(i % n), (unsigned)((i + 1 + layer % (n - 1)) % n)};
        qs_angle weight = {0};
        if (kind == 2) {
            ADD(b, qs_circuit_gate, "cx", NULL, 0, wires, 2, NULL);
        } else {
            ADD(b, qs_circuit_weights, 1, &weight);
            ADD(b, qs_circuit_gate, kind ? "rz" : "ry", &weight, 1, wires, 1, NULL);
        }
        if (b->recipe->unitary_wires && (i + 1) % (3 * n) == 0)
            add_unitary(b);
    }
}

/* Each term is a Pauli string on three wires, and the terms go through all 27 choices of letters.
 */
static void add_hamiltonian(builder *b) {
    const size_t n = b->recipe->wires, count = b->recipe->size;
    char(*paulis)[40] = allocate(b, count, sizeof *paulis);
    qs_term *terms = allocate(b, count, sizeof *terms);
    for (size_t i = 0; paulis && terms && i < count; i++) {
        const size_t first = i / 27 % n, gap = 1 + i / 27 / n % (n / 3);
        static const char letters[] = "XYZ";
        (void)snprintf(paulis[i], sizeof *paulis, "%c%u %c%u %c%u", letters[i % 3], b->wires[first],
                       letters[i / 3 % 3], b->wires[(first + gap) % n], letters[i / 9 % 3],
                       b->wires[(first + 2 * gap) % n]);
        terms[i] = (qs_term){paulis[i], 1 / (double)count};
    }
    ADD(b, qs_circuit_expval_sum, terms, count);
    free(terms);
    free((void *)paulis);
}

/* The output is the sum of Z over all wires, so every gate is inside its light cone. */
static void add_magnetisation(builder *b) {
    char paulis[QS_MAX_WIRES][12];
    qs_term terms[QS_MAX_WIRES];
    for (unsigned wire = 0; wire < b->recipe->wires; wire++) {
        (void)snprintf(paulis[wire], sizeof *paulis, "Z%u", wire);
        terms[wire] = (qs_term){paulis[wire], 1};
    }
    ADD(b, qs_circuit_expval_sum, terms, b->recipe->wires);
}

static void add_outputs(builder *b) {
    if (b->recipe->output == BENCH_PROBS)
        ADD(b, qs_circuit_probs, b->wires, b->recipe->size);
    else if (b->recipe->output == BENCH_HAMILTONIAN)
        add_hamiltonian(b);
    else if (b->recipe->output == BENCH_Z)
        add_magnetisation(b);
    else if (b->status == QS_OK)
        b->status = qs_circuit_state(b->circuit, &b->err);
}

cli_status bench_recipe_build(const bench_recipe *recipe, qs_circuit **out) {
    builder b = {.recipe = recipe};
    for (unsigned wire = 0; wire < QS_MAX_WIRES; wire++)
        b.wires[wire] = wire;
    b.status = qs_circuit_create(recipe->wires, &b.circuit, &b.err);
    add_start(&b);
    add_gates(&b);
    add_outputs(&b);
    *out = b.circuit;
    return cli_check(b.status, &b.err);
}
