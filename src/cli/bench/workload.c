#include "bench/workload.h"

#include "arguments.h"
#include "model.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The adjoint method's multiply-adds for each amplitude and fused one-qubit gate: 8 in the forward
 * sweep, 16 to undo the gate on the bra and the ket, and 6 for the gradient. */
enum { FMAS_PER_GATE = 30 };

/* The same for each Pauli coefficient of a density matrix: 12 for the gate, and 3 for its CNOT. */
enum { FMAS_PER_NOISY_GATE = 15 };

/* A circuit being built. After the first failure, later additions do nothing. */
typedef struct builder {
    qs_circuit *circuit;
    unsigned n_wires;
    bool noisy;
    qs_status status;
    qs_error err;
} builder;

typedef enum source { INPUT, WEIGHT } source;

/* Appends a gate whose angles are the next unused inputs or weights. */
static void add_gate(builder *b, const char *gate, source from, size_t n_angles,
                     const unsigned *wires, size_t n_wires) {
    qs_angle angles[3] = {0};
    if (b->status == QS_OK)
        b->status = from == INPUT ? qs_circuit_inputs(b->circuit, n_angles, angles, &b->err)
                                  : qs_circuit_weights(b->circuit, n_angles, angles, &b->err);
    if (b->status == QS_OK)
        b->status =
            qs_circuit_gate(b->circuit, gate, angles, n_angles, wires, n_wires, NULL, &b->err);
}

static void rotate(builder *b, const char *gate, source from, const unsigned *wires, size_t count) {
    add_gate(b, gate, from, 1, wires, count);
}

static void rotate_each(builder *b, const char *gate, source from) {
    for (unsigned wire = 0; wire < b->n_wires; wire++)
        rotate(b, gate, from, &wire, 1);
}

/* Appends a channel with the strength of noisy-N, if the circuit is noisy. */
static void add_noise(builder *b, const char *channel, unsigned wire) {
    qs_angle strength;
    if (b->noisy && b->status == QS_OK)
        b->status = qs_angle_constant(b->circuit, 0.01, &strength, &b->err);
    if (b->noisy && b->status == QS_OK)
        b->status = qs_circuit_channel(b->circuit, channel, &strength, 1, &wire, 1, &b->err);
}

/* Appends PennyLane's Rot on each wire. */
static void rot_each(builder *b, source from) {
    for (unsigned wire = 0; wire < b->n_wires; wire++) {
        rotate(b, "rz", from, &wire, 1);
        rotate(b, "ry", from, &wire, 1);
        rotate(b, "rz", from, &wire, 1);
        add_noise(b, "amplitude_damping", wire);
    }
}

/* For each wire w below `count`, appends the gate on wires w and (w + reach) mod n_wires. */
static void ring(builder *b, const char *gate, unsigned count, unsigned reach) {
    for (unsigned wire = 0; wire < count && b->status == QS_OK; wire++) {
        const unsigned pair[] = {wire, (wire + reach) % b->n_wires};
        b->status = qs_circuit_gate(b->circuit, gate, NULL, 0, pair, 2, NULL, &b->err);
        add_noise(b, "depolarizing", pair[0]);
        add_noise(b, "depolarizing", pair[1]);
    }
}

static void measure(builder *b, unsigned wire) {
    char paulis[16];
    snprintf(paulis, sizeof paulis, "Z%u", wire);
    if (b->status == QS_OK)
        b->status = qs_circuit_expval(b->circuit, paulis, &b->err);
}

static void measure_each(builder *b) {
    for (unsigned wire = 0; wire < b->n_wires; wire++)
        measure(b, wire);
}

static void add_moons(builder *b, unsigned depth) {
    rotate_each(b, "rx", INPUT);
    for (unsigned layer = 0; layer < depth; layer++) {
        rotate(b, "cry", WEIGHT, (const unsigned[]){0, 1}, 2);
        rotate(b, "cry", WEIGHT, (const unsigned[]){1, 0}, 2);
        rotate_each(b, "ry", WEIGHT);
    }
}

static void add_layers(builder *b, unsigned depth) {
    rotate_each(b, "rx", INPUT);
    for (unsigned layer = 0; layer < depth; layer++) {
        rot_each(b, WEIGHT);
        ring(b, "cx", b->n_wires, layer % (b->n_wires - 1) + 1);
    }
}

static void add_reupload(builder *b, unsigned depth) {
    /* CZ is symmetric, so a second one between two wires would undo the first. */
    unsigned links = b->n_wires == 2 ? 1 : b->n_wires;
    for (unsigned layer = 0; layer < depth; layer++) {
        rot_each(b, INPUT);
        rot_each(b, WEIGHT);
        ring(b, "cz", links, 1);
    }
}

static void add_real(builder *b, unsigned depth) {
    rotate_each(b, "ry", INPUT);
    for (unsigned layer = 0; layer < depth; layer++) {
        rotate_each(b, "ry", WEIGHT);
        ring(b, "cx", b->n_wires - 1, 1);
    }
}

