/* Tests without a device how the GPU will run layers of rotations, on wide and real states above
 * all. Tests of results would not notice a needless pass, stage or diagonal, a load that wastes
 * most of a cache line, or a real state that runs as a complex one. */
#include "encoded.h"

#include "gpu/runtime/scratch.h"
#include "support/stock.h"

#include <string.h>

enum { LAYERS = 6, LINE_BYTES = 128, TILE_BITS = QS_NARROW_BITS };

/* Layers of rotations and of CNOTs between random wires. Only those about Y give a real state. */
static model *layered(unsigned n_wires, const char *gate) {
    model *m = model_new(n_wires, "layers of %s", gate);
    rng r = {n_wires};
    for (unsigned layer = 0; layer <= LAYERS; layer++) {
        const wire_list wires = stock_wires(&r, n_wires, n_wires);
        for (unsigned w = 0; w < n_wires; w++)
            model_rotate(m, gate, layer ? model_weight(m) : model_input(m), w);
        for (unsigned w = 0; w < n_wires; w++)
            model_couple(m, "cx", wires.at[w], wires.at[(w + 1) % n_wires]);
    }
    for (unsigned w = 0; w < n_wires; w++) {
        pauli_string paulis = {""};
        pauli_append(&paulis, 'Z', w);
        model_output(m, 1, paulis.text);
    }
    return m;
}

static model *with_probabilities(model *m) {
    model_probs(m, wire_range(0, 2));
    return m;
}

static qs_tile_addresses addresses_of(const encoded *e, size_t launch) {
    qs_tile_addresses addresses;
    memcpy(&addresses, e->constants.items + e->code.passes.items[launch].arguments.addresses,
           sizeof addresses);
    return addresses;
}

/* The instructions of all sweeps that have an action, or only those among them with a flag. */
static unsigned count_actions(const encoded *e, unsigned action, unsigned flag) {
    unsigned count = 0;
    for (size_t i = 0; i < e->code.passes.count; i++) {
        const qs_pass_arguments *launch = &e->code.passes.items[i].arguments;
        const qs_bytecode sweeps[] = {launch->forward, launch->backward};
        for (size_t s = 0; s < COUNT(sweeps); s++) {
            const char *first = (const char *)(e->constants.items + sweeps[s].offset);
            for (size_t k = 0; k < sweeps[s].count; k++) {
                qs_instruction instruction;
                memcpy(&instruction, first + k * sizeof instruction, sizeof instruction);
                count += (instruction.code & (QS_DO_MASK | flag)) == (action | flag);
            }
        }
    }
    return count;
}

/* With the lowest bits fixed, a pass would have room for only eight independent X masks. The
 * backward sweep may need two more passes for the product ops. */
TEST(a_pass_takes_about_a_gate_for_each_bit_of_its_tile) {
    for (unsigned n_wires = 14; n_wires <= 20; n_wires += 2) {
        encoded e = encode_model(layered(n_wires, "rx"));
        const size_t n_forward = e.code.first_backward;
        assert_in_range(n_forward, 2, 2 + LAYERS * n_wires / (TILE_BITS - 1));
        assert_in_range(e.code.passes.count - n_forward, 2, n_forward + 2);
        encoded_free(&e);
    }
}

/* The backward sweep also visits the product ops. Each pass saves an exchange, as a rule. */
TEST(the_stages_of_a_wide_circuit_are_nearly_all_full) {
    for (unsigned n_wires = 14; n_wires <= 20; n_wires += 2) {
        encoded e = encode_model(layered(n_wires, "rx"));
        const unsigned full_stages = (2 * LAYERS + 1) * n_wires / QS_GPU_MANY_REGISTER_BITS;
        assert_in_range(count_actions(&e, QS_DO_BLOCK, 0), full_stages - 4, full_stages + 4);
        assert_in_range(count_actions(&e, QS_DO_EXCHANGE, 0), 1, full_stages);
        encoded_free(&e);
    }
}

TEST(a_layer_of_a_narrow_circuit_has_one_diagonal) {
    for (unsigned n_wires = 4; n_wires <= TILE_BITS; n_wires += 4) {
        encoded e = encode_model(layered(n_wires, "rx"));
        const unsigned blocks = count_actions(&e, QS_DO_BLOCK, 0);
        assert_in_range(count_actions(&e, QS_DO_DIAGONAL, 0), 2 * (LAYERS - 1), 2 * (LAYERS + 1));
        assert_in_range(count_actions(&e, QS_DO_BLOCK, QS_LACKS_OPENING), blocks - 2, blocks);
        assert_in_range(count_actions(&e, QS_DO_BLOCK, QS_LACKS_CLOSING), blocks - 2, blocks);
        encoded_free(&e);
    }
}

TEST(neighbouring_blocks_of_a_wide_circuit_share_a_diagonal) {
    encoded e = encode_model(layered(16, "rx"));
    const unsigned blocks = count_actions(&e, QS_DO_BLOCK, 0);
    assert_in_range(count_actions(&e, QS_DO_DIAGONAL, 0), blocks / 2, blocks);
    encoded_free(&e);
}

TEST(the_first_backward_pass_measures_diagonal_terms) {
    encoded e = encode_model(layered(16, "rx"));
    for (size_t i = 0; i < e.code.passes.count; i++) {
        const qs_pass_arguments *launch = &e.code.passes.items[i].arguments;
        assert_int_equal(launch->diagonal.count, i == e.code.first_backward ? 16 + 1 : 0);
        assert_int_equal(!!(launch->flags & QS_PASS_LOADS_BRA), i > e.code.first_backward);
    }
    encoded_free(&e);
}

