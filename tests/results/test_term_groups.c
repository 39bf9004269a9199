/* Hamiltonians whose terms share X masks. Each is compared with the oracle on every device. The
 * tests also count the compiler's term groups, and how often a GPU reads partner amplitudes. */
#include "compile/compile.h"
#include "gpu/encode/encode.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MASKS = 32 };

/* Each output is a sum of `terms` strings, whose X masks are drawn from `masks` different ones. The
 * first of those is the diagonal one. */
typedef struct recipe {
    unsigned wires, masks, outputs, terms;
} recipe;

/* The counts are worked out from the Pauli strings alone, and leave out the diagonal ones. */
typedef struct hamiltonian {
    model *model;
    size_t terms;  /* the different strings of each output */
    size_t groups; /* the different X masks */
    size_t reads;  /* the different triples of an output, an X mask and a parity of Ys */
} hamiltonian;

static pauli_string string_of(uint32_t x, uint32_t z, unsigned n_wires) {
    pauli_string string = {""};
    for (unsigned wire = 0; wire < n_wires; wire++)
        pauli_append(&string, "IXZY"[(x >> wire & 1) | (z >> wire & 1) << 1], wire);
    return string;
}

static bool contains(const uint64_t *items, size_t count, uint64_t item) {
    for (size_t i = 0; i < count; i++)
        if (items[i] == item)
            return true;
    return false;
}

/* Sets a flag, and returns whether it was clear. */
static bool mark(bool *flag) {
    const bool was_clear = !*flag;
    *flag = true;
    return was_clear;
}

/* About one string in eight repeats an earlier one of its output. */
static hamiltonian random_hamiltonian(recipe size, uint64_t seed) {
    hamiltonian h = {.model = stock_generic(size.wires, "terms with shared X masks")};
    rng r = {seed};
    const size_t states = (size_t)1 << size.wires;
    uint64_t masks[MAX_MASKS] = {0};
    for (unsigned count = 1; count < size.masks; count += !contains(masks, count, masks[count]))
        masks[count] = rng_below(&r, states);
    bool used[MAX_MASKS] = {false};
    uint64_t *drawn = allocate(size.terms, sizeof *drawn); /* the mask's number << 32 | z */
    for (unsigned output = 0; output < size.outputs; output++) {
        bool read[MAX_MASKS][2] = {{false}};
        for (unsigned t = 0; t < size.terms; t++) {
            const uint64_t fresh = (uint64_t)rng_below(&r, size.masks) << 32;
            drawn[t] =
                t && !rng_below(&r, 8) ? drawn[rng_below(&r, t)] : fresh | rng_below(&r, states);
            const uint32_t mask = (uint32_t)(drawn[t] >> 32), x = (uint32_t)masks[mask],
                           z = (uint32_t)drawn[t];
            const pauli_string string = string_of(x, z, size.wires);
            (t ? model_plus : model_output)(h.model, rng_between(&r, -0.3, 0.3), string.text);
            if (x) {
                h.terms += !contains(drawn, t, drawn[t]);
                h.groups += mark(&used[mask]);
                h.reads += mark(&read[mask][qs_dot(x, z)]);
            }
        }
    }
    free(drawn);
    return h;
}

static qs_program *compile(const model *m) {
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    expect_ok(qs_compile(circuit, (qs_mode){.weight_grads = true}, &program, err));
    qs_circuit_destroy(circuit);
    return program;
}

/* Counts the groups that a backend finds among some terms, without the diagonal one. */
static size_t count_groups(const qs_program_term *terms, size_t first, size_t end) {
    size_t groups = 0;
    for (size_t t = first; t < end; t = qs_term_group_end(terms, t, end))
        groups += terms[t].x != 0;
    return groups;
}