/* Starts all wires from amplitudes, each of which is an input. */
static void embed_inputs(builder *b) {
    const size_t count = (size_t)1 << b->n_wires;
    qs_angle *amplitudes = malloc(count * sizeof *amplitudes);
    unsigned wires[QS_MAX_WIRES];
    for (unsigned wire = 0; wire < b->n_wires; wire++)
        wires[wire] = wire;
    if (!amplitudes) {
        b->status = QS_ERR_MEMORY;
        snprintf(b->err.message, sizeof b->err.message, "no memory for %zu amplitudes", count);
    }
    if (b->status == QS_OK)
        b->status = qs_circuit_inputs(b->circuit, count, amplitudes, &b->err);
    if (b->status == QS_OK)
        b->status =
            qs_circuit_amplitudes(b->circuit, amplitudes, NULL, count, wires, b->n_wires, &b->err);
    free(amplitudes);
}

/* Appends a general gate on two wires, which has 15 weights. */
static void add_two_wire_gate(builder *b, const unsigned pair[2]) {
    for (size_t i = 0; i < 2; i++)
        add_gate(b, "u3", WEIGHT, 3, &pair[i], 1);
    rotate(b, "rxx", WEIGHT, pair, 2);
    rotate(b, "ryy", WEIGHT, pair, 2);
    rotate(b, "rzz", WEIGHT, pair, 2);
    for (size_t i = 0; i < 2; i++)
        add_gate(b, "u3", WEIGHT, 3, &pair[i], 1);
}

static void add_ladder(builder *b, unsigned depth) {
    embed_inputs(b);
    for (unsigned layer = 0; layer < depth; layer++)
        for (unsigned wire = 0; wire + 1 < b->n_wires; wire++)
            add_two_wire_gate(b, (const unsigned[]){wire, wire + 1});
}

/* Appends Trotter steps of the transverse-field Ising chain, with a weight for each gate. */
static void add_ising(builder *b, unsigned depth) {
    for (unsigned wire = 0; wire < b->n_wires && b->status == QS_OK; wire++)
        b->status = qs_circuit_gate(b->circuit, "h", NULL, 0, &wire, 1, NULL, &b->err);
    for (unsigned layer = 0; layer < depth; layer++) {
        for (unsigned wire = 0; wire + 1 < b->n_wires; wire++)
            rotate(b, "rzz", WEIGHT, (const unsigned[]){wire, wire + 1}, 2);
        rotate_each(b, "rx", WEIGHT);
    }
}

static void measure_energy(builder *b) {
    char paulis[2 * QS_MAX_WIRES][24];
    qs_term terms[2 * QS_MAX_WIRES];
    const unsigned count = 2 * b->n_wires - 1;
    for (unsigned i = 0; i < count; i++) {
        if (i < b->n_wires)
            snprintf(paulis[i], sizeof paulis[i], "X%u", i);
        else
            snprintf(paulis[i], sizeof paulis[i], "Z%u Z%u", i - b->n_wires, i - b->n_wires + 1);
        terms[i] = (qs_term){paulis[i], -1};
    }
    if (b->status == QS_OK)
        b->status = qs_circuit_expval_sum(b->circuit, terms, count, &b->err);
}

static const struct family {
    const char *prefix; /* the whole name where the width is fixed; otherwise N follows it */
    unsigned fixed_wires;
    void (*add_gates)(builder *b, unsigned depth);
    void (*add_outputs)(builder *b);
    unsigned depth;
    unsigned fused_gates_per_wire;
    bool input_grads;
    bool embeds; /* whether a row has 2^N inputs, which limits N */
    bool noisy;
} families[] = {
    /* A wire of moons has an RX, two RY, and two CRY that each touch half of the amplitudes. */
    {"moons", 2, add_moons, measure_each, .depth = 2, .fused_gates_per_wire = 4},
    {"layers-", 0, add_layers, measure_each, .depth = 6, .fused_gates_per_wire = 6},
    {"reupload-", 0, add_reupload, measure_each, .depth = 5, .fused_gates_per_wire = 5,
     .input_grads = true},
    /* The RZZ of a chain are diagonal, and count as half a gate each. */
    {"ising-", 0, add_ising, measure_energy, .depth = 10, .fused_gates_per_wire = 15},
    {"real-", 0, add_real, measure_each, .depth = 10, .fused_gates_per_wire = 10},
    /* Consecutive U3 of a wire fuse, which leaves five gates for each pair of neighbours. */
    {"ladder-", 0, add_ladder, measure_each, .depth = 40, .fused_gates_per_wire = 200,
     .embeds = true},
    {"noisy-", 0, add_layers, measure_each, .depth = 6, .fused_gates_per_wire = 6, .noisy = true},
};