/* The addresses of the tile with origin 0. The first few work-items must fill one cache line. */
static qs_span check_lines(const qs_cell_map *map, unsigned line_amplitudes) {
    qs_span tile = {.capacity = QS_GF2_DIMENSIONS};
    for (unsigned b = 0; b < QS_GPU_MAX_GROUP_BITS; b++) {
        const uint32_t move = b < 4 ? map->low_nibble[1U << b] : map->high_nibble[1U << (b - 4)];
        assert_true(1U << b >= line_amplitudes || move < line_amplitudes);
        qs_span_include(&tile, move);
    }
    for (unsigned s = 0; s < QS_GPU_MANY_REGISTER_BITS; s++)
        qs_span_include(&tile, map->registers.of_bit[s]);
    assert_int_equal(tile.count, TILE_BITS);
    return tile;
}

/* Frees the model. */
static void check_addresses(model *m) {
    encoded e = encode_model(m);
    const unsigned line_amplitudes = LINE_BYTES / sizeof(float) / (e.code.module.real ? 1 : 2);
    for (size_t i = 0; i < e.code.passes.count; i++) {
        if (e.code.passes.items[i].kernel == QS_KERNEL_MULTIPLY)
            continue;
        const qs_tile_addresses addresses = addresses_of(&e, i);
        const qs_span loaded = check_lines(&addresses.loaded, line_amplitudes);
        const qs_span stored = check_lines(&addresses.stored, line_amplitudes);
        assert_memory_equal(loaded.basis, stored.basis, sizeof loaded.basis);
    }
    encoded_free(&e);
}

TEST(a_tile_is_whole_cache_lines_and_is_stored_where_it_was_loaded) {
    for (unsigned n_wires = 13; n_wires <= QS_MAX_WIRES; n_wires += 3) {
        check_addresses(layered(n_wires, "rx"));
        check_addresses(layered(n_wires, "ry"));
        check_addresses(with_probabilities(layered(n_wires, "rx")));
        check_addresses(stock_medley(n_wires, MIXED_OUTPUTS));
    }
}

/* A call without gradients may keep its final ket for a call with them. */
TEST(the_forward_passes_have_the_same_addresses_in_every_mode) {
    for (unsigned n_wires = 13; n_wires <= 25; n_wires += 3) {
        encoded values = encode_in_mode(layered(n_wires, "rx"), (qs_mode){0});
        encoded gradients = encode_model(layered(n_wires, "rx"));
        assert_int_equal(values.code.passes.count, gradients.code.first_backward + 1);
        for (size_t i = 0; i < gradients.code.first_backward; i++) {
            const qs_tile_addresses a = addresses_of(&values, i), b = addresses_of(&gradients, i);
            assert_memory_equal(&a.stored, &b.stored, sizeof a.stored);
            assert_int_equal(a.outer, b.outer);
        }
        encoded_free(&values);
        encoded_free(&gradients);
    }
}

static size_t state_reals(const encoded *e) {
    const qs_gpu_limits limits = {QS_GPU_MAX_GROUP_BITS, 1, UINT32_MAX, false};
    const qs_gpu_chunk chunk = qs_gpu_lay_out(&e->code, &limits, 1);
    return chunk.reals - chunk.small_reals;
}

TEST(a_real_state_has_its_own_modules_and_half_the_memory) {
    for (unsigned n_wires = 4; n_wires <= 20; n_wires += 4) {
        encoded real = encode_model(layered(n_wires, "ry"));
        encoded general = encode_model(layered(n_wires, "rx"));
        assert_true(real.code.module.real);
        assert_false(general.code.module.real);
        assert_int_equal(state_reals(&real), n_wires > TILE_BITS ? 2U << n_wires : 0);
        assert_int_equal(state_reals(&general), 2 * state_reals(&real));
        encoded_free(&real);
        encoded_free(&general);
    }
}

/* A chunk's last rows run in the scratch of a whole chunk, so fewer rows must not need more. */
TEST(few_rows_spread_over_idle_compute_units_and_need_no_more_scratch) {
    enum { UNITS = 10, TEAMS = 16, BOTH = QS_PASS_HAS_FEW_ROWS | QS_PASS_HALVES_PORTIONS };
    const qs_gpu_limits limits = {QS_GPU_MAX_GROUP_BITS, UNITS, UINT32_MAX, false};
    encoded e = encode_model(layered(8, "rx"));
    size_t reals = 0;
    for (size_t rows = 1; rows <= (size_t)2 * UNITS * TEAMS; rows++) {
        const qs_gpu_chunk chunk = qs_gpu_lay_out(&e.code, &limits, rows);
        const bool halves = rows <= UNITS * TEAMS / 2, few = rows <= (size_t)UNITS * TEAMS;
        assert_int_equal(chunk.pass_flags, halves ? BOTH : few * QS_PASS_HAS_FEW_ROWS);
        assert_int_equal(chunk.groups, qs_divide_up(rows, TEAMS >> halves));
        assert_true(chunk.reals >= reals);
        reals = chunk.reals;
    }
    encoded_free(&e);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_takes_about_a_gate_for_each_bit_of_its_tile),
        cmocka_unit_test(the_stages_of_a_wide_circuit_are_nearly_all_full),
        cmocka_unit_test(a_layer_of_a_narrow_circuit_has_one_diagonal),
        cmocka_unit_test(neighbouring_blocks_of_a_wide_circuit_share_a_diagonal),
        cmocka_unit_test(the_first_backward_pass_measures_diagonal_terms),
        cmocka_unit_test(a_tile_is_whole_cache_lines_and_is_stored_where_it_was_loaded),
        cmocka_unit_test(the_forward_passes_have_the_same_addresses_in_every_mode),
        cmocka_unit_test(a_real_state_has_its_own_modules_and_half_the_memory),
        cmocka_unit_test(few_rows_spread_over_idle_compute_units_and_need_no_more_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