/* A group that was divided between two passes would count twice. */
static size_t count_tiled_groups(const qs_program *program) {
    qs_tiling tiling = {0};
    expect_ok(qs_tile(program, (qs_tile_shape){.tile_bits = QS_MIN_TILE_BITS, .low_bits = 2},
                      &tiling, err));
    size_t groups = 0;
    for (size_t p = 0; p < tiling.passes.count; p++) {
        const qs_pass *pass = &tiling.passes.items[p];
        if (pass->kind == QS_MEASURE)
            groups += count_groups(tiling.terms.items, pass->first, pass->first + pass->count);
    }
    qs_tiling_free(&tiling);
    return groups;
}

/* Counts the terms, other than diagonal ones, that a GPU measures and that lack a flag. */
static size_t count_gpu_terms_without(const qs_program *program, unsigned flag) {
    qs_gpu_code code = {0};
    qs_gpu_constants constants = {0};
    expect_ok(qs_gpu_encode(program, QS_FLOAT32, QS_GPU_MAX_GROUP_BITS, &code, &constants, err));
    const char *terms = (const char *)(constants.items + code.sweep.terms);
    size_t count = 0;
    for (size_t p = 0; p < code.passes.count; p++) {
        const qs_segments segments = code.passes.items[p].arguments.others;
        const uint32_t *firsts = constants.items + segments.firsts;
        for (size_t t = firsts[0]; t < firsts[segments.count]; t++) {
            qs_gpu_term encoded;
            memcpy(&encoded, terms + t * sizeof encoded, sizeof encoded);
            count += !(encoded.code & flag);
        }
    }
    free(constants.items);
    free(code.passes.items);
    return count;
}

static void expect_grouped(hamiltonian h) {
    qs_program *program = compile(h.model);
    assert_int_equal(program->terms.count - program->n_diagonal, h.terms);
    assert_int_equal(count_groups(program->terms.items, 0, program->terms.count), h.groups);
    if (program->n_bits > QS_MIN_TILE_BITS)
        assert_int_equal(count_tiled_groups(program), h.groups);
    assert_int_equal(count_gpu_terms_without(program, QS_TERM_SHARES_PARTNERS), h.reads);
    qs_program_destroy(program);
}

static void check_recipe(recipe size, uint64_t seed, shape rows) {
    const hamiltonian h = random_hamiltonian(size, seed);
    expect_grouped(h);
    check_everywhere(h.model, rows);
}

TEST(three_hamiltonians_on_every_narrow_width) {
    for (unsigned wires = 1; wires <= NARROW_WIRES; wires++)
        check_recipe((recipe){wires, wires < 3 ? 1U << wires : 7, 3, 40}, wires,
                     (shape){.rows = 19, .period = 2});
}

/* Thirty random masks take several passes. */
TEST(two_hamiltonians_on_a_wide_state) {
    check_recipe((recipe){13, 30, 2, 120}, 1, (shape){.rows = 3, .period = 1});
    check_recipe((recipe){14, 12, 2, 30}, 2, (shape){.rows = 2, .period = 1});
}

/* There are more outputs than a GPU keeps pending. */
TEST(many_outputs_share_each_mask) {
    for (unsigned wires = 3; wires <= 13; wires += 5)
        check_recipe((recipe){wires, 4, 40, 2}, wires, (shape){.rows = 3, .period = 1});
}

/* NVIDIA's GPUs measure up to 31 such outputs at once, if a row has at least a warp. An output with
 * a second diagonal term makes them measure one by one again. */
TEST(outputs_of_one_diagonal_term_each) {
    const recipe sizes[] = {{9, 1, 31, 1}, {9, 1, 32, 1}, {10, 1, 3, 1}, {13, 1, 9, 1}};
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_recipe(sizes[i], i, (shape){.rows = 11, .period = 2});
    for (unsigned diagonal = 0; diagonal < 2; diagonal++) {
        model *m = random_hamiltonian((recipe){10, 1, 5, 1}, diagonal).model;
        model_plus(m, 0.4, diagonal ? "Z1 Z8" : "X1 Y8");
        model_probs(m, wire_range(0, 2));
        check_everywhere(m, (shape){.rows = 11, .period = 2});
    }
}