static bool names_family(const char *name, const struct family *family, size_t *n_wires) {
    size_t length = strlen(family->prefix);
    if (strncmp(name, family->prefix, length) != 0)
        return false;
    const size_t most = family->noisy    ? QS_MAX_MIXED_WIRES
                        : family->embeds ? CLI_WORKLOAD_MAX_EMBEDDED_WIRES
                                         : QS_MAX_WIRES;
    if (!family->fixed_wires)
        return cli_parse_count(name + length, CLI_WORKLOAD_MIN_WIRES, most, n_wires);
    *n_wires = family->fixed_wires;
    return name[length] == '\0';
}

static cli_status build(const struct family *family, unsigned n_wires, cli_workload *workload) {
    builder b = {.n_wires = n_wires, .noisy = family->noisy};
    b.status = qs_circuit_create(n_wires, &b.circuit, &b.err);
    family->add_gates(&b, family->depth);
    family->add_outputs(&b);

    double gates = family->fused_gates_per_wire * n_wires;
    workload->circuit = b.circuit;
    workload->input_grads = family->input_grads;
    workload->fmas_per_row = family->noisy ? ldexp(FMAS_PER_NOISY_GATE * gates, 2 * (int)n_wires)
                                           : ldexp(FMAS_PER_GATE * gates, (int)n_wires);
    return cli_check(b.status, &b.err);
}

cli_status cli_workload_build(const char *name, cli_workload *out) {
    *out = (cli_workload){.name = name};
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        size_t n_wires = 0;
        if (names_family(name, &families[i], &n_wires))
            return build(&families[i], (unsigned)n_wires, out);
    }
    return CLI_REFUSE(
        "unknown workload '%s'; there are moons, layers-N, reupload-N, ising-N and "
        "real-N, with N from %d to %d, ladder-N, with N up to %d, and noisy-N, with N up to %d",
        name, CLI_WORKLOAD_MIN_WIRES, QS_MAX_WIRES, CLI_WORKLOAD_MAX_EMBEDDED_WIRES,
        QS_MAX_MIXED_WIRES);
}

/* Adds the outputs of --expval, or else Z on each wire. A circuit that was mapped to a large device
 * has too many wires for that, so it gets Z on each measured wire. */
static cli_status add_file_outputs(const cli_arguments *args, const cli_workload *workload) {
    builder b = {.circuit = workload->circuit, .n_wires = qs_circuit_n_wires(workload->circuit)};
    for (size_t i = 0; i < args->n_outputs && b.status == QS_OK; i++)
        b.status = qs_circuit_expval(b.circuit, args->outputs[i].paulis, &b.err);
    if (args->n_outputs > 0)
        return cli_check(b.status, &b.err);
    if (b.n_wires <= QS_MAX_WIRES)
        measure_each(&b);
    for (unsigned bit = 0; b.n_wires > QS_MAX_WIRES && bit < qs_circuit_n_bits(b.circuit); bit++)
        if (qs_circuit_bit_wire(b.circuit, bit) != QS_NO_WIRE)
            measure(&b, qs_circuit_bit_wire(b.circuit, bit));
    CLI_TRY(cli_check(b.status, &b.err));
    if (qs_circuit_n_outputs(b.circuit) == 0)
        return CLI_FAIL("%s declares %u qubits and measures none at its end; say what to time with "
                        "--expval, as in --expval Z0",
                        workload->name, b.n_wires);
    return CLI_OK;
}

cli_status cli_workload_read(const char *path, const cli_arguments *args, cli_workload *out) {
    *out = (cli_workload){.name = path, .fmas_per_row = NAN};
    const cli_names *inputs = &args->inputs;
    cli_model model;
    cli_status status = cli_model_read(path, &model);
    if (status == CLI_OK)
        status = cli_model_choose_inputs(&model, inputs->count ? inputs : &model.parameters);
    out->circuit = model.circuit;
    out->input_grads = model.weights.count == 0;
    model.circuit = NULL;
    cli_model_release(&model);
    CLI_TRY(status);
    return add_file_outputs(args, out);
}

size_t cli_workload_default_rows(const cli_workload *workload, bool gpu) {
    /* At 4, 8 and 12 wires, this gives 2^20, 65536 and 4096 rows with a GPU, and 4096, 1024 and 256
     * without. */
    unsigned n_wires = qs_circuit_n_wires(workload->circuit);
    if (n_wires > QS_MAX_WIRES && qs_circuit_n_bits(workload->circuit) > 0)
        n_wires = qs_circuit_n_bits(workload->circuit);
    if (qs_circuit_n_inputs(workload->circuit) == 0)
        return 1;
    /* A density matrix is as large as a pure state of twice the wires. */
    n_wires *= qs_circuit_is_mixed(workload->circuit) ? 2 : 1;
    /* At 16 and 20 wires, this gives 256 and 16 rows with a GPU, and 32 and 2 without. */
    int bits = gpu ? 24 - (int)n_wires : 14 - (int)n_wires / 2;
    if (!gpu && n_wires > 14)
        bits = 21 - (int)n_wires;
    return (size_t)1 << (bits > 0 ? bits : 0);
}