/* A GPU then measures in both launches, and in the layout of stored states. */
TEST(a_hamiltonian_beside_probabilities) {
    for (unsigned wires = 2; wires <= 10; wires += 4) {
        model *m = random_hamiltonian((recipe){wires, 4, 2, 30}, wires).model;
        model_probs(m, wire_range(0, 2));
        check_everywhere(m, (shape){.rows = 19, .period = 2});
    }
}

/* The 16 registers of a work-item have 16 patterns of signs, however many terms there are. */
TEST(hundreds_of_terms_with_one_mask) {
    const hamiltonian h = random_hamiltonian((recipe){9, 2, 1, 600}, 1);
    expect_grouped(h);
    qs_program *program = compile(h.model);
    assert_int_equal(h.reads, 2);
    assert_in_range(count_gpu_terms_without(program, QS_TERM_SHARES_SIGNS), 2, 2 * 16);
    qs_program_destroy(program);
    check_every_mode(h.model, (shape){.rows = 3, .period = 1});
}

/* A pass stops looking for groups after some thousands that do not fit. */
TEST(thousands_of_groups_each_stay_in_one_pass) {
    enum { WIRES = 13, MASKS = (1 << WIRES) - 1 };
    model *m = stock_generic(WIRES, "every X mask, twice");
    model_output(m, 1, "Z0");
    for (uint32_t z = 0; z < 2; z++)
        for (uint32_t x = 1; x <= MASKS; x++)
            model_plus(m, 1, string_of(x, z, WIRES).text);
    qs_program *program = compile(m);
    assert_int_equal(count_tiled_groups(program), MASKS);
    qs_program_destroy(program);
    model_free(m);
}

/* A tile has room for three masks beside its low bits. The Hamiltonian lists three strings and then
 * their product, so each four fill one pass. In the order of the masks, the products would need
 * passes of their own. */
TEST(passes_take_groups_in_the_order_of_the_hamiltonian) {
    enum { WIRES = 14, THREES = 4 };
    model *m = model_new(WIRES, "neighbours that share wires");
    for (unsigned wire = 0; wire < WIRES; wire++)
        model_rotate(m, "ry", model_constant(m, 1), wire);
    model_output(m, 1, "Z0 Z1");
    for (unsigned three = 0; three < THREES; three++) {
        uint32_t product = 0;
        for (unsigned wire = 2 + three; wire < WIRES; wire += THREES) {
            model_plus(m, 1, string_of(1U << wire, 0, WIRES).text);
            product |= 1U << wire;
        }
        model_plus(m, 1, string_of(product, 0, WIRES).text);
    }
    qs_program *program = compile(m);
    qs_tiling tiling = {0};
    expect_ok(qs_tile(program, (qs_tile_shape){.tile_bits = QS_MIN_TILE_BITS, .low_bits = 2},
                      &tiling, err));
    size_t passes = 0;
    for (size_t p = 0; p < tiling.passes.count; p++)
        passes += tiling.passes.items[p].kind == QS_MEASURE;
    assert_int_equal(passes, THREES);
    qs_tiling_free(&tiling);
    qs_program_destroy(program);
    model_free(m);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_of_one_diagonal_term_each),
        cmocka_unit_test(three_hamiltonians_on_every_narrow_width),
        cmocka_unit_test(two_hamiltonians_on_a_wide_state),
        cmocka_unit_test(many_outputs_share_each_mask),
        cmocka_unit_test(a_hamiltonian_beside_probabilities),
        cmocka_unit_test(hundreds_of_terms_with_one_mask),
        cmocka_unit_test(thousands_of_groups_each_stay_in_one_pass),
        cmocka_unit_test(passes_take_groups_in_the_order_of_the_hamiltonian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
